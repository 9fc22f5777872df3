"""`-gencode`, `-arch` and `-code` flags that name architectures which the toolkit refuses."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cudamend.facts.gpus import Arch
from cudamend.rules.archs import CODE, archs_in, complaint, ends_early, lacking, refused, row_around
from cudamend.rules.buildfiles.installers import is_installer
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.script_edits import remove_statement, remove_words
from cudamend.target import Target
from cudamend.tree.conditions import blocks_around, flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.preprocessor import Span
from cudamend.tree.statements import GAP, SCRIPTS, Statement

_NAME = r"(?:sm|compute|lto)_\d{2,3}[af]?\b"
_NAMES = rf"""(?:\[{_NAME}(?:,{_NAME})*\]|(?P<fence>(?:\\*["'])*){_NAME}(?:,{_NAME})*(?P=fence))"""
_LINK = rf"""(?:=|;|"\s+"|{GAP}+|\s+)"""
_GENCODE = rf"""--?(?:gencode|generate-code){_LINK}(?P<inner>"?)arch={_NAME},code={_NAMES}(?P=inner)"""
_SINGLE = rf"--?(?:arch|gpu-architecture){_LINK}{_NAME}(?:{_LINK}--?(?:gpu-)?code{_LINK}{_NAMES})?"
_FLAG = rf"""(?<![\w-])(?P<outer>"?)(?:{_GENCODE}|{_SINGLE.replace("fence", "quote")})(?P=outer)"""
_ASSIGNED = re.compile(r"""(?:(?:set|list|string)\s*\(\s*(?:APPEND\s+)?|export\s+|set\s+"?)?(\w+)""", re.I)
_EMPTY_APPEND = re.compile(r"""\w+\s*\+=[\s\\]*|(?:list|string)\s*\(\s*APPEND\s+\w+[\s";]*\)""", re.I)


class _Flag(NamedTuple):
    span: Span
    text: str
    statement: Statement

    @property
    def archs(self) -> list[Arch]:
        return archs_in(self.text)

    @property
    def is_gencode(self) -> bool:
        return "arch=compute" in self.text and "gen" in self.text

    @property
    def has_ptx(self) -> bool:
        return "code" not in self.text or "compute_" in self.text.rpartition("code")[2]


@rule(CODE, *SCRIPTS, words=("gencode", "generate", "arch", "architecture"))
def find_arch_flags(source: Source, target: Target) -> Iterator[Hit]:
    flags = [_flag(source, *found) for found in flags_matching(source, _FLAG, target)]
    if flags and is_installer(source, target):
        return
    for group in _lists(source, flags):
        in_row = row_around(source, group[0].span.start) is not None
        dead = [flag for flag in group if refused(flag.archs, target)]
        kept = [flag for flag in group if flag not in dead]
        if in_row and not (dead and kept):
            continue
        archs = [arch for flag in group for arch in flag.archs]
        if dead or (ends_early(archs, target) and _is_only_list(flags, group)):
            is_extra = in_row or _adds_to_a_list(source, flags, group[0])
            edits = _rewrite(source, group, dead, [] if is_extra else _additions(source, group, kept, target))
            yield Hit((dead or group)[0].span.start, complaint(refused(archs, target), target), edits=edits)


def _flag(source: Source, match: re.Match[str], statement: Statement) -> _Flag:
    """Quotes belong to the flag where they make it an item of a list, and not a string of flags."""
    start, end = match.span()
    is_item = source.kind is Kind.CMAKE and " " not in match[0] and "CMAKE_CUDA_FLAGS" not in statement.code
    if match["outer"] and not (is_item or re.search(r'"\s+"', match[0])):
        start, end = start + 1, end - 1
    return _Flag(Span(start, end), source.code[start:end], statement)


def _adds_to_a_list(source: Source, flags: list[_Flag], first: _Flag) -> bool:
    """Whether the variable that `first` extends holds flags already, whichever branches are taken."""
    if not _extends(first.statement):
        return False
    around = set(blocks_around(source, first.span.start))
    return any(
        _variable(flag.statement) == _variable(first.statement)
        and set(blocks_around(source, flag.span.start)) <= around
        for flag in flags[: flags.index(first)]
    )


def _variable(statement: Statement) -> str | None:
    name = _ASSIGNED.match(statement.code)
    return name[1] if name else None


def _is_only_list(flags: list[_Flag], group: list[_Flag]) -> bool:
    return len(flags) == len(group) and not any(flag.has_ptx for flag in flags)


def _lists(source: Source, flags: list[_Flag]) -> Iterator[list[_Flag]]:
    """The flags of one statement, or of neighbours that extend one variable in one branch."""

    def owner(flag: _Flag) -> object:
        return _variable(flag.statement), blocks_around(source, flag.span.start)[:1]

    for _, neighbours in groupby(flags, owner):
        group: list[_Flag] = []
        for flag in neighbours:
            if group and flag.statement != group[-1].statement and not _extends(flag.statement):
                yield group
                group = []
            group.append(flag)
        yield group


def _extends(statement: Statement) -> bool:
    appends = rf"^\w+\s*\+=|\(\s*(?i:APPEND)\s|[$%][({{]?{_variable(statement)}\b"
    return bool(re.search(appends, statement.code))


def _additions(source: Source, group: list[_Flag], kept: list[_Flag], target: Target) -> list[str]:
    """New flags in the style of the old: machine code for the target, and PTX for later GPUs."""
    model = group[-1]
    missing = lacking([arch for flag in kept for arch in flag.archs], target)
    if not model.is_gencode:
        # `-arch` takes one value, and its PTX serves the newer targets.
        return [] if kept else [_retargeted(model.text, min(target.archs))]
    shape = re.sub(rf"arch={_NAME},code={_NAMES}", "\0", model.text)
    pairs = [f"arch=compute_{arch},code=sm_{arch}" for arch in missing]
    newest = max([*missing, *(arch for flag in kept for arch in flag.archs)])
    if not any(flag.has_ptx for flag in kept) or newest in missing:
        pairs.append(f"arch=compute_{newest},code=compute_{newest}")
    return [shape.replace("\0", pair) for pair in pairs]


def _retargeted(text: str, arch: Arch) -> str:
    renamed = re.sub(r"(sm|compute|lto)_\d+[af]?", rf"\1_{arch}", text)
    return re.sub(rf"({_NAME})(?:,\1)+", r"\1", renamed)


def _rewrite(source: Source, group: list[_Flag], dead: list[_Flag], added: list[str]) -> tuple[Edit, ...]:
    edits, last = [], group[-1]
    if added:
        kept_last = [] if last in dead else [source.text[slice(*last.span)]]
        edits.append(Edit(*last.span, _separator(source, group).join([*kept_last, *added])))
        dead = [flag for flag in dead if flag != last]
    for statement, flags in groupby(dead, lambda flag: flag.statement):
        spans = [flag.span for flag in flags]
        rest = re.sub(_FLAG, "", statement.code)
        is_whole = len(spans) == sum(flag.statement == statement for flag in group)
        if is_whole and _EMPTY_APPEND.fullmatch(rest):
            edits.append(remove_statement(source, statement))
        else:
            edits += remove_words(source, spans)
    return tuple(edits)


def _separator(source: Source, group: list[_Flag]) -> str:
    """What stands between the last two flags, so that a list of one flag a line stays one."""
    if len(group) > 1:
        between = source.text[group[-2].span.end : group[-1].span.start]
        if re.fullmatch(r"[\s;]+" if source.kind is Kind.CMAKE else f"{GAP}+", between):
            return between
    last = group[-1].text
    return ";" if ";" in last and not last.startswith('"') else " "


@rule(CODE, Kind.MSBUILD, words=("CodeGeneration",))
def find_code_generation(source: Source, target: Target) -> Iterator[Hit]:
    for element in re.finditer(r"<CodeGeneration\b[^>]*>([^<]+)", source.code):
        entries = [entry for entry in element[1].split(";") if entry.strip()]
        if gone := refused(archs_in(element[1]), target):
            kept = [entry for entry in entries if not refused(archs_in(entry), target)]
            added = [f"compute_{arch},sm_{arch}" for arch in lacking(archs_in(";".join(kept)), target)]
            edit = Edit(*element.span(1), ";".join(kept + added))
            yield Hit(element.start(1), complaint(gone, target), edits=(edit,))
