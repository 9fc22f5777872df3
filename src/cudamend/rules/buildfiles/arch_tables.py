"""Tables that turn GPU family names into flags, and whose default names a family that is gone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cudamend.facts.gpus import Arch
from cudamend.rules.archs import CODE, FAMILIES, ROW_NAME, archs_in, complaint, ends_early, lacking, refused
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.conditions import Block, blocks, flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree

_NAMES = (*FAMILIES, *map(str.lower, FAMILIES), *map(str.upper, FAMILIES))
_WORDS = (*_NAMES, *(f"sm_{number}" for numbers in FAMILIES.values() for number in numbers))
_VALUE = rf"(?P<value>{ROW_NAME.pattern}(?:[ \t;,]+{ROW_NAME.pattern})*)"
_SELECTION = {
    Kind.MAKE: rf"\b(?P<variable>\w+)[ \t]*[:?]?=[ \t]*{_VALUE}",
    Kind.CMAKE: rf'\b(?i:set)\s*\(\s*(?P<variable>\w+)\s+"?{_VALUE}',
}


class _Row(NamedTuple):
    source: Source
    block: Block
    name: str
    archs: list[Arch]


@rule(CODE, Kind.MAKE, Kind.CMAKE, words=_WORDS)
def find_dead_selections(source: Source, target: Target) -> Iterator[Hit]:
    for selection, _ in flags_matching(source, _SELECTION[source.kind], target):
        rows = source.tree.remember(_table, source.kind, selection["variable"])
        names = ROW_NAME.findall(selection["value"])
        dead = [row for row in rows if row.name in names and _is_dead(row, target)]
        if dead:
            kept = [name for name in names if all(row.name != name for row in dead)]
            for gpu in lacking([arch for row in rows if row.name in kept for arch in row.archs], target):
                kept.append(_name_for(gpu, rows, target))
            separator = re.search("[ \t;,]+|$", selection["value"])
            value = ((separator and separator[0]) or " ").join(dict.fromkeys(kept))
            message = complaint(refused([arch for row in dead for arch in row.archs], target), target)
            yield Hit(selection.start("value"), message, edits=(Edit(*selection.span("value"), value),))


@rule(CODE, Kind.MAKE, Kind.CMAKE, words=_WORDS)
def find_short_tables(source: Source, target: Target) -> Iterator[Hit]:
    variables = {word for block in _named_blocks(source) for word in re.findall(r"\w+", block.header.code)}
    for variable in sorted(variables):
        rows = source.tree.remember(_table, source.kind, variable) if _is_selector(source, variable) else []
        models = [row for row in rows if row.source.path == source.path and "gencode" in _body(row)]
        missing = lacking([arch for row in rows if not _is_dead(row, target) for arch in row.archs], target)
        if models and missing and _needs_rows(source, variable, rows, target):
            named = {_name_for(gpu, rows, target): gpu for gpu in missing}
            edits = tuple(_new_row(models[-1], name, gpu) for name, gpu in named.items())
            message = f"the table of values for {variable} has no row for sm_{missing[-1]}"
            yield Hit(models[-1].block.header.start, message, edits=edits)


def _needs_rows(source: Source, variable: str, rows: list[_Row], target: Target) -> bool:
    selectors = map(source.tree.source, source.tree.paths_with([variable], source.kind))
    has_dead_default = any(any(find_dead_selections(one, target)) for one in selectors)
    return has_dead_default or ends_early([arch for row in rows for arch in row.archs], target)


def _named_blocks(source: Source) -> list[Block]:
    return [block for block in blocks(source) if len(ROW_NAME.findall(block.header.code)) == 1]


def _is_selector(source: Source, word: str) -> bool:
    pattern = rf"\$[({{]{word}[)}}]|\b{word}\s+(?:MATCHES|STREQUAL)|IN_LIST\s+{word}\b"
    return any(re.search(pattern, block.header.code) for block in _named_blocks(source))


def _table(tree: SourceTree, kind: Kind, variable: str) -> list[_Row]:
    rows = []
    for source in map(tree.source, tree.paths_with([variable], kind)):
        for block in _named_blocks(source):
            archs = archs_in(source.code[block.header.end : block.closer.start])
            if archs and re.search(rf"\b{variable}\b", block.header.code):
                rows.append(_Row(source, block, ROW_NAME.findall(block.header.code)[0], archs))
    return rows


def _is_dead(row: _Row, target: Target) -> bool:
    return all(arch.number not in target.accepted_archs for arch in row.archs)


def _name_for(gpu: Arch, rows: list[_Row], target: Target) -> str:
    """The name of the row that serves `gpu`, or the name that a new row for it gets."""
    for row in rows:
        if not _is_dead(row, target) and any(arch.runs_on(gpu) for arch in row.archs):
            return row.name
    model = rows[-1].name
    family = next((name for name, numbers in FAMILIES.items() if gpu.number == numbers[-1]), None)
    if family and not model.startswith("sm"):
        family = family.lower() if model.islower() else family.upper() if model.isupper() else family
        if all(row.name != family for row in rows):
            return family
    return f"sm_{gpu}"


def _body(row: _Row) -> str:
    return row.source.code[row.block.header.end : row.block.closer.start]


def _new_row(model: _Row, name: str, gpu: Arch) -> Edit:
    """A copy of the last row with the name and the numbers changed."""
    source, (header, earlier, closer) = model.source, model.block
    newline = source.newline(header.start)
    lines = source.text[header.end : source.line_span(closer.start).start].split("\n")[1:-1]
    numbers = "|".join(str(arch.number) for arch in model.archs)
    renumbered = (
        re.sub(
            rf"(?<![\d.])(?:{numbers})(0?)[af]?\b", lambda old: f"{gpu.number}0" if old[1] else str(gpu), line
        )
        for line in lines
    )
    body = "".join(f"{line}\n" for line in _without_repeats(list(renumbered)))
    opening = source.indent(header.start) + header.code.replace(model.name, name) + newline
    if earlier or not closer.code.lower().startswith("endif"):
        keyword = "" if earlier else "else" if source.kind is Kind.CMAKE else "else "
        start = source.line_span(closer.start).start
        return Edit(start, start, source.indent(header.start) + keyword + opening.lstrip() + body)
    end = source.line_span(closer.end).end
    closing = source.indent(header.start) + ("endif()" if source.kind is Kind.CMAKE else "endif")
    return Edit(end, end, newline * 2 + opening + body + closing)


def _without_repeats(lines: list[str]) -> list[str]:
    """Keeps the last of the flags that became equal, so that a continued list still ends."""
    flags = [line.strip(" \t\r\\") for line in lines]
    return [
        line for at, line in enumerate(lines) if "gencode" not in line or flags[at] not in flags[at + 1 :]
    ]
