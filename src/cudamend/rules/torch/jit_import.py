"""A module that `cpp_extension.load` compiles, and that is then imported by its name."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, python_rule
from cudamend.rules.python_source import import_module
from cudamend.rules.rule import Edit, Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode, argument, literal

_LOADERS = ("torch.utils.cpp_extension.load", "torch.utils.cpp_extension.load_inline")


@python_rule("torch-jit-import", words=["cpp_extension"])
def find_dropped_modules(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls(*_LOADERS):
        name, start = argument(call, 0, "name"), code.span(call).start
        is_dropped = isinstance(code.parent(call), ast.Expr)
        if is_dropped and isinstance(name, ast.Name | ast.Constant) and _is_imported_after(code, name):
            edits = (
                Edit(start, start, f"sys.modules[{code.text_of(name)}] = "),
                *import_module(source, "sys", start),
            )
            yield hit_at(code, call, "the module is imported by name, and load does not register it", *edits)


def _is_imported_after(code: PythonCode, name: ast.expr) -> bool:
    calls = [*code.calls("importlib.import_module"), *code.builtin_calls("__import__")]
    asked: list[ast.AST] = [call for call in calls if call.args and ast.dump(call.args[0]) == ast.dump(name)]
    asked += [alias for alias in code.nodes(ast.alias) if alias.name == literal(name)]
    asked += [node for node in code.nodes(ast.ImportFrom) if node.module and node.module == literal(name)]
    return any(code.span(node).start > code.span(name).start for node in asked)
