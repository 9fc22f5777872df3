"""Finds where the lanes of a warp pass values through shared memory with no barrier between the steps."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from cudamend.tree.blocks import blocks_of
from cudamend.tree.lanes.code import ASSIGNMENTS
from cudamend.tree.lanes.function import Function
from cudamend.tree.lanes.syntax import Statement
from cudamend.tree.lanes.values import BUILT_IN_TYPE, WARP, literal

_BARRIER = re.compile(r"(?i:.*(?:sync|barrier).*)|CUDAMEND_(?:IN_STEP|LANES)")


class Access(NamedTuple):
    array: str
    stretch: range
    """With its subscripts and members."""
    slot: tuple[str, ...]
    """The tokens of its subscripts, without parentheses."""
    is_write: bool


class Exchange(NamedTuple):
    steps: list[Access]
    """Reads of a neighbour's slot, such as `s[i + 16]` where `s[i]` is written."""
    loops: list[Statement]
    """Those that halve or double the distance of a step."""
    writes: list[Access]
    later_reads: list[Access]
    """Of other slots that are not the lane's own, such as `s[0]`, up to the next barrier."""


def exchanges_in(function: Function) -> Iterator[Exchange]:
    """One for each stretch between barriers in which a step can overtake another."""
    code = function.code
    accesses = list(_accesses(function, _shared_names(function)))
    barriers = [index for index in function.body.stretch if _BARRIER.fullmatch(code[index])]
    for _, group in groupby(accesses, lambda access: sum(at < access.stretch.start for at in barriers)):
        between = list(group)
        writes = [access for access in between if access.is_write]
        own = {(access.array, access.slot) for access in accesses if access.is_write}
        reads = [
            access for access in between if not access.is_write and (access.array, access.slot) not in own
        ]
        distances = {read: found for read in reads if (found := _distance(function, read, writes))}
        loops = {
            read: loop
            for read, distance in distances.items()
            if (loop := _racing_loop(function, read, distance))
        }
        if loops or _has_unrolled_steps(function, distances):
            steps = list(distances)
            arrays = {step.array for step in steps}
            later = [read for read in reads if read.array in arrays and read not in distances]
            yield Exchange(
                steps,
                list(loops.values()),
                [write for write in writes if write.array in arrays],
                [read for read in later if read.stretch.start > steps[0].stretch.start],
            )


def may_cross_warps(function: Function, loop: Statement) -> bool:
    """Whether a loop's distance may exceed a warp, with no barrier of the block for such steps."""
    code = function.code
    if "__syncthreads" in code.words(loop.stretch):
        return False
    head = code.words(range(loop.stretch.start, loop.children[0].stretch.start))
    numbers = [literal(word).number or 0 for word in head if word[0].isdigit()]
    names = {word for word in head if word.isidentifier() and not BUILT_IN_TYPE.fullmatch(word)}
    return head[:1] != ["for"] or len(names - {"for", "warpSize"}) > 1 or max(numbers, default=0) > WARP


def _shared_names(function: Function) -> set[str]:
    """Arrays that are shared or volatile, pointers into them, and pointers that a helper may be handed."""
    code, source = function.code, function.source
    names = set()
    for declared in re.finditer(r"\b__shared__\b[^;]*", blocks_of(source).code):
        if not blocks_of(source).function_around(declared.start()):
            names.update(re.findall(r"(\w+)\s*\[", declared[0]))
    may_be_shared = not function.is_kernel and "__shared__" in source.code
    for piece in function.parameters:
        words = code.words(piece)
        if "volatile" in words or (may_be_shared and not {"*", "["}.isdisjoint(words)):
            names.add(next(code[at] for at in reversed(list(code.outermost(piece))) if code[at] != "["))
    for statement in function.body.walk():
        words = code.words(statement.own) if statement.form == "simple" else []
        is_pointer = (
            "=" in words and "*" in words[1 : words.index("=")] and "[" not in words[: words.index("=")]
        )
        is_derived = is_pointer and any(
            word in names or re.search("(?i)shared|smem|shmem", word) for word in words
        )
        if is_derived or not {"volatile", "__shared__"}.isdisjoint(words):
            for piece in code.split(statement.own):
                ends = (at for at in code.outermost(piece) if code[at] in ("[", "="))
                names.add(code[next(ends, piece.stop) - 1])
    return names


def _accesses(function: Function, names: set[str]) -> Iterator[Access]:
    code = function.code
    for index in function.body.stretch:
        if code[index] not in names or code.is_member(index):
            continue
        start, stop = index, index + 1
        # A macro puts its parameters in parentheses.
        while code[start - 1] == "(" and code[stop] == ")" and _is_prefix(function, start - 1):
            start, stop = start - 1, stop + 1
        slot: list[str] = []
        while code[stop] == "[":
            slot += [word for word in code.words(range(stop, code.after(stop))) if word not in ("(", ")")]
            stop = code.after(stop)
        is_prefixed = _is_prefix(function, start - 1)
        if not slot and code[start - 1] == "*" and is_prefixed and code[stop] in ASSIGNMENTS:
            start, slot = start - 1, ["[", "0", "]"]
        while code[stop] == ".":
            stop += 2
        is_declared = code[start - 1].isidentifier() and code[start - 1] not in ("return", "else", "do")
        is_address = code[start - 1] == "&" and is_prefixed
        if slot and not is_declared and not is_address:
            is_write = code[stop] in ASSIGNMENTS or not {"++", "--"}.isdisjoint((code[start - 1], code[stop]))
            yield Access(code[index], range(start, stop), tuple(slot), is_write)


def _is_prefix(function: Function, index: int) -> bool:
    """Whether a token begins an operand, and does not follow one."""
    statement = function.statement_at(index)
    return (statement is not None and index == statement.own.start) or not function.code.ends_operand(
        index - 1
    )


def _distance(function: Function, read: Access, writes: list[Access]) -> tuple[str, ...] | None:
    """What `read` adds to a slot that the lane writes."""
    for own in dict.fromkeys(write.slot for write in writes if write.array == read.array):
        extra = len(read.slot) - len(own)
        if own == ("[", "0", "]") and _points_at_own_slot(function, read.array):
            return tuple(word for word in read.slot[1:-1] if word != "-")
        for at in range(1, len(own)) if extra > 1 else ():
            if read.slot[:at] + read.slot[at + extra :] != own:
                continue
            added = read.slot[at : at + extra]
            if (
                added[0] in ("+", "-", "^")
                and own[at - 1].isidentifier()
                and not _is_scaled(function, read, at)
            ):
                return added[1:]
            if added[-1] == "+" and own[at - 1] == "[" and own[at].isidentifier() and own[at + 1] != "*":
                return added[:-1]
    return None


def _is_scaled(function: Function, read: Access, at: int) -> bool:
    """`s[4 * i + 1]` is in the lane's own part of `s`, and `s[4 * (i + 1)]` is not."""
    spelt = "".join(function.code.words(read.stretch))
    return f"*{read.slot[at - 1]}{read.slot[at]}" in spelt


def _points_at_own_slot(function: Function, pointer: str) -> bool:
    """As `p` does after `p = s + i`."""
    spelt = " ".join(function.code.words(function.body.stretch))
    return bool(re.search(rf"\* (?:const )?{pointer} = (?:& \w+ \[|\w+ \+) [A-Za-z_]", spelt))


def _has_unrolled_steps(function: Function, distances: dict[Access, tuple[str, ...]]) -> bool:
    numbered = [(read, number) for read, distance in distances.items() if (number := _number(distance))]
    for array in {read.array for read, _ in numbered}:
        for (first, one), (second, other) in pairwise(pair for pair in numbered if pair[0].array == array):
            is_next = max(one, other) == 2 * min(one, other) <= WARP
            if is_next and not _are_alternatives(function, first, second):
                return True
    return False


def _number(distance: tuple[str, ...]) -> int | None:
    """Of `16`, or of `16 * stride`."""
    factors = [distance[0], distance[-1]] if len(distance) == 1 or distance[1::2] == ("*",) else []
    numbers = [literal(factor).number for factor in factors if factor[0].isdigit()]
    return numbers[0] if numbers else None


def _are_alternatives(function: Function, first: Access, second: Access) -> bool:
    one, other = (function.statement_at(access.stretch.start) for access in (first, second))
    if one is None or other is None or one is other:
        return True
    common = [statement for statement in one.path() if statement in other.path()][-1]
    is_switch = common.parent is not None and common.parent.form == "switch"
    return is_switch or (common.form == "if" and common is not one)


def _racing_loop(function: Function, read: Access, distance: tuple[str, ...]) -> Statement | None:
    """The loop around `read` that halves or doubles its distance, if it can go round without a barrier."""
    code, statement = function.code, function.statement_at(read.stretch.start)
    for loop in reversed(statement.path() if statement else []):
        if loop.form != "loop":
            continue
        spelt = " ".join(code.words(loop.stretch))
        names = "|".join(word for word in distance if word.isidentifier()) or "(?!)"
        scaled = re.search(rf"\b({names}) (?:(?:>>|<<|/|\*)=|\+= \1\b|= \1 (?:>>|<<|/|\*) )", spelt)
        if scaled or (
            distance[:2] == ("1", "<<") and re.search(rf"\b(?:{names})\b", " ".join(code.words(loop.own)))
        ):
            barriers = [index for index in loop.stretch if _BARRIER.fullmatch(code[index])]
            return loop if all(_is_for_far_steps(function, index, distance) for index in barriers) else None
    return None


def _is_for_far_steps(function: Function, barrier: int, distance: tuple[str, ...]) -> bool:
    """As in `if (distance > 32) __syncthreads();`."""
    statement = function.statement_at(barrier)
    tests = [around.own for around in (statement.path()[:-1] if statement else []) if around.form == "if"]
    return function.code[barrier] == "__syncthreads" and any(
        len(words) == 3
        and words[0] in distance
        and words[1] in (">", ">=")
        and words[2] in ("16", "32", "64", "warpSize")
        for words in map(function.code.words, tests[-1:])
    )
