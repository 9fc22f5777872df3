"""Finds the switch under which a tree defines a symbol that its products lack."""

import re
from collections.abc import Collection, Iterator, Sequence

from cudamend.tree.c_source import CSource
from cudamend.tree.declarations import declarations
from cudamend.tree.index import SourceTree
from cudamend.verify.model import Check

_POSITIVE = re.compile(r"(?:ifdef\s+|if\s+(?:defined[\s(]+)?)(\w+)[\s)]*")
_UNDEFINED = re.compile(r" leaves (\w+)")
_BODY = re.compile(r"\s*(?:const\s*)?\{")
_LENGTH = re.compile(r"\d+")


def defining_switch(tree: SourceTree, checks: Sequence[Check], unset: Collection[str]) -> str | None:
    """The one of `unset` under which alone the tree defines a symbol that `checks` miss."""
    failed = (one for one in checks if one.status == "failed" and one.code == "verify-undefined-symbol")
    for symbol in (found for check in failed for found in _UNDEFINED.findall(check.detail)):
        name = [symbol, *_mangled_names(symbol)][-1]
        guards = [
            _macros_around(source, place)
            for source in tree.c_sources_with([name])
            if not source.is_header
            for place in _definitions(source, name)
        ]
        if guards and (shared := set(unset).intersection(*guards)):
            return min(shared)
    return None


def _definitions(source: CSource, name: str) -> list[int]:
    calls = filter(None, map(source.call_at, source.words([name])))
    functions = [call.start for call in calls if _BODY.match(source.code, call.parentheses.end)]
    declared = (place for place, _ in declarations(source, name))
    return functions or [one for one in declared if not re.search(r"\bextern\b[^;{]*$", source.before(one))]


def _macros_around(source: CSource, place: int) -> set[str]:
    tests = (_POSITIVE.fullmatch(branch.condition) for branch in source.branches_around(place))
    return {test[1] for test in tests if test}


def _mangled_names(symbol: str) -> Iterator[str]:
    """`net` and `lock` for `_ZN3net4lockE`."""
    start = re.match(r"_Z(NK?)?", symbol)
    position = start.end() if start else len(symbol)
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[0])
        yield symbol[length.end() : position]
        if start and not start[1]:
            return
