"""Gives ported Python the generated module that it calls, and the import of it.

A copy lies beside the files that use it, since only there can a file find it both as a script and as a member
of an installed package. All copies are alike, so it does not matter which one Python finds first.
"""

import ast
import posixpath

from cudamend.compat import python as functions
from cudamend.rules.generated_imports import added_import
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
                start, _, text = added_import(
                    tree.source(path), code, COMPAT, min(map(code.span, uses)).start
                )
                files[path] = (code.text[:start] + text + code.text[start:]).encode("latin-1")
    content = functions.render(names) if names else b""
    for path in (posixpath.join(folder, f"{COMPAT}.py") for folder in folders):
        exists = path in tree.changes or (tree.root / path).is_file()
        if not exists or tree.read(path).replace(b"\r\n", b"\n") != content:
            files[path] = content
    return files


def _uses(code: PythonCode) -> list[ast.Attribute]:
    return [use for use in code.nodes(ast.Attribute) if getattr(use.value, "id", "") == COMPAT]
