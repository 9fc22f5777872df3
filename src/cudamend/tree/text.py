"""One file's text, its lines and its words."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property

from cudamend.tree.files import Kind
from cudamend.tree.lexer import blank_script
from cudamend.tree.preprocessor import Span
from cudamend.tree.word_index import words_in

_WORD = re.compile(r"\w+", re.ASCII)
# Up to this many names, searching for each is faster than listing the words of the file.
_FEW_NAMES = 24


class Text:
    """`text` holds one character per byte, so any encoding survives and offsets are byte offsets."""

    def __init__(self, path: str, kind: Kind, data: bytes) -> None:
        self.path = path
        self.kind = kind
        self.text = data.decode("latin-1")

    @cached_property
    def code(self) -> str:
        """`text` with spaces in place of whatever is not live code. Search this; edit `text`."""
        return blank_script(self.text, self.kind)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_number(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_span(self, offset: int) -> Span:
        """The line around `offset`, without its ending."""
        start = self._line_starts[self.line_number(offset) - 1]
        end = self.text.find("\n", start)
        end = len(self.text) if end < 0 else end
        return Span(start, end - self.text.endswith("\r", start, end))

    def offsets_of_lines(self, numbers: Collection[int]) -> list[int]:
        return [self._line_starts[number - 1] for number in numbers if 0 < number <= len(self._line_starts)]

    def newline(self, offset: int) -> str:
        """The line ending in use at `offset`; some files mix them."""
        end = self.text.find("\n", offset)
        end = self.text.rfind("\n") if end < 0 else end
        return "\r\n" if end > 0 and self.text[end - 1] == "\r" else "\n"

    def indent(self, offset: int) -> str:
        line = self.text[slice(*self.line_span(offset))]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def words(self, names: Collection[str]) -> Iterator[re.Match[str]]:
        """Every live occurrence of one of `names` as a whole word, in order."""
        if len(names) > _FEW_NAMES:
            names = self._words.intersection(names)
        yield from sorted((match for name in set(names) for match in self._find(name)), key=re.Match.start)

    def _find(self, name: str) -> Iterator[re.Match[str]]:
        code = self.code
        start = code.find(name)
        while start >= 0:
            match = _WORD.match(code, start)
            if match and match[0] == name and not (start and _WORD.match(code, start - 1)):
                yield match
            start = code.find(name, start + len(name))

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(b" ".join(words_in(self.code.encode("latin-1"))).decode().split())
