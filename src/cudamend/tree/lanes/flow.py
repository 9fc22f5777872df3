"""Within one function: how the lanes that entered it together can come apart."""

import re
from collections.abc import Callable
from itertools import pairwise

from cudamend.tree.blocks import blocks_of
from cudamend.tree.index import SourceTree
from cudamend.tree.lanes.code import ASSIGNMENTS, SHORT_CIRCUITS
from cudamend.tree.lanes.function import Function
from cudamend.tree.lanes.syntax import Statement, looks_like_macro
from cudamend.tree.lanes.values import ANY, SAME, WARP, Spread, Value, evaluate, literal
from cudamend.tree.lanes.variables import Variable, Variables

_CONSTANT_NAME = re.compile(r"[A-Z][A-Z\d_]+|k[A-Z]\w*")
_WHOLE_TYPE = re.compile(r"int|unsigned|long|const|constexpr|register|auto|uint|size_t|u?int(?:32|64)_t")


class Flow:
    def __init__(self, function: Function, argument: Callable[[int], Value]) -> None:
        """`argument` gives the value of the parameter at a place, over all calls."""
        self.function, self.code = function, function.code
        self.variables = Variables(function)
        self._argument = argument
        self._values: dict[Variable, Value] = {}
        self._partings: dict[Statement, Spread] = {}
        self._jumps = [(jump, target) for jump in function.body.walk() for target in self._targets(jump)]
        # Values only widen, so this ends.
        while self._widen():
            self._partings.clear()

    def value(self, stretch: range) -> Value:
        return evaluate(self.code, stretch, self._named)

    def spread_at(self, index: int, within: Statement | None = None) -> Spread:
        """How the lanes that enter `within`, by default the function, differ in reaching a token."""
        statement = self.function.statement_at(index)
        if statement is None:
            return Spread.ANY
        repeated = self.parting(statement.children[0]) if statement.form == "loop" else Spread.SAME
        return max(self.spread_of(statement, within), self.spread_in_expression(index, statement), repeated)

    def spread_of(self, statement: Statement, within: Statement | None = None) -> Spread:
        path = statement.path()
        below = path[path.index(within) + 1 :] if within in path else path[1:]
        return max(map(self.parting, below), default=Spread.SAME)

    def parting(self, statement: Statement) -> Spread:
        """How the lanes that reach the parent of `statement` differ in reaching `statement` itself."""
        if statement not in self._partings:
            self._partings[statement] = self._parting(statement)
        return self._partings[statement]

    def leaving(self, statement: Statement) -> Spread:
        """How the lanes that enter `statement` differ in jumping out of it."""
        exits = (jump for jump, target in self._jumps if _leaves(jump, target, statement))
        return max((self._jump_spread(jump, statement) for jump in exits), default=Spread.SAME)

    def spread_in_expression(self, index: int, statement: Statement) -> Spread:
        """How `?:`, `&&` and `||` decide whether a token is evaluated. A lambda may run anywhere."""
        code, spread = self.code, Spread.SAME
        openings = code.brackets_around(index, statement.own)
        if any(code[at] == "{" or self._is_unknown_macro(code.callee(at)) for at in openings):
            return Spread.ANY
        starts = [statement.own.start - 1, *openings, index]
        for opening, stop in pairwise(starts):
            piece = code.split(range(opening + 1, stop))[-1]
            marks = list(code.outermost(piece))
            if deciding := [at for at in marks if code[at] in SHORT_CIRCUITS]:
                assigning = [at + 1 for at in marks if code[at] in ASSIGNMENTS and at < deciding[0]]
                condition = range(max(assigning, default=piece.start), deciding[-1])
                spread = max(spread, self.value(condition).spread)
        return spread

    def _is_unknown_macro(self, name: str) -> bool:
        return looks_like_macro(name) or name in self.function.unread

    def _parting(self, statement: Statement) -> Spread:
        parent = statement.parent
        if parent is None or parent.form == "unknown":
            return Spread.ANY if parent else Spread.SAME
        if parent.form == "block":
            start = statement.stretch.start
            earlier = {
                jump.path()[len(parent.path())] for jump, _ in self._jumps if parent in jump.path()[:-1]
            }
            before = [sibling for sibling in earlier if sibling.stretch.stop <= start]
            return max(map(self.leaving, before), default=Spread.SAME)
        is_constant = self.code[parent.own.start - 2] == "constexpr"
        spread = Spread.SAME if is_constant else self.value(parent.own).spread
        if parent.form == "loop":
            body = parent.children[0]
            exits = (jump for jump, target in self._jumps if _leaves(jump, target, body))
            return max(
                [spread, *(self._jump_spread(jump, body) for jump in exits if jump.form != "continue")]
            )
        return spread

    def _jump_spread(self, jump: Statement, within: Statement) -> Spread:
        return Spread.ANY if jump.form == "hidden" else self.spread_of(jump, within)

    def _targets(self, jump: Statement) -> list[Statement]:
        """What a statement jumps out of. A lane that has left the kernel is not waited for."""
        targets = []
        if jump.form in ("return", "hidden") and not self.function.is_kernel:
            targets.append(self.function.body)
        if jump.form in ("break", "continue", "hidden"):
            around = reversed(jump.path()[:-1])
            forms = ("loop", "switch") if jump.form == "break" else ("loop",)
            # What cannot be read may be a loop or not, so the jump may go further.
            targets += [statement for statement in around if statement.form in forms][:1]
        return targets

    def _widen(self) -> bool:
        changed = False
        for variable in self.variables.all:
            for write in variable.writes:
                value = self.value(write.value)
                if write.is_plain and all(map(_WHOLE_TYPE.fullmatch, variable.specifiers)):
                    shaped = value
                else:
                    shaped = Value(value.spread)
                if apart := self.spread_at(write.token, self._scope_of(variable, write.token)):
                    shaped = Value(max(apart, value.spread))
                old = self._values.get(variable)
                self._values[variable] = old.joined(shaped) if old else shaped
                changed |= self._values[variable] != old
        return changed

    def _scope_of(self, variable: Variable, write: int) -> Statement | None:
        """Lanes that never reach a declaration do not count for its variable."""
        is_initial = self.function.statement_at(write) is variable.declared
        return variable.declared if is_initial else variable.declared.parent

    def _named(self, stretch: range) -> Value:
        words = self.code.words(stretch)
        if not all(word.isidentifier() or word in (".", "::") for word in words):
            return SAME if words[-2:] == ["::", "value"] and words[0].isidentifier() else ANY
        variable = self.variables.at.get(stretch.start)
        if variable is None:
            return ANY if "." in words else self._outside(words[-1])
        if variable.is_opaque or (len(words) > 1 and variable.place is None):
            return ANY
        written = self._values.get(variable)
        if variable.place is None:
            return written or SAME
        given = SAME if self.function.is_kernel else self._argument(variable.place)
        given = given.joined(written) if written else given
        is_whole = len(words) == 1 and all(map(_WHOLE_TYPE.fullmatch, variable.specifiers))
        return given if is_whole else Value(given.spread)

    def _outside(self, name: str) -> Value:
        """A name that the function does not declare."""
        function = self.function
        if name in function.unread:
            return ANY if any(word.isidentifier() for word in function.unread[name]) else SAME
        if function.is_template_parameter(name):
            return SAME
        return function.source.tree.remember(_constant, name)


def _leaves(jump: Statement, target: Statement, statement: Statement) -> bool:
    path = jump.path()
    return statement in path and path.index(target) < path.index(statement)


def _constant(tree: SourceTree, name: str) -> Value:
    """A constant of the tree, or one of a library or of the command line if the tree never declares it."""
    values = []
    for source in tree.c_sources_with([name]):
        blocks = blocks_of(source)
        for use in source.words([name]):
            if source.macro_around(use.start()) or blocks.function_around(use.start()):
                continue
            leading = blocks.code[blocks.statement_start(use.start()) : use.start()]
            around = blocks.around(use.start())
            is_member = bool(around) and not around[0].is_scope
            if "(" in leading or "<" in leading or re.search(r"[=[][^,]*$", leading):
                continue
            fixed = r"\b(?:static\s+const|const\s+static|constexpr)\b" if is_member else r"const"
            if not re.search(fixed, leading) and not (around and re.search(r"\benum\b", around[0].head)):
                return ANY
            number = re.compile(r"\s*=\s*(\w+)\s*[;,}]").match(source.code, use.end())
            values.append(literal(number[1]) if number else SAME)
    if values:
        return values[0] if len(set(values)) == 1 else SAME
    if re.fullmatch(r"(?:C10_)?WARP_?SIZE", name):
        return literal(str(WARP))
    return SAME if _CONSTANT_NAME.fullmatch(name) and not re.search("LANE|THREAD_?I|TID", name) else ANY
