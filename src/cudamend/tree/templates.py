"""Finds the file from which a build generates a source, since only an edit there lasts."""

import difflib
import posixpath
import re
from collections.abc import Mapping

from cudamend.tree import roles
from cudamend.tree.index import SourceTree

_LEAST_LIKENESS = 0.5
_SOURCE_SUFFIX = re.compile(r".*\.(c|cc|cpp|cxx|cu|cuh|h|hpp)")


def template_of(tree: SourceTree, path: str, *, is_generated: bool) -> str | None:
    """`NAME.in` is a template by its name alone. Others count only for a file known to be generated."""
    name = posixpath.basename(path)
    if not (tree.root / path).is_file():
        return None
    pattern = rf"{re.escape(name.partition('.')[0])}\b.*" if is_generated else rf"{re.escape(name)}\.in"
    others = (other for other in roles.files_named(tree, pattern) if other != path)
    # A namesake with the suffix of a source is one, unless the build makes its copy from it.
    others = (other for other in others if other.endswith(name) or not _SOURCE_SUFFIX.fullmatch(other))
    likeness = {other: _matcher(tree, path, other).ratio() for other in others}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= _LEAST_LIKENESS else None


def carried_over(tree: SourceTree, path: str, template: str, lines: Mapping[int, str]) -> dict[int, str]:
    """`lines` of `path`, by their numbers in `template`."""
    numbers: dict[int, int] = {}
    for _, start, end, other_start, other_end in _matcher(tree, path, template).get_opcodes():
        if end - start == other_end - other_start:
            numbers.update(zip(range(start + 1, end + 1), range(other_start + 1, other_end + 1), strict=True))
    return {numbers[number]: text for number, text in lines.items() if number in numbers}


def _matcher(tree: SourceTree, path: str, other: str) -> "difflib.SequenceMatcher[str]":
    first, second = (roles.text_of(tree, name).splitlines() for name in (path, other))
    return difflib.SequenceMatcher(None, first, second, autojunk=False)
