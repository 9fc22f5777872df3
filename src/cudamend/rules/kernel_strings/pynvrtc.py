"""The package pynvrtc, which is withdrawn, and which cannot find the NVRTC of today's wheels."""

import ast
import posixpath
from collections.abc import Iterator

from cudamend import compat
from cudamend.rules.generated_imports import in_place_of, sibling_import
from cudamend.rules.python_edits import python_rule
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode, local_name

_MODULE = "cudamend_nvrtc"
_SUPPLIED = {"Program", "ProgramException"}
_MESSAGE = "pynvrtc is withdrawn from PyPI, and looks for a library that today's wheels do not have"


@python_rule("python-pynvrtc", words=["pynvrtc", _MODULE])
def find_pynvrtc(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    path = posixpath.join(posixpath.dirname(source.path), f"{_MODULE}.py")
    files = ((path, compat.render_module("nvrtc")),)
    for plain in code.nodes(ast.Import):
        if any(alias.name.partition(".")[0] == "pynvrtc" for alias in plain.names):
            yield Hit(code.span(plain).start, _MESSAGE)
    for statement in code.nodes(ast.ImportFrom):
        start, names = code.span(statement).start, [alias.name for alias in statement.names]
        if statement.module == _MODULE:
            yield Hit(start, f"{_MODULE}.py is out of date", files=files)
        elif (statement.module or "").partition(".")[0] == "pynvrtc" and not statement.level:
            lines = []
            if statement.module == "pynvrtc.compiler" and _SUPPLIED.issuperset(names):
                lines = sibling_import(source, code, _MODULE, ", ".join(map(ast.unparse, statement.names)))
            elif statement.module == "pynvrtc" and names == ["compiler"]:
                lines = sibling_import(source, code, f"{_MODULE} as {local_name(statement.names[0])}")
            edits = in_place_of(source, code, statement, lines)
            yield Hit(start, _MESSAGE, edits, files=files if edits else ())
