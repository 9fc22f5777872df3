"""Finds the extensions of a tree that were written for `torch.utils.ffi`, ported or not."""

import posixpath
import re

from cudamend.rules.extensions import has_extension
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen
from cudamend.tree.index import CSource, Source, SourceTree
from cudamend.tree.python_code import PythonCode, parse

OLD_MODULE, NEW_MODULE = "torch.utils.ffi", "cudamend_ffi"
_CREATORS = (f"{OLD_MODULE}.create_extension", f"{NEW_MODULE}.create_extension")


def ffi_scripts(tree: SourceTree) -> list[str]:
    """The files that call `create_extension`."""
    return tree.remember(_scripts)


def scripts_named_in(tree: SourceTree, path: str) -> list[str]:
    """Those that the build file at `path` may run: by their own name, or from a folder that it names."""
    code, folder = tree.source(path).code, posixpath.dirname(path)
    words = set(re.findall(r"[\w.-]+", code))
    return [
        name
        for name in ffi_scripts(tree)
        if name != path and posixpath.basename(name) in words
        if posixpath.dirname(name) == folder or posixpath.basename(posixpath.dirname(name)) in words
    ]


def is_ffi_source(source: CSource) -> bool:
    """Whether the file's TH names are those of the C interface, and not a part of an ATen extension."""
    tree = source.tree
    if not ffi_scripts(tree):
        return False
    if source.is_plain_c or not tree.remember(has_extension):
        return True
    folders = [posixpath.dirname(script) for script in ffi_scripts(tree)]
    is_near = any(not folder or source.path.startswith(f"{folder}/") for folder in folders)
    return is_near and not any(name.startswith(("ATen/", "torch/")) for name in headers_seen(source))


def _scripts(tree: SourceTree) -> list[str]:
    return [
        path for path in tree.paths_with(["create_extension"], Kind.PYTHON) if _creates(tree.source(path))
    ]


def _creates(source: Source) -> bool:
    code = parse(source.text)
    # Python 2 can be read only once another rule has ported it.
    return any(code.calls(*_CREATORS)) if isinstance(code, PythonCode) else OLD_MODULE in source.code
