"""The braces of a file: which namespace, function or statement holds a place."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

from cudamend.tree.index import CSource

_SCOPE = re.compile(r'(?:\bnamespace\b[\w\s:]*|\bextern\s*" *"\s*)$')
_RECORD = re.compile(r"\b(?:struct|class|union|enum)\b(?:[^()]|__\s*\(+\w*\)+)*$")


@dataclass(eq=False)
class Block:
    head: str
    """What leads up to the opening brace, such as `if (x)` or a function's signature."""
    head_start: int
    start: int
    end: int
    parent: "Block | None"

    @property
    def is_scope(self) -> bool:
        """A namespace or `extern "C"`: what it holds is still at file scope."""
        return bool(_SCOPE.search(self.head))

    @property
    def namespace(self) -> str | None:
        named = re.search(r"\bnamespace\s+([\w:]+)\s*$", self.head)
        return named[1] if named else None

    @property
    def is_function(self) -> bool:
        """True of statements such as `if (x)` too; a function is the outermost such block."""
        return ")" in self.head and not self.is_scope and not _RECORD.search(self.head)


class Blocks:
    def __init__(self, source: CSource) -> None:
        self.code = re.sub(r"(?m)^[ \t]*#.*", lambda line: " " * len(line[0]), source.code)
        """The source's code without its directives, whose braces need not pair up."""
        self.all: list[Block] = []
        self._boundaries = [0]
        current: Block | None = None
        depths = [0]
        for mark in re.finditer(r"[{}();]", self.code):
            if mark[0] in "()":
                depths[-1] = max(0, depths[-1] + (1 if mark[0] == "(" else -1))
                continue
            if mark[0] == "{":
                start = self.statement_start(mark.start())
                head = self.code[start : mark.start()].rstrip()
                current = Block(head, start, mark.start(), len(self.code), current)
                self.all.append(current)
                depths.append(0)
            elif mark[0] == "}" and current:
                current.end = mark.end()
                current = current.parent
                depths.pop()
            if not depths[-1]:
                self._boundaries.append(mark.end())
        self._starts = [block.start for block in self.all]

    def statement_start(self, offset: int) -> int:
        """The first code after the `;` or brace before `offset`. A leading `if (x)` is part of it."""
        start = self._boundaries[bisect_right(self._boundaries, offset) - 1]
        return offset - len(self.code[start:offset].lstrip())

    def around(self, offset: int) -> list[Block]:
        """The blocks that hold `offset`, innermost first."""
        index = bisect_right(self._starts, offset)
        block, found = self.all[index - 1] if index else None, []
        while block:
            if offset < block.end:
                found.append(block)
            block = block.parent
        return found

    def is_global(self, offset: int) -> bool:
        """Whether what is declared at `offset` is in no function, class or named namespace."""
        return all(block.is_scope and not block.namespace for block in self.around(offset))

    def function_around(self, offset: int) -> Block | None:
        return next((block for block in reversed(self.around(offset)) if block.is_function), None)

    def opening_after(self, offset: int) -> Block | None:
        """The body that follows a signature which ends at `offset`."""
        index = bisect_right(self._starts, offset - 1)
        block = self.all[index] if index < len(self.all) else None
        return block if block and block.head_start < offset else None


@lru_cache(maxsize=8)
def blocks_of(source: CSource) -> Blocks:
    return Blocks(source)
