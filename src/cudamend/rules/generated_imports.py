"""Imports of a generated module that lies beside the file that uses it."""

import ast
from itertools import pairwise

from cudamend.rules.python_source import prelude_end
from cudamend.rules.rule import Edit
from cudamend.tree.index import Source
from cudamend.tree.lexer import BOM
from cudamend.tree.python_code import PythonCode


def sibling_import(source: Source, code: PythonCode, module: str, names: str = "") -> list[str]:
    """Lines that work however the file can be run: as a script, as a member of a package, or as either."""
    relative = f"from .{module} import {names}" if names else f"from . import {module}"
    absolute = f"from {module} import {names}" if names else f"import {module}"
    # A relative import under `if` or `try` may be there for a file that is run as a script too.
    certain = (node for node in code.root.body if isinstance(node, ast.ImportFrom))
    is_member = source.path.endswith("__init__.py") or any(node.level for node in certain)
    if is_member and not any(name.id == "__package__" for name in code.nodes(ast.Name)):
        return [relative]
    if "/" not in source.path and "__init__.py" not in source.tree.kinds:
        return [absolute]
    return ["if __package__:", f"    {relative}", "else:", f"    {absolute}"]


def in_place_of(source: Source, code: PythonCode, statement: ast.stmt, lines: list[str]) -> tuple[Edit, ...]:
    """Puts `lines` where the statement is. Several need a line that it has to itself."""
    start, end = code.span(statement)
    indent = source.text[source.line_span(start).start : start].removeprefix(BOM)
    is_shared = indent.strip() or source.text[end:].lstrip(" \t").startswith(";")
    if not lines or (len(lines) > 1 and is_shared):
        return ()
    return (Edit(start, end, (source.newline(start) + indent).join(lines)),)


def added_import(source: Source, code: PythonCode, module: str, first_use: int) -> Edit:
    offset = _after_leading_imports(code, first_use)
    return Edit(offset, offset, source.newline(offset).join([*sibling_import(source, code, module), ""]))


def _after_leading_imports(code: PythonCode, first_use: int) -> int:
    offset = prelude_end(code)
    for statement, following in pairwise(code.root.body):
        if code.span(statement).start >= offset:
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            if not is_import or code.span(statement).end > first_use or following.col_offset:
                break
            offset = code.line_starts[statement.end_lineno or 0]
    return offset
