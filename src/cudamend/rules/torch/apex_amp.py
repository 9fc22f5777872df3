"""`from apex import amp`, which code of 2019 has even where it trains in float32."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, python_rule, replace
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode
from cudamend.tree.python_imports import homes_of


@python_rule("torch-apex-amp", words=["apex"])
def find_amp_imports(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for statement in (*code.nodes(ast.ImportFrom), *code.nodes(ast.Import)):
        name = _bound_to_amp(statement)
        if name and not homes_of(source.tree, "apex") and _is_required(code, statement):
            edit = replace(code, statement, f"{name} = {COMPAT}.apex_amp()")
            message = "apex.amp cannot be installed from an index; without it, only float32 runs"
            yield hit_at(code, statement, message, edit, review=True)


def _bound_to_amp(statement: ast.stmt) -> str | None:
    match statement:
        case ast.ImportFrom(module="apex", level=0, names=[ast.alias(name="amp", asname=local)]):
            return local or "amp"
        case ast.Import(names=[ast.alias(name="apex.amp", asname=local)]):
            return local
    return None


def _is_required(code: PythonCode, statement: ast.stmt) -> bool:
    """Code that asks for it only at times, or can do without, already runs in float32."""
    outer = code.parent(statement)
    insists = isinstance(outer, ast.Try) and all(
        isinstance(way.body[-1], ast.Raise) for way in outer.handlers
    )
    return (code.parent(outer) if insists else outer) is code.root
