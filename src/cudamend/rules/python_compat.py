"""Gives ported Python the generated module that it calls, and the import of it.

A copy lies beside the files that use it, since only there can a file find it both as a script and as a member
of an installed package. All copies are alike, so it does not matter which one Python finds first.
"""

import ast
import posixpath
from itertools import pairwise

from cudamend.compat import python as functions
from cudamend.rules.python_source import prelude_end
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.python_code import COMPAT, PythonCode, parse


def supply(tree: SourceTree) -> dict[str, bytes]:
    """The files that must change so that every use of the module works."""
    files, names, folders = {}, set(), set()
    for path in tree.paths_with([COMPAT], Kind.PYTHON):
        code = parse(tree.source(path).text)
        if isinstance(code, PythonCode) and (uses := _uses(code)):
            names |= {use.attr for use in uses}
            folders.add(posixpath.dirname(path))
            if not any(alias.name == COMPAT for alias in code.nodes(ast.alias)):
                files[path] = _with_import(tree, path, code, uses)
    content = functions.render(names) if names else b""
    for path in (posixpath.join(folder, f"{COMPAT}.py") for folder in folders):
        exists = path in tree.changes or (tree.root / path).is_file()
        if not exists or tree.read(path).replace(b"\r\n", b"\n") != content:
            files[path] = content
    return files


def _uses(code: PythonCode) -> list[ast.Attribute]:
    return [use for use in code.nodes(ast.Attribute) if getattr(use.value, "id", "") == COMPAT]


def _with_import(tree: SourceTree, path: str, code: PythonCode, uses: list[ast.Attribute]) -> bytes:
    is_member = path.endswith("__init__.py") or any(node.level for node in code.nodes(ast.ImportFrom))
    if is_member and not any(name.id == "__package__" for name in code.nodes(ast.Name)):
        lines = [f"from . import {COMPAT}"]
    elif "/" not in path and "__init__.py" not in tree.kinds:
        lines = [f"import {COMPAT}"]
    else:
        lines = ["if __package__:", f"    from . import {COMPAT}", "else:", f"    import {COMPAT}"]
    offset = _after_leading_imports(code, min(code.span(use).start for use in uses))
    newline = tree.source(path).newline(offset)
    return (code.text[:offset] + newline.join([*lines, ""]) + code.text[offset:]).encode("latin-1")


def _after_leading_imports(code: PythonCode, first_use: int) -> int:
    offset = prelude_end(code)
    for statement, following in pairwise(code.root.body):
        if code.span(statement).start >= offset:
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            if not is_import or code.span(statement).end > first_use or following.col_offset:
                break
            offset = code.line_starts[statement.end_lineno or 0]
    return offset
