"""Autograd functions that are called as instances, and keep their state in `self`."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, python_rule, replace
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, last_name

_BASES = (
    "torch.autograd.Function",
    "torch.autograd.function.Function",
    "torch.autograd.function.InplaceFunction",
)


@python_rule("torch-legacy-function", words=["autograd"])
def find_legacy_functions(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for definition in code.nodes(ast.ClassDef) if target.torch >= (1, 5) else ():
        bases = [base for base in definition.bases if code.qualified(base) in _BASES]
        methods = {node.name: node for node in definition.body if isinstance(node, ast.FunctionDef)}
        if not bases or "forward" not in methods or _is_applied(source, definition.name):
            continue
        if {"staticmethod", "classmethod"}.isdisjoint(map(last_name, methods["forward"].decorator_list)):
            # An explicit `Function.__init__(self)` must follow the base.
            starts = [use for use in ast.walk(definition) if last_name(use) == "__init__"]
            owners = [use.value for use in starts if isinstance(use, ast.Attribute)]
            places = [*bases, *(owner for owner in owners if code.qualified(owner) in _BASES)]
            edits = (replace(code, place, f"{COMPAT}.LegacyFunction") for place in places)
            message = f"calling {definition.name} fails since PyTorch 1.5, since its forward is not static"
            yield hit_at(code, methods["forward"], message, *edits)


def _is_applied(source: Source, name: str) -> bool:
    tree = source.tree
    return any(f"{name}.apply" in tree.source(path).code for path in tree.paths_with([name], Kind.PYTHON))
