"""Plans the barriers that make the lanes of an exchange run in step again.

Each read of another lane's slot gets a barrier before and after it. A barrier must name exactly the lanes
that reach it, so a branch that parts the lanes takes a vote first, and the lanes meet again after it.
"""

from itertools import count

from cudamend.rules.cuda.insertions import Insertion, statement_after, wrapping
from cudamend.rules.cuda.masks import MASKS
from cudamend.tree.lanes.code import ASSIGNMENTS
from cudamend.tree.lanes.exchanges import Access, Exchange
from cudamend.tree.lanes.flow import Flow
from cudamend.tree.lanes.syntax import Statement
from cudamend.tree.lanes.values import Spread

_NO_PLACE = "a step stands where no barrier can"
_PARTED = "it is not known which lanes reach each step"


class UnportableError(Exception):
    """Its text says why."""


class Lockstep:
    """Raises `UnportableError`. `taken` holds the names in use in the function, and gains the new ones."""

    def __init__(self, flow: Flow, entry: Spread, exchange: Exchange, taken: set[str]) -> None:
        self._flow, self._function, self._code = flow, flow.function, flow.code
        self._exchange, self._taken = exchange, taken
        if "__host__" in self._code.words(self._function.head):
            raise UnportableError("the function is compiled for the host too")
        self.insertions: list[Insertion] = []
        self.splits_arithmetic = False
        """Whether more than a read is set apart, which can keep a compiler from fusing a multiplication."""
        self._voting: set[Statement] = set()
        self._reads = list(exchange.steps)
        statements = self._outermost(entry)
        self._reads += [read for read in exchange.later_reads if self._can_be_overtaken(read, statements)]
        self.spread = max(entry, flow.spread_of(statements[0]))
        """How far the lanes may have parted before the first barrier."""
        mask = self._declare_mask(statements[0]) if self.spread else MASKS[Spread.SAME]
        self._mend_run(statements, [mask], must_meet=True)

    def _statement_of(self, access: Access) -> Statement:
        statement = self._function.statement_at(access.stretch.start)
        if statement is None:
            raise UnportableError(_NO_PLACE)
        return statement

    def _outermost(self, entry: Spread) -> list[Statement]:
        """The statement in which the barriers begin, with those that follow it in its block."""
        flow, has_braces = self._flow, self._function.has_braces
        held = [*map(self._statement_of, self._reads), *self._exchange.loops]
        path = held[0].path()
        common = [around for around in path if all(around in other.path() for other in held)][-1]
        first = reached = path[path.index(common) + 1] if has_braces(common) else common
        while reached.parent and max(entry, flow.spread_of(reached)):
            if flow.parting(reached):
                if reached is not reached.parent.children[0] or not self._can_vote(reached.parent):
                    break
                first = reached.parent
            reached = reached.parent
        while first.parent and not has_braces(first.parent):
            first = first.parent
        if first.parent is None or (first.parent.parent and first.parent.parent.form == "switch"):
            raise UnportableError(_NO_PLACE)
        return first.parent.children[first.parent.children.index(first) :]

    def _can_vote(self, test: Statement) -> bool:
        """Whether this is an `if` from which all lanes come back."""
        function = self._function
        if not function.branches_of(test.stretch.start) <= function.branches_of(test.stretch.stop - 1):
            return False
        declares = any(self._code[at] == "=" for at in self._code.outermost(test.own))
        waits_for_block = "__syncthreads" in self._code.words(test.stretch)
        return test.form == "if" and not (declares or waits_for_block or self._flow.leaving(test))

    def _can_be_overtaken(self, read: Access, statements: list[Statement]) -> bool:
        """Whether all lanes of a step go on to read a result, which a later write may then replace."""
        statement = self._statement_of(read)
        path = statement.path()
        is_written_again = (
            not self._function.is_kernel
            or any(around.form == "loop" for around in path)
            or self._exchange.writes[-1].stretch.start > read.stretch.start
        )
        joint = [around for around in path if _within(around, self._exchange.steps)][-1]
        return (
            is_written_again
            and statement.form in ("simple", "return")
            and any(around in statements for around in path)
            and not any(around.form == "switch" for around in path[path.index(joint) :])
            and not self._flow.spread_of(statement, joint)
            and bool(self._setting_apart([read], statement, ""))
        )

    def _declare_mask(self, first: Statement) -> str:
        """It follows the token before `first`, since a `#pragma unroll` may stand between the two."""
        name, before = self._new_name("warp_lanes", []), first.stretch.start - 1
        self._taken.add(name)
        if not self._function.branches_of(before) <= self._function.branches_of(first.stretch.start):
            raise UnportableError(_NO_PLACE)
        declaration = f"const unsigned {name} = {MASKS[self.spread]};"
        self._add(statement_after(self._function, before, declaration, first.stretch.start))
        return name

    def _mend_run(self, statements: list[Statement], masks: list[str], *, must_meet: bool) -> None:
        """`masks` are those in scope, innermost last. Without `must_meet`, the lanes meet just after."""
        for statement, following in zip(statements, [*statements[1:], None], strict=True):
            if _within(statement, self._reads):
                self._mend(statement, masks)
            if self._flow.leaving(statement):
                if any(
                    read.stretch.start >= statement.stretch.start
                    for read in self._reads
                    if self._is_in(read, statements)
                ):
                    raise UnportableError(_PARTED)
                return
            if not _within(statement, self._exchange.writes) and self._voting.isdisjoint(statement.walk()):
                continue
            is_covered = self._meets_at(following, statement) if following else not must_meet
            if not is_covered and statement.form != "return":
                barrier = f"__syncwarp({masks[-1]});"
                self._add(
                    statement_after(
                        self._function, statement.stretch.stop - 1, barrier, statement.stretch.start
                    )
                )

    def _is_in(self, read: Access, statements: list[Statement]) -> bool:
        return statements[0].stretch.start <= read.stretch.start < statements[-1].stretch.stop

    def _meets_at(self, statement: Statement, previous: Statement) -> bool:
        """Whether `statement` begins with a barrier, or is skipped and leaves that to what follows it."""
        function, start = self._function, statement.stretch.start
        if function.branches_of(start) != function.branches_of(previous.stretch.start):
            return False
        if self._code[start] in ("__syncthreads", "__syncwarp"):
            return True
        if not _within(statement, self._reads):
            return False
        if statement.form == "if" and self._flow.parting(statement.children[0]):
            return True
        if not statement.children:
            return len(self._code.split(statement.own)) == 1
        writes = _within(statement, self._exchange.writes)
        is_plain = statement.form == "block" or len(statement.children) == 1
        return bool(writes) and is_plain and self._meets_at(statement.children[0], statement)

    def _mend(self, statement: Statement, masks: list[str]) -> None:
        own = [read for read in self._reads if read.stretch.start in statement.own]
        parts = [child for child in statement.children if _within(child, self._reads)]
        if self._function.has_braces(statement):
            is_repeated = statement.parent is not None and statement.parent.form == "loop"
            must_meet = is_repeated and not self._meets_at(statement, statement)
            self._mend_run(statement.children, masks, must_meet=must_meet)
        elif not statement.children:
            self._set_apart(own, statement, masks[-1])
        elif not own and statement.form != "switch" and not any(map(self._flow.parting, parts)):
            for child in parts:
                self._mend(child, masks)
        elif self._can_vote(statement) and parts in ([], statement.children[:1]):
            name = self._new_name("lanes", masks)
            opening = (
                f"const unsigned {name} = CUDAMEND_LANES({masks[-1]}, "
                if parts
                else f"CUDAMEND_LANES({masks[-1]}, "
            )
            self._add(wrapping(self._function, statement.own, opening, ")"))
            self._voting.add(statement)
            for child in parts:
                self._mend(child, [*masks, name])
        else:
            raise UnportableError(_PARTED)

    def _set_apart(self, reads: list[Access], statement: Statement, mask: str) -> None:
        for piece in self._code.split(statement.own):
            if inside := [read for read in reads if read.stretch.start in piece]:
                insertions = self._setting_apart(inside, statement, mask)
                self._add(insertions)
                self.splits_arithmetic |= insertions != self._around(inside[0].stretch, mask)

    def _setting_apart(self, reads: list[Access], statement: Statement, mask: str) -> list[Insertion]:
        """Around the read itself; around the whole value if there are several, or not all lanes read."""
        code, start = self._code, reads[0].stretch.start
        piece = next(piece for piece in code.split(statement.own) if start in piece)
        signs = [at for at in code.outermost(piece) if code[at] in ASSIGNMENTS and at < start]
        if signs and code[signs[0] - 2] in ("&", "&&"):
            return []
        stretches = (
            [reads[0].stretch] if len(reads) == 1 and code[reads[0].stretch.stop] not in ("(", "[") else []
        )
        if signs or statement.form == "return":
            stretches.append(range(signs[-1] + 1 if signs else piece.start, piece.stop))
        choices = [
            insertions
            for stretch in stretches
            if code[stretch.start] != "{"
            and not any(write.stretch.start in stretch for write in self._exchange.writes)
            and not self._flow.spread_in_expression(stretch.start, statement)
            and (insertions := self._around(stretch, mask))
        ]
        return min(choices, key=lambda insertions: insertions[0].expansion is not None, default=[])

    def _around(self, stretch: range, mask: str) -> list[Insertion]:
        return wrapping(self._function, stretch, f"CUDAMEND_IN_STEP({mask}, ", ")")

    def _add(self, insertions: list[Insertion]) -> None:
        if not insertions:
            raise UnportableError(_NO_PLACE)
        self.insertions += insertions

    def _new_name(self, stem: str, masks: list[str]) -> str:
        names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        return next(name for name in names if name not in self._taken and name not in masks)


def _within(statement: Statement, accesses: list[Access]) -> list[Access]:
    return [access for access in accesses if access.stretch.start in statement.stretch]
