"""The statements of a function body."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from cudamend.tree.lanes.code import Code
from cudamend.tree.lanes.tokens import UnreadableError
from cudamend.tree.preprocessor import Branch

Form = Literal["block", "if", "loop", "switch", "unknown", "simple", "return", "break", "continue", "hidden"]
"""`unknown` is a statement under a macro that cannot be read, and `hidden` a macro that may jump."""

_JUMPS: dict[str, Form] = {"return": "return", "break": "break", "continue": "continue"}
_CONTROLS = frozenset({"if", "else", "for", "while", "do", "switch"})
_NEVER_JUMPS = re.compile(r"ASSERT|PRINT|UNUSED")
_NOTHING = range(0)


def looks_like_macro(name: str) -> bool:
    return name.isidentifier() and name.isupper() and len(name) > 2 and not name.startswith("CUDAMEND_")


class Statement:
    """`own` is its condition, or the whole of a simple statement. A `for` is a block without braces."""

    def __init__(self, form: Form, stretch: range, own: range, children: "list[Statement]") -> None:
        self.form, self.stretch, self.own, self.children = form, stretch, own, children
        self.parent: Statement | None = None
        for child in children:
            child.parent = self

    def walk(self) -> "Iterator[Statement]":
        yield self
        for child in self.children:
            yield from child.walk()

    def path(self) -> "list[Statement]":
        """From the function's body down to this statement."""
        return [*self.parent.path(), self] if self.parent else [self]


class Parser:
    def __init__(
        self, code: Code, unread: Mapping[str, set[str]], branches_of: Callable[[int], set[Branch]]
    ) -> None:
        """`branches_of` gives the unsettled `#if` branches around a token."""
        self._code, self._unread, self._branches_of = code, unread, branches_of

    def statement(self, start: int) -> Statement:
        code, word = self._code, self._code[start]
        if word in ("", "}", "else"):
            raise UnreadableError
        if word == "{":
            return self._block(start)
        if word == "case" or code[start + 1] == ":":
            colon = next(index for index in range(start, len(code.texts) + 1) if code[index] in (":", ""))
            return Statement("simple", range(start, colon + 1), _NOTHING, [])
        if word in _CONTROLS:
            return self._controlled(start)
        following = code.after(start + 1) if code[start + 1] == "(" else start + 1
        if word == "_Pragma" or ("UNROLL" in word and code[following] in _CONTROLS):
            return self.statement(following)
        if self._heads_a_statement(start, following):
            body = self._body(following)
            return Statement("unknown", range(start, body.stretch.stop), range(start, following), [body])
        return self._simple(start)

    def _block(self, opening: int) -> Statement:
        children, inside = [], self._code.inside(opening)
        position = inside.start
        while position < inside.stop:
            children.append(self.statement(position))
            position = children[-1].stretch.stop
        return Statement("block", range(opening, inside.stop + 1), _NOTHING, children)

    def _body(self, start: int) -> Statement:
        """An `#if` may offer several statements, of which the compiler sees one."""
        code, outer = self._code, self._branches_of(start - 1)
        if code[start] in ("", "case") or code[start + 1] == ":":
            raise UnreadableError
        choices = [self.statement(start)]
        while own := self._branches_of(choices[-1].stretch.start) - outer:
            stop = choices[-1].stretch.stop
            if len(choices) > 1 and all(branch.condition == "else" for branch in own):
                return Statement("block", range(start, stop), _NOTHING, choices)
            if code[stop] in ("", "}") or not self._branches_of(stop) - outer - own:
                raise UnreadableError
            choices.append(self.statement(stop))
        return choices[0]

    def _controlled(self, start: int) -> Statement:
        code, word = self._code, self._code[start]
        if word == "do":
            body = self._body(start + 1)
            condition = self._parenthesised(body.stretch.stop + 1)
            return Statement("loop", range(start, condition.stop + 2), condition, [body])
        head = self._parenthesised(start + 1 + (code[start + 1] == "constexpr"))
        bodies = [self._body(head.stop + 1)]
        if word == "if" and code[bodies[0].stretch.stop] == "else":
            bodies.append(self._body(bodies[0].stretch.stop + 1))
        stretch, clauses = range(start, bodies[-1].stretch.stop), code.split(head, ";")
        if word == "for" and len(clauses) == 3:
            first, step = (Statement("simple", clause, clause, []) for clause in clauses[::2])
            loop = Statement("loop", stretch, clauses[1], [*bodies, step])
            return Statement("block", stretch, _NOTHING, [first, loop])
        if word == "for" or len(clauses) > 1:
            return Statement("unknown", stretch, head, bodies)
        return Statement(
            "if" if word == "if" else "loop" if word == "while" else "switch", stretch, head, bodies
        )

    def _parenthesised(self, opening: int) -> range:
        if self._code[opening] != "(":
            raise UnreadableError
        return self._code.inside(opening)

    def _heads_a_statement(self, start: int, following: int) -> bool:
        word, next_word = self._code[start], self._code[following]
        if not word.isidentifier() or word in _JUMPS:
            return False
        if next_word in _CONTROLS or next_word in _JUMPS or next_word == "{":
            return True
        if word in self._unread:
            return next_word != ";" and not _CONTROLS.isdisjoint(self._unread[word])
        is_specifier = word.startswith("__") or word in ("alignas", "decltype", "typeof")
        begins_statement = next_word.isidentifier() or next_word in ("*", "(", "++", "--")
        return following > start + 1 and begins_statement and not is_specifier

    def _simple(self, start: int) -> Statement:
        code, end = self._code, start
        while code[end] != ";":
            if code[end] in ("", "}") or code[end] in _CONTROLS:
                raise UnreadableError
            end = code.after(end)
        word, stretch = code[start], range(start, end + 1)
        if word in _JUMPS:
            return Statement(_JUMPS[word], stretch, range(start + 1, end), [])
        if word in self._unread:
            may_jump = not self._unread[word].isdisjoint({*_JUMPS, "goto"})
        else:
            is_alone = end == (code.after(start + 1) if code[start + 1] == "(" else start + 1)
            may_jump = is_alone and looks_like_macro(word) and not _NEVER_JUMPS.search(word)
        return Statement("hidden" if may_jump else "simple", stretch, range(start, end), [])
