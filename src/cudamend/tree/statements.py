"""The statements of build files."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cudamend.tree.files import Kind
from cudamend.tree.index import Source

UNIX_SCRIPTS = (Kind.MAKE, Kind.CMAKE, Kind.SHELL)
SCRIPTS = (*UNIX_SCRIPTS, Kind.BATCH)
GAP = r"(?:[ \t]|[\\^]\r?\n)"
"""One space between the words of a statement, or one line continuation."""

_CMAKE_TOKEN = re.compile(r'(?P<name>\w+)[ \t]*\(|[()]|\\.|"(?:[^"\\]+|\\.)*+"', re.S)
_LINE = re.compile(r"\S(?:[^\\\r\n]+|\\(?:\r?\n)?)*+")
_BATCH_LINE = re.compile(r"\S(?:[^^\r\n]+|\^(?:\r?\n)?)*+")
_CMAKE_NOT_FLAGS = re.compile(
    r"(?:(?:else|end)?if|else|while|message|check_\w+)\s*\(|string\s*\(\s*(?!APPEND|PREPEND|CONCAT)"
    r"|list\s*\(\s*(?:REMOVE|FIND|FILTER)",
    re.I,
)
_SCRIPT_NOT_FLAGS = re.compile(
    r"(?:else\s+)?ifn?eq\b|@?(?:echo|printf)\b(?!.*>)|\$\((?:info|warning|error)\b|@?sed\b"
    r"|.*\$\((?:filter-out|subst|patsubst) +(?:-|sm_|compute_)"
)


class Statement(NamedTuple):
    """A CMake command, or a line with its continuations."""

    start: int
    end: int
    code: str

    @property
    def command(self) -> str:
        """The name of a CMake command, in lower case."""
        return self.code.partition("(")[0].strip().lower()


@lru_cache(8)
def statements(source: Source) -> list[Statement]:
    if source.kind is Kind.CMAKE:
        return list(cmake_commands(source.code))
    lines = (_BATCH_LINE if source.kind is Kind.BATCH else _LINE).finditer(source.code)
    return [Statement(line.start(), line.start() + len(code := line[0].rstrip()), code) for line in lines]


def statement_at(source: Source, offset: int) -> Statement | None:
    every = statements(source)
    before = bisect_right(every, offset, key=lambda one: one.start)
    return every[before - 1] if before and offset < every[before - 1].end else None


def sets_flags(source: Source, statement: Statement) -> bool:
    """False for a statement that tests, prints or filters flags: those never reach a compiler."""
    return not (_CMAKE_NOT_FLAGS if source.kind is Kind.CMAKE else _SCRIPT_NOT_FLAGS).match(statement.code)


def cmake_commands(code: str) -> Iterator[Statement]:
    depth = start = 0
    for token in _CMAKE_TOKEN.finditer(code):
        if token["name"] or token[0] == "(":
            start = start if depth else token.start()
            depth += 1
        elif token[0] == ")" and depth:
            depth -= 1
            if not depth:
                yield Statement(start, token.end(), code[start : token.end()])
