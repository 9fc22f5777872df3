"""Whether a tree was written before a cuDNN release, for calls whose meaning that release changed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cudamend.facts.symbols import cudnn_names, lifetime
from cudamend.rules.cudnn.changes import CHANGES, is_dropped
from cudamend.rules.symbols import certain_uses
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.lexer import blank_c
from cudamend.versions import Version

ASK_FOR_RELEASE = "say which release the tree was written for, with --written-for cudnn=VERSION"

# The old count of arguments, and the release that changed it. Activations kept their count.
_OLD_CALLS = {
    name: (change.old_arity, change.release)
    for name, change in CHANGES.items()
    if change.part != "old_activation"
} | {"cudnnSetRNNDescriptor": (8, 7)}
_NUMBER_TEST = re.compile(r"\bCUDNN_VERSION\s*(?:[<>]=?|==)\s*(\d{4,5})\b")
_MAJOR_TEST = re.compile(r"\bCUDNN_MAJOR\s*([<>]=?|==)\s*(\d+)")
_MACRO_TEST = re.compile(r"\b\w*CUDNN_VERSION\w+\s*\(\s*(\d+)\s*,\s*(\d+)")


class _Signs(NamedTuple):
    breaks_in: set[Version]
    """Releases that removed something that the tree needs."""
    knows: set[Version]
    """Releases that brought something that it uses, or that it tests for."""


def predates(tree: SourceTree, release: Version) -> bool | None:
    """None where the tree shows signs of both sides of `release`, or of neither."""
    named = tree.target.written_for.get("cudnn")
    # A plain 7 does not say on which side of 7.1 it lies.
    if named and (named == release or named != release[: len(named)]):
        return named < release
    signs = tree.remember(_read_signs)
    is_older = any(version <= release for version in signs.breaks_in)
    is_newer = any(version >= release for version in signs.knows)
    return None if is_older == is_newer else is_older


def _read_signs(tree: SourceTree) -> _Signs:
    signs = _Signs(set(), set())
    for source in tree.c_sources_with(cudnn_names()):
        uses = [use for use in certain_uses(source, cudnn_names()) if not is_dropped(source, use.start())]
        for life in filter(None, map(lifetime, {use[0] for use in uses})):
            signs.knows.add(life.absent_before)
            if life.removed:
                signs.breaks_in.add(life.removed)
        for use in uses:
            if use[0] in _OLD_CALLS and (call := source.call_at(use)):
                old_arity, release = _OLD_CALLS[use[0]]
                arity = source.arity(call)
                if arity == old_arity:
                    signs.breaks_in.add((release,))
                elif arity == old_arity + 1:
                    signs.knows.add((release,))
    for path in tree.paths_with(["CUDNN_VERSION", "CUDNN_MAJOR", "CUDNN_VERSION_MIN"], Kind.C):
        signs.knows.update(_tested_releases(tree.c_source(path)))
    return signs


def _tested_releases(source: CSource) -> Iterator[Version]:
    # In dead branches too, since a test counts whichever way it comes out.
    code = blank_c(source.text)
    for number in map(int, _NUMBER_TEST.findall(code)):
        yield divmod(number // 100, 100 if number >= 10000 else 10)
    for sign, major in _MAJOR_TEST.findall(code):
        yield (int(major) + (sign in (">", "<=")),)
    for major, minor in _MACRO_TEST.findall(code):
        yield int(major), int(minor)
