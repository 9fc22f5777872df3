"""Inputs that an autograd function marks as changed and does not return, such as running statistics."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, python_rule
from cudamend.rules.python_source import remove_items
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode


@python_rule("torch-dirty-input", words=["mark_dirty"])
def find_unreturned_inputs(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call, _ in code.method_calls("mark_dirty"):
        marked = {ast.unparse(given): given for given in call.args if isinstance(given, ast.Name)}
        returned = _returned(code, code.scope(call))
        # Any other result could be one of the marked tensors under another name.
        if returned and returned < marked.keys():
            extra = [given for name, given in marked.items() if name not in returned]
            edits = remove_items(source, [code.span(given) for given in extra])
            yield hit_at(code, extra[0], "a tensor that is marked dirty must be returned", *edits)


def _returned(code: PythonCode, function: ast.AST) -> set[str]:
    values = [node.value for node in code.nodes(ast.Return) if node.value and code.scope(node) is function]
    return {ast.unparse(item) for value in values for item in getattr(value, "elts", [value])}
