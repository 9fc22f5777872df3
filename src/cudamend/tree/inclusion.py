"""Follows `#include` lines through the tree. Include paths are unknown, so names match by their ending."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from cudamend.tree.files import Kind
from cudamend.tree.index import CSource, Source, SourceTree
from cudamend.tree.preprocessor import Branch


def resolve(tree: SourceTree, includer: str, name: str) -> str | None:
    """The tree's file that `name` means: the includer's neighbour, or else the nearest that fits."""
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
    if tree.kinds.get(beside) is Kind.C:
        return beside
    ending = posixpath.normpath(name).rpartition("../")[2]
    fitting = tree.remember(_paths_by_ending).get(ending, [])
    # In a sorted list, one of the two neighbours shares the most with the includer's path.
    at = bisect_left(fitting, includer)
    nearest = fitting[max(0, at - 1) : at + 1]
    return max(nearest, key=lambda path: len(posixpath.commonprefix([path, includer])), default=None)


def is_in_tree(source: Source, name: str) -> bool:
    """Whether an `#include` of `name` in `source` means a file of the tree."""
    return resolve(source.tree, source.path, name) is not None


def includes_reached(source: CSource, before: int | None = None) -> Iterator[tuple[str, str | None]]:
    """Each name included ahead of the offset `before`, nearest first, with its path if it is the tree's."""
    tree = source.tree
    own = [one.name for one in source.includes if before is None or one.line.start < before]
    pending = deque([[(name, resolve(tree, source.path, name)) for name in own]])
    visited = {source.path, None}
    while pending:
        includes = pending.popleft()
        yield from includes
        for _, path in includes:
            if path not in visited:
                visited.add(path)
                pending.append(tree.remember(_direct_includes, path))


def headers_seen(source: CSource, before: int | None = None) -> set[str]:
    return {name for name, _ in includes_reached(source, before)}


def visible(source: CSource, candidates: Iterable[CSource]) -> list[CSource]:
    """Those of `candidates` that are `source` or that it includes, directly or not."""
    candidates = list(candidates)
    # Following includes preprocesses many files, and most candidates are included by none.
    needs_search = any(one.path != source.path and includers(one) for one in candidates)
    reached = source.tree.remember(_paths_reached, source.path) if needs_search else ()
    return [one for one in candidates if one.path == source.path or one.path in reached]


def first_include(source: CSource, header: str) -> tuple[str, int] | None:
    """The file and offset of the first `#include` from outside that a compiler meets and `header` matches."""
    tree, visited = source.tree, {source.path}
    pending = [(source.path, one) for one in reversed(source.includes)]
    while pending:
        includer, include = pending.pop()
        path = resolve(tree, includer, include.name)
        if path is None and re.match(header, include.name):
            return includer, include.line.start
        if path and path not in visited:
            visited.add(path)
            pending += [(path, one) for one in reversed(tree.c_source(path).includes)]
    return None


def includers(header: CSource) -> list[tuple[CSource, int]]:
    """The files that include `header` directly, each with the offset of its `#include`."""
    tree = header.tree
    return [(tree.c_source(path), offset) for path, offset in tree.remember(_places_including, header.path)]


def is_compiled_as_c(source: CSource, offset: int) -> bool:
    """Whether a C file reaches this place, by itself or through headers, outside any test for C++."""
    pending, visited = [(source, offset)], set()
    while pending:
        file, place = pending.pop()
        if file.path not in visited and not any(map(_is_for_cxx, file.branches_around(place))):
            if file.is_plain_c:
                return True
            visited.add(file.path)
            pending += includers(file) if file.is_header else []
    return False


def _is_for_cxx(branch: Branch) -> bool:
    test = branch.opening if branch.condition == "else" else branch.condition
    is_negated = bool(re.search(r"ifndef\s+__cplusplus|!\s*defined\W+__cplusplus", test))
    return "__cplusplus" in test and is_negated == (branch.condition == "else")


def may_include(tree: SourceTree, header: str) -> list[str]:
    """The files that mention the name of the file `header`. Opens none of them."""
    return tree.paths_with(re.findall(r"\w+", posixpath.basename(header))[:1], Kind.C)


def tree_includes(tree: SourceTree, word: str, header: str) -> bool:
    """Whether live code includes a header from outside that matches `header` and holds `word`."""
    return tree.remember(_includes_from_outside, word, header)


def _includes_from_outside(tree: SourceTree, word: str, header: str) -> bool:
    return any(
        re.match(header, one.name) and not is_in_tree(source, one.name)
        for source in tree.c_sources_with([word])
        for one in source.includes
    )


def _direct_includes(tree: SourceTree, path: str) -> list[tuple[str, str | None]]:
    return [(one.name, resolve(tree, path, one.name)) for one in tree.c_source(path).includes]


def _paths_reached(tree: SourceTree, path: str) -> set[str]:
    return {found for _, found in includes_reached(tree.c_source(path)) if found}


def _places_including(tree: SourceTree, header: str) -> list[tuple[str, int]]:
    name = posixpath.basename(header)
    return [
        (source.path, include.line.start)
        for source in map(tree.c_source, may_include(tree, header))
        if name in source.text and source.path != header
        for include in source.includes
        if include.name.endswith(name) and resolve(tree, source.path, include.name) == header
    ]


def _paths_by_ending(tree: SourceTree) -> dict[str, list[str]]:
    """`a/b/c.h` under `c.h`, `b/c.h` and `a/b/c.h`."""
    paths: dict[str, list[str]] = defaultdict(list)
    for path in sorted(tree.paths(Kind.C)):
        parts = path.split("/")
        for start in range(len(parts)):
            paths["/".join(parts[start:])].append(path)
    return paths
