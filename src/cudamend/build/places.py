"""Relates the files that a compiler is given, or names, to those of the tree."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from cudamend.tree.files import Kind
from cudamend.tree.index import CompiledLines, SourceTree

Places = Mapping[tuple[str, int], str]
"""What a compiler said, by the path as it printed it and the line."""


def lines_in_tree(tree: SourceTree, places: Places) -> CompiledLines:
    lines: dict[str, dict[int, str]] = {}
    for (name, line), said in places.items():
        if path := _tree_path(tree, name):
            lines.setdefault(path, {})[line] = said
    return lines


def units_of(tree: SourceTree, paths: Sequence[str]) -> list[str]:
    """Files to compile in order to see `paths` compile: each source, and a user of each header."""
    units = []
    for path in (path for path in paths if tree.kinds.get(path) is Kind.C):
        name = posixpath.basename(path)
        users = (one for one in tree.c_sources_with([name.partition(".")[0]]) if not one.is_header)
        including = (
            one.path for one in users if any(posixpath.basename(line.name) == name for line in one.includes)
        )
        units.append(next(including, path) if tree.c_source(path).is_header else path)
    return units


def _tree_path(tree: SourceTree, reported: str) -> str | None:
    """The file that a compiler means, whichever folder it ran in."""
    tail = re.sub(r"^(\.\./)+", "", posixpath.normpath(reported))
    file = tree.root / tail
    if file.is_file() and file.resolve() == file and file.is_relative_to(tree.root):
        return file.relative_to(tree.root).as_posix()
    known = [path for path in tree.kinds if path.endswith(f"/{tail}")]
    return known[0] if len(known) == 1 else None
