"""The conditional blocks of build files, and which of them the target can reach."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.statements import Statement, sets_flags, statement_at, statements
from cudamend.versions import Version, find_version, padded

_KEYWORDS = {
    Kind.CMAKE: re.compile(r"(?:(?P<open>if)|(?P<next>else(?:if)?)|(?P<close>endif))\s*\(", re.I),
    Kind.MAKE: re.compile(r"(?:(?P<open>ifn?(?:eq|def))|(?P<next>else)|(?P<close>endif))\b"),
    Kind.SHELL: re.compile(r"(?:(?P<open>if)\b(?!.*\bfi\b)|(?P<next>else|elif)\b|(?P<close>fi)\b)", re.S),
}
_VERSION_NAME = r"\w*(?:cuda|nvcc)\w*?(?:ver|major)\w*"
_COMPARISON = re.compile(
    rf"""(?P<negated>not\s+\(?\s*)?["$({{]*(?P<name>{_VERSION_NAME})[")}}]*\s+(?:version_|-)?"""
    r"""(?P<relation>less_equal|greater_equal|less|greater|equal|lt|le|gt|ge|eq)\s+"?(?P<number>[\d.]+)""",
    re.I,
)
_RELATIONS: dict[str, Callable[[Version, Version], bool]] = {
    **dict.fromkeys(("less", "lt"), operator.lt),
    **dict.fromkeys(("less_equal", "le"), operator.le),
    **dict.fromkeys(("greater", "gt"), operator.gt),
    **dict.fromkeys(("greater_equal", "ge"), operator.ge),
    **dict.fromkeys(("equal", "eq"), operator.eq),
}


class Block(NamedTuple):
    """One branch of a conditional."""

    header: Statement
    earlier: tuple[Statement, ...]
    """The headers of the branches before it."""
    closer: Statement
    """The next branch's header, or the end of the conditional."""


@lru_cache(8)
def blocks(source: Source) -> list[Block]:
    keywords = _KEYWORDS.get(source.kind)
    found: list[Block] = []
    chains: list[list[Statement]] = []
    for statement in statements(source):
        if not (keywords and (keyword := keywords.match(statement.code))):
            continue
        if keyword["open"]:
            chains.append([statement])
        elif chains:
            *earlier, header = chain = chains.pop()
            found.append(Block(header, tuple(earlier), statement))
            if keyword["next"]:
                chains.append([*chain, statement])
    return found


def blocks_around(source: Source, offset: int) -> list[Block]:
    """Innermost first."""
    return [block for block in blocks(source) if block.header.end <= offset < block.closer.start]


def reaches(source: Source, offset: int, target: Target) -> bool:
    """False under a test of the CUDA version that fails, or that cannot be read.

    A tree that asks for the version is trusted where its test is not understood.
    """
    return all(
        _holds(block.header, target) in (True, None)
        and all(_holds(header, target) in (False, None) for header in block.earlier)
        for block in blocks_around(source, offset)
    )


def flags_matching(source: Source, pattern: str, target: Target) -> Iterator[tuple[re.Match[str], Statement]]:
    """Matches of `pattern` that can reach a tool when building for `target`."""
    for match in re.finditer(pattern, source.code):
        statement = statement_at(source, match.start())
        if statement and sets_flags(source, statement) and reaches(source, match.start(), target):
            yield match, statement


def _holds(header: Statement, target: Target) -> bool | str | None:
    """None for a condition that the CUDA version does not settle; its text for an unreadable one."""
    code = header.code
    if not re.search(_VERSION_NAME, code, re.I) or re.match(r"else\s*\(|ifn?def", code, re.I):
        return None
    outcomes = [_compare(match, target.cuda) for match in _COMPARISON.finditer(code)]
    if not outcomes or "ifneq" in code:
        return code
    joins = re.findall(r"\b(?:OR|AND)\b|\|\||&&", code)
    is_either = bool({"OR", "||"}.intersection(joins))
    if len(joins) >= len(outcomes) and is_either not in outcomes:
        return None
    return any(outcomes) if is_either else all(outcomes)


def _compare(comparison: re.Match[str], cuda: Version) -> bool:
    major, minor, _ = padded(cuda)
    number = find_version(comparison["number"]) or (0,)
    actual: Version = (major,) if "major" in comparison["name"].lower() else (major, minor)
    if number[0] >= 60:
        actual = (major * (1000 if number[0] >= 1000 else 10) + minor * (10 if number[0] >= 1000 else 1),)
    holds = _RELATIONS[comparison["relation"].lower()](padded(actual), padded(number))
    return holds != bool(comparison["negated"])
