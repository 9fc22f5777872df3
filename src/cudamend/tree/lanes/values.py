"""How far the value of an expression can differ between the lanes of a warp."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Literal, NamedTuple

from cudamend.tree.lanes.code import ASSIGNMENTS, Code

BUILT_IN_TYPE = re.compile(r"bool|char|short|int|long|float|double|(?:un)?signed|const|uint|\w+_t")
PURE_FUNCTIONS = frozenset(
    {"min", "max", "umin", "umax", "abs", "ceil", "ceilf", "floor", "floorf", "__mul24"}
)
_ALIKE_FOR_ALL = frozenset(
    {"sizeof", "__any", "__all", "__ballot", "__syncthreads_or", "__syncthreads_and", "__syncthreads_count"}
)
_LOOSEST_FIRST = (
    {","}, ASSIGNMENTS, {"?", ":"}, {"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
    {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
)  # fmt: skip
_BINDING = {operator: rank for rank, operators in enumerate(_LOOSEST_FIRST) for operator in operators}
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|[1-9]\d*|0)[uUlL]*")
WARP = 32


class Spread(IntEnum):
    SAME = 0
    ROW = 1
    """The same, provided that `blockDim.x` is a multiple of 32."""
    ANY = 2


class Value(NamedTuple):
    spread: Spread
    shape: Literal["multiple", "lane"] | None = None
    """Under the same proviso: a multiple of 32 that the warp shares, or that plus the lane's number."""
    number: int | None = None

    def joined(self, other: "Value") -> "Value":
        shape = self.shape if self.shape == other.shape else None
        return Value(
            max(self.spread, other.spread), shape, self.number if self.number == other.number else None
        )


SAME, ANY = Value(Spread.SAME), Value(Spread.ANY)
_BUILT_IN = {
    "threadIdx.x": Value(Spread.ANY, "lane"),
    "threadIdx.y": Value(Spread.ROW),
    "threadIdx.z": Value(Spread.ROW),
    "blockDim.x": Value(Spread.SAME, "multiple"),
    "warpSize": Value(Spread.SAME, "multiple", WARP),
    "true": SAME,
    "false": SAME,
}


def literal(text: str) -> Value:
    if not (integer := _INTEGER.fullmatch(text)):
        return SAME
    number = int(integer[1], 0)
    return Value(Spread.SAME, None if number % WARP else "multiple", number)


def evaluate(code: Code, stretch: range, named: Callable[[range], Value]) -> Value:
    """`named` gives the value of a name with any members or qualifiers. What memory holds may be anything."""
    operators = [
        index
        for index in code.outermost(stretch)
        if code[index] in _BINDING
        and index > stretch.start
        and index not in code.closing
        and code.ends_operand(index - 1)
    ]
    if not operators:
        return _operand(code, stretch, named)
    loosest = min(_BINDING[code[index]] for index in operators)
    cuts = [index for index in operators if _BINDING[code[index]] == loosest]
    value = evaluate(code, range(stretch.start, cuts[0]), named)
    for cut, stop in zip(cuts, [*cuts[1:], stretch.stop], strict=True):
        value = _combined(value, code[cut], evaluate(code, range(cut + 1, stop), named))
    return value


def _combined(left: Value, operator: str, right: Value) -> Value:
    spread, shapes = max(left.spread, right.spread), {left.shape, right.shape}
    if left.shape == "lane":
        names_the_warp = operator == ">>" and (right.number or 0) >= 5
        if names_the_warp or (operator in ("/", "<", ">=") and right.shape == "multiple"):
            return Value(Spread.ROW)
    if operator == "+" and shapes == {"lane", "multiple"}:
        return Value(spread, "lane")
    if (operator == "+" and shapes == {"multiple"}) or (operator == "*" and "multiple" in shapes):
        return Value(spread, None if spread is Spread.ANY else "multiple")
    return Value(spread)


def _operand(code: Code, stretch: range, named: Callable[[range], Value]) -> Value:
    words = code.words(stretch)
    if all(map(BUILT_IN_TYPE.fullmatch, words)) and (len(words) != 1 or not words[0].endswith("_t")):
        return SAME
    first, rest = stretch.start, range(code.after(stretch.start), stretch.stop)
    if words[0] == "(" and not rest:
        return evaluate(code, code.inside(first), named)
    if words[0] == "(" and all(map(BUILT_IN_TYPE.fullmatch, code.words(code.inside(first)))):
        return _cast(code.words(code.inside(first)), _operand(code, rest, named))
    if words[0] in ("-", "+", "!", "~", "++", "--"):
        return Value(_operand(code, rest, named).spread)
    if words[-1] in ("++", "--"):
        return Value(_operand(code, stretch[:-1], named).spread)
    if len(words) == 1 and not words[0].isidentifier():
        return literal(words[0])
    if words[-1] == ")":
        return _call(code, stretch, named)
    if words[0] in ("blockIdx", "gridDim", "blockDim"):
        return _BUILT_IN.get("".join(words), SAME)
    return _BUILT_IN.get("".join(words)) or named(stretch)


def _cast(type_words: list[str], value: Value) -> Value:
    """A fraction of a lane's number tells the lanes apart."""
    is_whole = all(
        re.fullmatch(r"int|unsigned|long|const|uint|size_t|u?int(?:32|64)_t", word) for word in type_words
    )
    return value if is_whole else Value(value.spread)


def _call(code: Code, stretch: range, named: Callable[[range], Value]) -> Value:
    name = stretch.start + {"std": 2, "::": 1}.get(code[stretch.start], 0)
    opening = code.call_after(name)
    if opening is None or code.after(opening) != stretch.stop:
        return ANY
    if code[name] in _ALIKE_FOR_ALL:
        return SAME
    if code[name] == "static_cast":
        return _cast(code.words(range(name + 2, opening - 1)), evaluate(code, code.inside(opening), named))
    if code[name] in PURE_FUNCTIONS or code[name] in ("int", "unsigned", "float", "size_t"):
        return Value(evaluate(code, code.inside(opening), named).spread)
    return ANY
