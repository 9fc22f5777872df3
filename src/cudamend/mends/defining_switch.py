"""A product lacks a symbol that the tree defines only under one of its switches."""

import re
from collections.abc import Iterator

from cudamend.mends.mend import Fault, Mend, Situation, mend
from cudamend.state import Lessons
from cudamend.tree.declarations import declarations
from cudamend.tree.index import CSource

_BODY = re.compile(r"\s*(?:const\s*)?\{")
_LENGTH = re.compile(r"\d+")
_MOST_SYMBOLS = 20


@mend("verify-undefined-symbol")
def set_the_switch(fault: Fault, situation: Situation) -> Iterator[Mend]:
    builders = situation.plan.project.builders
    unset = {name: value for builder in builders for name, value in builder.switches(on=True).items()}
    for symbol in fault.names[:_MOST_SYMBOLS]:
        name = [symbol, *_mangled_names(symbol)][-1]
        sources = (source for source in situation.tree.c_sources_with([name]) if not source.is_header)
        guards = [source.macros_around(place) for source in sources for place in _definitions(source, name)]
        if guards and (switch := min(set(unset).intersection(*guards), default=None)):
            action = f"setting {switch}, under which it is defined"
            yield Mend(switch, action, Lessons(switches={switch: unset[switch]}))


def _definitions(source: CSource, name: str) -> list[int]:
    calls = filter(None, map(source.call_at, source.words([name])))
    functions = [call.start for call in calls if _BODY.match(source.code, call.parentheses.end)]
    declared = (place for place, _ in declarations(source, name))
    return functions or [one for one in declared if not re.search(r"\bextern\b[^;{]*$", source.before(one))]


def _mangled_names(symbol: str) -> Iterator[str]:
    """`net` and `lock` for `_ZN3net4lockE`."""
    start = re.match(r"_Z(NK?)?", symbol)
    position = start.end() if start else len(symbol)
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[0])
        yield symbol[length.end() : position]
        if start and not start[1]:
            return
