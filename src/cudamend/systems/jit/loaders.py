"""Hands calls of PyTorch's `load` and `load_inline` to the generated module that keeps what they compile."""

import ast
import posixpath
from collections.abc import Iterable

from cudamend import compat
from cudamend.rules.engine import apply_edits
from cudamend.rules.generated_imports import added_import
from cudamend.rules.rule import Edit
from cudamend.tree.index import SourceTree
from cudamend.tree.python_code import PythonCode, called_name, parse

MODULE = "cudamend_jit"
_LOADERS = ("load", "load_inline")


def old_calls(code: PythonCode) -> list[ast.Call]:
    return list(code.calls(*(f"torch.utils.cpp_extension.{name}" for name in _LOADERS)))


def ported_calls(code: PythonCode) -> list[ast.Call]:
    named = (call for call in code.nodes(ast.Call) if called_name(call) in _LOADERS)
    return [call for call in named if ast.unparse(call.func).startswith(f"{MODULE}.")]


def redirected(tree: SourceTree, paths: Iterable[str]) -> dict[str, bytes]:
    """The new content of those files, and a copy of the module beside each."""
    files = {}
    for path in paths:
        source = tree.source(path)
        files[posixpath.join(posixpath.dirname(path), f"{MODULE}.py")] = compat.render_module("jit")
        code = parse(source.text)
        if not isinstance(code, PythonCode) or not (calls := old_calls(code)):
            continue
        edits = [
            Edit(*code.span(call.func), f"{MODULE}.{code.qualified(call.func).rpartition('.')[2]}")
            for call in calls
        ]
        if not ported_calls(code):
            edits.append(added_import(source, code, MODULE, min(edits).start))
        files[path] = apply_edits(source.text, edits).encode("latin-1")
    return files
