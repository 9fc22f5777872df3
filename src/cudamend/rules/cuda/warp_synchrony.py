"""Reductions and scans through shared memory that count on a warp running in step."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from cudamend.rules.cuda.insertions import Insertion
from cudamend.rules.cuda.lockstep import Lockstep, UnportableError
from cudamend.rules.guards import is_compiled_for
from cudamend.rules.rule import Edit, Hit, Safety, rule
from cudamend.target import Target
from cudamend.tree.blocks import Block, blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource
from cudamend.tree.lanes.convergence import Convergence
from cudamend.tree.lanes.exchanges import Exchange, exchanges_in, may_cross_warps
from cudamend.tree.lanes.function import Function
from cudamend.tree.lanes.tokens import Expansion, TreeMacro
from cudamend.tree.lanes.values import Spread

# Two powers of two, or a variable that is scaled.
_DISTANCES = (
    r"(?s)\b(?:1|2|4|8|16|32)[uU]?\b.*\b(?:2|4|8|16|32)[uU]?\b|\b2\b.*\b1\b"
    r"|<<|>>|[/*]=|[/*]\s*2|(\b\w+)\s*\+=\s*\1\b"
)
_PARTED = {
    Spread.ROW: "the barriers hold the whole warp only if blockDim.x is a multiple of 32",
    Spread.ANY: "not all lanes are seen to get here, so the barriers hold those that come together",
}


@dataclass
class _Race:
    block: Block
    offset: int
    array: str
    insertions: list[Insertion] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    obstacle: str = ""


@rule("cuda-warp-synchrony", Kind.C, words=["__shared__", "volatile"])
def find_steps_without_barrier(source: CSource, target: Target) -> Iterator[Hit]:
    newest = max(arch.number for arch in target.archs)
    if newest < 70 or not any(sign in source.text for sign in ("threadIdx", "device__", "__global__")):
        return
    races = [race for block in _candidates(source) for race in _races(source, block, newest)]
    while _hold_back_unsettled_macros(source, races):
        pass
    for race in races:
        message = (
            f"lanes exchange values through `{race.array}` with no barrier, which can race on sm_70 and later"
        )
        if race.obstacle:
            yield Hit(race.offset, f"{message}; no fix, since {race.obstacle}")
        else:
            edits = tuple(dict.fromkeys(insertion.edit for insertion in race.insertions))
            safety: Safety = "review" if race.doubts else "safe"
            yield Hit(
                race.offset, "; ".join([message, *race.doubts]), edits, ("cuda/lockstep",), safety=safety
            )


def _candidates(source: CSource) -> Iterator[Block]:
    """The functions worth parsing: with their macros, they hold a subscript and a run of distances."""
    blocks = blocks_of(source)
    for block in blocks.all:
        if block.is_function and blocks.function_around(block.start) is block:
            code = _with_macros(source, blocks.code[block.head_start : block.end])
            if "[" in code and re.search(_DISTANCES, code):
                yield block


def _with_macros(source: CSource, code: str) -> str:
    """`code`, followed by the bodies of the macros that it may use."""
    texts = [code]
    seen: set[str] = set()
    for text in texts:
        names = set(re.findall(r"[A-Za-z_]\w*(?=\s*[](;])", text)) - seen
        seen |= names
        texts += (macro.body for name in names for macro in source.tree.macros_named(name))
    return " ".join(texts)


def _races(source: CSource, block: Block, arch: int) -> Iterator[_Race]:
    convergence = source.tree.remember(Convergence)
    function = convergence.function(source, block)
    if function is None:
        return
    taken = set(function.code.texts)
    for exchange in exchanges_in(function):
        offset = function.code.tokens[exchange.steps[0].stretch.start].places[0].start
        if is_compiled_for(source, offset, arch * 10):
            race = _Race(block, offset, exchange.steps[0].array)
            try:
                plan = _plan(convergence, function, exchange, taken)
                race.insertions, race.doubts = plan.insertions, list(_doubts(plan, function, exchange))
            except UnportableError as obstacle:
                race.obstacle = str(obstacle)
            yield race


def _plan(convergence: Convergence, function: Function, exchange: Exchange, taken: set[str]) -> Lockstep:
    flow = convergence.flow(function)
    if flow is None:
        raise UnportableError("a goto hides which lanes reach each step")
    return Lockstep(flow, convergence.entry(flow), exchange, taken)


def _doubts(plan: Lockstep, function: Function, exchange: Exchange) -> Iterator[str]:
    if plan.spread:
        yield _PARTED[plan.spread]
    if plan.splits_arithmetic:
        yield "a barrier now stands inside the arithmetic, where a compiler may have fused a multiplication"
    if any(may_cross_warps(function, loop) for loop in exchange.loops):
        yield "a step of more than 32 slots needs __syncthreads() as well"


def _hold_back_unsettled_macros(source: CSource, races: list[_Race]) -> bool:
    """A macro is edited only if all its uses want the same edits. Returns whether a fix was dropped."""
    wanted: dict[TreeMacro, dict[tuple[int, Expansion], set[Edit]]] = defaultdict(lambda: defaultdict(set))
    for race in races:
        for expansion, edit in race.insertions:
            if expansion:
                wanted[expansion.macro][race.block.start, expansion].add(edit)
    for macro, uses in wanted.items():
        if len(set(map(frozenset, uses.values()))) > 1 or len(uses) != _count_uses(source, macro):
            for race in races:
                if any(expansion and expansion.macro == macro for expansion, _ in race.insertions):
                    race.insertions = []
                    race.obstacle = f"the macro {macro.definition.name} serves other code too"
            return True
    return False


def _count_uses(source: CSource, macro: TreeMacro) -> int | None:
    """None unless the macro and all its uses are in `source`."""
    if macro.path != source.path:
        return None
    functions = list(source.tree.remember(Convergence).functions_holding(source, macro.definition.line.start))
    if not all(function and function.source.path == source.path for function in functions):
        return None
    distinct = {function.block.start: function for function in functions if function}
    return sum(use.macro == macro for function in distinct.values() for use in function.expansions)
