"""Finds where code reads a field of one of CUDA's structs, and not a namesake of its own."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cudamend.rules.rule import Edit, Safety
from cudamend.tree.declarations import declarations, expression_start
from cudamend.tree.index import CSource

_ACCESS = re.compile(r"\s*(\.|->)\s*$")
_WRITE = re.compile(r"\s*(?:[-+*/|&^]?=(?!=)|\+\+|--)")


@dataclass(frozen=True)
class Member:
    """`owner.field` or `owner->field`."""

    field: str
    start: int
    owner_end: int
    field_start: int
    end: int
    through_pointer: bool
    is_written: bool
    safety: Safety
    """`review` where no declaration shows the owner's type."""


def members(source: CSource, struct: str, fields: Collection[str]) -> Iterator[Member]:
    for use in source.words(fields):
        before = source.before(use.start())
        access = _ACCESS.search(before)
        if not access or source.call_at(use):
            continue
        owner_end = use.start() - len(access[0])
        start = expression_start(source.code, owner_end)
        names = re.findall(
            r"[A-Za-z_]\w*", re.sub(r"\[.*?\]|(?<=\w)\(.*?\)", "", source.code[start:owner_end])
        )
        if names and (safety := _certainty(source, struct, names[-1], owner_end, use[0])):
            written = _WRITE.match(source.code, use.end()) or re.search(
                r"[(,=]\s*&\s*$", source.before(start)
            )
            yield Member(use[0], start, owner_end, *use.span(), access[1] == "->", bool(written), safety)


def member_read(member: Member, macro: str, extra: str = "") -> tuple[Edit, Edit]:
    """Turns `owner.field` into `macro(owner<extra>)`."""
    opening = f"{macro}({'*' * member.through_pointer}"
    return Edit(member.start, member.start, opening), Edit(member.owner_end, member.end, f"{extra})")


def _certainty(source: CSource, struct: str, owner: str, offset: int, field: str) -> Safety | None:
    tree = source.tree
    declared = [kind for start, kind in declarations(source, owner) if start < offset][-1:]
    if declared and declared != ["auto"]:
        if declared[0] == struct or any(
            kind == struct
            for other in tree.c_sources_with([struct])
            for _, kind in _aliases(other, declared[0])
        ):
            return "safe"
        if tree.defines(declared[0]) or len(declared[0]) > 1:
            return None
    elif any(
        kind == struct
        for other in tree.c_sources_with([struct])
        for _, kind in ([] if declared else declarations(other, owner))
    ):
        return "safe"
    has_namesake = any(declarations(other, field) for other in tree.c_sources_with([field]))
    from_cuda = tree.paths_with([struct, "getCurrentDeviceProperties", "getDeviceProperties"])
    return "review" if from_cuda and not has_namesake else None


def _aliases(source: CSource, name: str) -> list[tuple[int, str]]:
    spelled = re.finditer(
        rf"\b(?:using\s+{name}\s*=|define\s+{name}\s)\s*(?:struct\s+|::)?(\w+)", source.code
    )
    return [*declarations(source, name), *((alias.start(), alias[1]) for alias in spelled)]
