"""A list of tokens with its brackets paired. A `range` of indices names a stretch of it."""

import re
from collections.abc import Iterator

from cudamend.tree.lanes.tokens import Token, UnreadableError

ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
SHORT_CIRCUITS = frozenset({"?", "&&", "||"})
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_IN_TEMPLATE_ARGUMENTS = re.compile(r"[\w.]+|::|[,*&+/-]")
_AFTER_TEMPLATE_ARGUMENTS = re.compile(r"[A-Za-z_]\w*|::|[({*&]")


class Code:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.texts = [token.text for token in tokens]
        self.closing: dict[int, int] = {}
        """For each opening bracket, those of template arguments too, where it is closed."""
        opened: list[int] = []
        for index, text in enumerate(self.texts):
            if text in _CLOSERS:
                opened.append(index)
            elif text in _CLOSERS.values():
                if not opened or _CLOSERS[self.texts[opened[-1]]] != text:
                    raise UnreadableError
                self.closing[opened.pop()] = index
            elif text == "<" and self[index - 1].isidentifier() and (end := self._template_end(index)):
                self.closing[index] = end
        if opened:
            raise UnreadableError
        self.opening = {end: start for start, end in sorted(self.closing.items(), reverse=True)}

    def __getitem__(self, index: int) -> str:
        """The text of a token; empty beyond either end."""
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    def words(self, stretch: range) -> list[str]:
        return self.texts[stretch.start : stretch.stop]

    def after(self, index: int) -> int:
        """The index that follows a token, or the whole bracket that it opens."""
        return self.closing.get(index, index) + 1

    def inside(self, opening: int) -> range:
        return range(opening + 1, self.closing[opening])

    def outermost(self, stretch: range) -> Iterator[int]:
        """The tokens that no bracket of `stretch` holds. A bracket is given by its opening alone."""
        index = stretch.start
        while index < stretch.stop:
            yield index
            index = self.after(index)

    def split(self, stretch: range, separator: str = ",") -> list[range]:
        cuts = [index for index in self.outermost(stretch) if self[index] == separator]
        starts = [stretch.start, *(cut + 1 for cut in cuts)]
        return [range(start, stop) for start, stop in zip(starts, [*cuts, stretch.stop], strict=True)]

    def brackets_around(self, index: int, stretch: range) -> list[int]:
        """Their openings within `stretch`, outermost first."""
        return [start for start in range(stretch.start, index) if self.closing.get(start, start) >= index]

    def ends_operand(self, index: int) -> bool:
        """Whether an operator that follows this token is a binary one."""
        text = self[index]
        return index in self.opening or (bool(re.match(r"""[\w"']|\.\d""", text)) and text != "return")

    def is_member(self, index: int) -> bool:
        return self[index - 1] in (".", "->", "::")

    def call_after(self, name: int) -> int | None:
        """The opening parenthesis, if the name is called."""
        following = self.after(name + 1) if self[name + 1] == "<" and name + 1 in self.closing else name + 1
        return following if self[following] == "(" else None

    def callee(self, opening: int) -> str:
        """The token before a bracket and any template arguments."""
        has_arguments = self[opening - 1] in (">", ">>") and opening - 1 in self.opening
        return self[self.opening[opening - 1] - 1 if has_arguments else opening - 1]

    def _template_end(self, opening: int) -> int | None:
        depth = 0
        for index in range(opening, len(self.texts)):
            text = self.texts[index]
            if text in ("<", ">", ">>"):
                depth += 1 if text == "<" else -len(text)
            elif not _IN_TEMPLATE_ARGUMENTS.fullmatch(text):
                return None
            if depth <= 0:
                return index if depth == 0 and _AFTER_TEMPLATE_ARGUMENTS.fullmatch(self[index + 1]) else None
        return None
