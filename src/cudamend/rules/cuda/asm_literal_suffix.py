"""A macro that touches a string of inline PTX, which C++11 reads as the literal's suffix."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_KEYWORDS = ("asm", "__asm__")


@rule("cuda-asm-literal-suffix", Kind.C, words=_KEYWORDS)
def find_touching_macros(source: CSource, target: Target) -> Iterator[Hit]:
    for keyword in source.words(_KEYWORDS):
        # A macro at the end of a file has no semicolon after it.
        semicolon = source.code.find(";", keyword.end())
        end = len(source.code) if semicolon < 0 else semicolon
        for literal in re.compile(r'"[^"]*"(\w*)').finditer(source.code, keyword.end(), end):
            if literal[1] and source.tree.macros_named(literal[1]):
                start = literal.start(1)
                message = f"since C++11 the macro {literal[1]} needs a space after the string"
                yield Hit(start, message, (Edit(start, start, " "),))
