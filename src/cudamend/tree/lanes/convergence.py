"""Across a tree: whether every lane of a warp reaches a place together. What it cannot see, it doubts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce

from cudamend.tree.blocks import Block, blocks_of
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.lanes.flow import Flow
from cudamend.tree.lanes.function import Function
from cudamend.tree.lanes.tokens import TreeMacro, UnreadableError
from cudamend.tree.lanes.values import ANY, Spread, Value

_MAX_DEPTH = 8
_MAX_USES = 200
Site = tuple[Flow, int]
"""A token of a function."""


class Convergence:
    """Use `tree.remember(Convergence)`. A lane that has left the kernel counts as present."""

    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        self._functions: dict[tuple[str, int, tuple[TreeMacro, ...]], Function | None] = {}
        self._flows: dict[Function, Flow | None] = {}
        self._entries: dict[str, Spread] = {}
        self._arguments: dict[tuple[str, int], Value] = {}

    def spread_at(self, source: CSource, offset: int) -> Spread:
        """Over every way in which the name at `offset` can be reached."""
        sites = self.sites(source, offset)
        return max(
            (max(self.entry(flow), flow.spread_at(index)) for flow, index in sites or ()), default=Spread.ANY
        )

    def entry(self, flow: Flow) -> Spread:
        """How the lanes of a warp differ in calling a function."""
        name = flow.function.name
        if flow.function.is_kernel or _has_block_barrier(flow):
            return Spread.SAME
        if name not in self._entries:
            self._entries[name] = Spread.ANY
            spreads = [
                # An overload that calls its namesake adds only the doubts of its own body.
                max(
                    caller.spread_at(index),
                    Spread.SAME if caller.function.name == name else self.entry(caller),
                )
                for caller, index in self._calls(name)
            ]
            self._entries[name] = max(spreads, default=Spread.ANY)
        return self._entries[name]

    def function(self, source: CSource, block: Block, chosen: tuple[TreeMacro, ...] = ()) -> Function | None:
        """None for one that cannot be read."""
        key = (source.path, block.start, chosen)
        if key not in self._functions:
            self._functions[key] = None
            with suppress(UnreadableError):
                self._functions[key] = Function(
                    source, block, {macro.definition.name: macro for macro in chosen}
                )
        return self._functions[key]

    def flow(self, function: Function) -> Flow | None:
        """None for a function with a `goto`, and for one whose arguments depend on itself."""
        if function not in self._flows and not function.has_goto:
            self._flows[function] = None
            self._flows[function] = Flow(function, partial(self._argument, function))
        return self._flows.get(function)

    def sites(self, source: CSource, offset: int) -> list[Site] | None:
        """Where the token at `offset` ends up once macros are expanded, or None if that is not all known."""
        found: list[Site] = []
        for function in dict.fromkeys(self.functions_holding(source, offset)):
            flow = function and self.flow(function)
            tokens = enumerate(flow.code.tokens if flow else [])
            indices = [
                index for index, token in tokens if (token.path, token.offset) == (source.path, offset)
            ]
            if not flow or not indices:
                return None
            found += [(flow, index) for index in indices]
        return found

    def functions_holding(
        self, source: CSource, offset: int, chosen: tuple[TreeMacro, ...] = ()
    ) -> Iterator[Function | None]:
        """The function around `offset`, or all that use the macro around it. None is an unknown one."""
        definition = source.macro_around(offset)
        if definition is None:
            block = blocks_of(source).function_around(offset)
            yield self.function(source, block, chosen) if block else None
            return
        users = self._tree.c_sources_with([definition.name]) if source.is_header else [source]
        uses = [(user, use.start()) for user in users for use in user.words([definition.name])]
        if len(chosen) > _MAX_DEPTH or len(uses) > _MAX_USES:
            yield None
            return
        for user, start in uses:
            around = user.macro_around(start)
            is_directive = not around and blocks_of(user).code[start].isspace()
            if not is_directive and not (around and around.name == definition.name):
                yield from self.functions_holding(user, start, (*chosen, TreeMacro(source.path, definition)))

    def _calls(self, name: str) -> list[Site]:
        """Every call of a function by this name; none if it may also be reached in some other way."""
        sources = self._tree.c_sources_with([name] if name.isidentifier() else [])
        uses = [(source, use) for source in sources for use in source.words([name])]
        calls: list[Site] = []
        for source, use in uses if len(uses) <= _MAX_USES else ():
            if not _is_declaration(source, use):
                sites = self.sites(source, use.start())
                if sites is None or any(flow.code.call_after(index) is None for flow, index in sites):
                    return []
                calls += sites
        return calls

    def _argument(self, function: Function, place: int) -> Value:
        key = (function.name, place)
        if key not in self._arguments:
            self._arguments[key] = ANY
            values = [_passed(flow, index, place) for flow, index in self._calls(function.name)]
            self._arguments[key] = reduce(Value.joined, values) if values else ANY
        return self._arguments[key]


def _passed(flow: Flow, name: int, place: int) -> Value:
    code = flow.code
    arguments = code.split(code.inside(code.call_after(name) or 0))
    return flow.value(arguments[place]) if place < len(arguments) and arguments[place] else ANY


def _has_block_barrier(flow: Flow) -> bool:
    """A function that always calls `__syncthreads` can only be called by the whole block."""
    function = flow.function
    for statement in function.body.children:
        if flow.code[statement.stretch.start] == "__syncthreads" and not function.branches_of(
            statement.stretch.start
        ):
            return True
        if any(inner.form in ("return", "hidden") for inner in statement.walk()):
            break
    return False


def _is_declaration(source: CSource, name: re.Match[str]) -> bool:
    if source.macro_around(name.start()) or blocks_of(source).function_around(name.start()):
        return False
    is_value = re.search(r"[=&{,(]\s*$", source.before(name.start()))
    return bool(re.compile(r"\s*[(<]").match(source.code, name.end())) and not is_value
