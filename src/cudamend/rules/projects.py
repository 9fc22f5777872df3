"""Which project of a tree a file belongs to. One download may hold many that are built and shipped apart."""

import posixpath
import re

from cudamend.tree.index import SourceTree

_BUILD_FILES = ("CMakeLists.txt", "Makefile", "makefile", "GNUmakefile", "setup.py")


def project_of(tree: SourceTree, path: str) -> str:
    """Its folder; that of the whole tree is ""."""
    return tree.remember(_project_around, posixpath.dirname(path))


def _project_around(tree: SourceTree, folder: str) -> str:
    if not folder:
        return ""
    outer = project_of(tree, folder)
    own = _build_files(tree, folder)
    if not own:
        return outer
    if any(path.endswith("setup.py") for path in own):
        return folder
    # A part is named by the build above it, or takes its settings from there.
    child = re.escape(posixpath.relpath(folder, outer or ".").split("/")[0])
    is_named = any(re.search(rf"\b{child}\b", tree.source(path).code) for path in _build_files(tree, outer))
    return outer if is_named or not all(_stands_alone(tree, path) for path in own) else folder


def _build_files(tree: SourceTree, folder: str) -> list[str]:
    return [path for name in _BUILD_FILES if (path := posixpath.join(folder, name)) in tree.kinds]


def _stands_alone(tree: SourceTree, path: str) -> bool:
    code = tree.source(path).code
    if path.endswith(".txt"):
        return bool(re.search(r"(?i)\bproject\s*\(", code))
    return not re.search(r"(?m)^\s*-?include\s+\S*\.\./", code)
