"""Why a file does not parse: it is Python 2, it has `async` for a name, or neither."""

import io
import re
import tokenize
from contextlib import suppress
from functools import partial
from itertools import pairwise

from cudamend.tree.python_code import as_ascii, parse

# The parser's message names some of Python 2's forms. For the others, the line must hint at one.
_OLD_MESSAGES = (
    "Missing parentheses",
    "multiple exception types",
    "leading zeros",
    "unicodeescape",
    "parameters cannot be paren",
)
_OLD_LINE = re.compile(
    r"\b(?:print|exec)\b|\braise\b.*,|\blambda *\(|\bfor\b.*,|`|<>|[\da-f]L\b|\bur['\"]", re.I
)
# Spares most files the tokenizer.
_ASYNC = re.compile(r"async\s*[^\w\s]|async\s+(?:else|if|and|or)\b")
_BEFORE_KEYWORD = ("def", "for", "with")


def syntax_error(text: str) -> SyntaxError | None:
    """The first error that is not about `async`."""
    parsed = parse(text)
    if isinstance(parsed, SyntaxError) and async_names(text):
        parsed = parse(without_async(text))
    return parsed if isinstance(parsed, SyntaxError) else None


def is_python2_error(error: SyntaxError) -> bool:
    is_known = isinstance(error, TabError) or any(message in error.msg for message in _OLD_MESSAGES)
    return is_known or bool(_OLD_LINE.search(error.text or ""))


def without_async(text: str) -> str:
    for start, end in reversed(async_names(text)):
        text = f"{text[:start]}non_blocking{text[end:]}"
    return text


def tokens_of(text: str) -> list[tuple[tokenize.TokenInfo, int]]:
    """Each with the offset of its first line. They end where the text stops making sense."""
    lines = io.StringIO(as_ascii(text), newline="").readlines()
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line))
    tokens = []
    with suppress(tokenize.TokenError, SyntaxError, IndexError):
        # The tokenizer of Python 3.12 refuses mixed indentation, which is among what is to be ported.
        for token in tokenize.generate_tokens(
            partial(next, (line.lstrip(" \t") or line for line in lines), "")
        ):
            line = lines[token.start[0] - 1]
            tokens.append((token, starts[token.start[0] - 1] + len(line) - len(line.lstrip(" \t") or line)))
    return tokens


def async_names(text: str) -> list[tuple[int, int]]:
    tokens = tokens_of(text) if _ASYNC.search(text) else []
    return [
        (start + token.start[1], start + token.end[1])
        for (token, start), (following, _) in pairwise(tokens)
        if token.string == "async" and following.string not in _BEFORE_KEYWORD
    ]
