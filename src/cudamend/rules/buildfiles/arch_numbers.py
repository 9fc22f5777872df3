"""Architectures listed as numbers: `SMS ?= 30 35`, `CUDA_ARCHITECTURES "52;61"`, `3.5 5.0+PTX`."""

import re
from collections.abc import Iterator

from cudamend.facts.gpus import KNOWN_ARCHS, Arch
from cudamend.rules.archs import CODE, complaint, ends_early, lacking, refused, row_around
from cudamend.rules.buildfiles.installers import is_installer
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.script_edits import remove_statement
from cudamend.target import Target
from cudamend.tree.conditions import flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.statements import GAP, SCRIPTS, Statement, statements

_NUMBER = r"\d{1,2}\.?\d"
_ENTRY = rf"((?:sm_|compute_)?)({_NUMBER})([af]?)(\({_NUMBER}\))?(\+PTX|-real|-virtual|)(?![\w.])"
_ASSIGNMENT = r"""(?:(?::STRING)?[ \t]*[:?+]?=[ \t]*(?:\$\{\w+:-)?|[ \t]+in[ \t]+|,[ \t]*)["']?"""
_CMAKE_ASSIGNMENT = r"""\s+(?:IN\s+ITEMS\s+)?"?(?:\$\{(?P=name)\}[\s;"]+)?"""
_ARCH_NAME = re.compile(
    r"(?!.*(?:min|max|version|bits|host|cpu))"
    r"(?:.*(?:cuda|gpu|nvcc|nv_|sm_|ptx).*(?:arch|_cc|_sms?$|compute|target)|.*arch.*_(?:bin|ptx)$"
    r"|.*compute_?cap|(?:.*_)?sms$)",
    re.I,
)
_LIST_NAME = re.compile(r"s$|list|bin|archs|architectures", re.I)


@rule(CODE, *SCRIPTS, words=None)
def find_arch_numbers(source: Source, target: Target) -> Iterator[Hit]:
    lowered = source.code.lower()
    if not any(hint in lowered for hint in ("sm_", "sms", "compute", "arch", "target", "_cc", "_sm")):
        return
    if is_installer(source, target):
        return
    cmake = source.kind is Kind.CMAKE
    separator = r'(?:[\s;,]|"\s+")' if cmake else rf"(?:{GAP}|[;,])"
    pattern = (
        rf"\b(?P<name>[A-Za-z_]\w*+){_CMAKE_ASSIGNMENT if cmake else _ASSIGNMENT}"
        rf"(?P<list>{_ENTRY}(?:{separator}+{_ENTRY})*)"
    )
    for match, statement in flags_matching(source, pattern, target):
        entries = list(re.finditer(_ENTRY, match["list"]))
        archs = [_arch(entry) for entry in entries]
        if all(arch.number in KNOWN_ARCHS for arch in archs) and _names_archs(source, match, entries[0]):
            yield from _port(source, statement, match, entries, target)


def _arch(entry: re.Match[str]) -> Arch:
    return Arch(int(entry[2].replace(".", "")), entry[3])


def _names_archs(source: Source, match: re.Match[str], first: re.Match[str]) -> bool:
    name, before = match["name"], source.code[max(0, match.start() - 40) : match.start()]
    # Compiler flags have their own rule; `-DNAME=` is a setting.
    is_flag = before.endswith("-") and not name.startswith("D")
    if is_flag or name in ("arch", "code") or re.fullmatch(_ENTRY, name):
        return False
    if re.search(r"(?i)select_nvcc_arch_flags\s*\(\s*\Z", before):
        return True
    if source.code[match.end("name")] == "," and not re.search(r"foreach\s+\Z", before):
        return False
    return bool(first[1] or _ARCH_NAME.match(name) or _spliced(source, name) or _looped(source, name))


def _spliced(source: Source, name: str) -> bool:
    return bool(re.search(rf"(?:sm|compute)_[$%]+[({{]?{name}\b", source.code))


def _looped(source: Source, name: str) -> bool:
    loops = re.findall(
        rf"\bfor(?:each)?[\s(]+(\w+)[\s,]+(?:in\s+|IN\s+LISTS\s+)?[$({{]*{name}\b", source.code
    )
    return any(_spliced(source, variable) for variable in loops)


def _port(
    source: Source, statement: Statement, match: re.Match[str], entries: list[re.Match[str]], target: Target
) -> Iterator[Hit]:
    name, archs = match["name"], [_arch(entry) for entry in entries]
    gone = refused(archs, target)
    kept = [entry for entry in entries if _arch(entry) not in gone]
    in_row = row_around(source, match.start()) is not None
    is_list = len(entries) > 1 or bool(_LIST_NAME.search(name)) or _looped(source, name)
    short = len(entries) > 1 and not in_row and "PTX" not in match["list"] and ends_early(archs, target)
    if not (gone or short) or (in_row and not kept):
        return
    missing = [] if in_row else lacking([_arch(entry) for entry in kept], target)
    words = [entry[0] for entry in kept] + [_spell(arch, entries[-1]) for arch in missing]
    if not kept and _appends_to_a_list(source, statement, name):
        edit = remove_statement(source, statement)
    else:
        between = match["list"][entries[0].end() : entries[1].start()] if len(entries) > 1 else None
        separator = between or (";" if source.kind is Kind.CMAKE or "ARCHITECTURES" in name else " ")
        quoted = source.code[match.start("list") - 1] in "\"'"
        fits = is_list and (between or quoted or source.kind in (Kind.MAKE, Kind.CMAKE))
        edit = Edit(*match.span("list"), separator.join(words if fits else words[:1]))
    yield Hit(match.start("list"), complaint(gone, target), edits=(edit,))


def _appends_to_a_list(source: Source, statement: Statement, name: str) -> bool:
    """Whether `statement` only adds to a list that an earlier statement of the file started."""
    appends = re.match(rf"{name}\s*\+=[^$]*$|(?i:list)\s*\(\s*APPEND\s+{name}\s[^$]*$", statement.code)
    starts = re.compile(rf"""(?:{name}\s*[:?]?=|(?i:set)\s*\(\s*{name}\s)[\s"]*{_ENTRY}""")
    return bool(appends) and any(starts.match(one.code) for one in statements(source) if one < statement)


def _spell(arch: Arch, model: re.Match[str]) -> str:
    return f"{model[1]}{arch.dotted if '.' in model[2] else arch}{'+PTX' if model[5] == '+PTX' else ''}"


@rule(CODE, Kind.CMAKE, words=("REPLACE",))
def find_substring_removal(source: Source, target: Target) -> Iterator[Hit]:
    """Scripts drop Fermi by deleting the text `20`, which turns 120 into 1."""
    removal = r'(?i:string)\s*\(\s*REPLACE\s+"(\d\d)"\s+""\s+(\w*(?i:arch)\w*)\s+"?\$\{\2\}"?\s*\)'
    for match in re.finditer(removal, source.code):
        if spoiled := [arch for arch in target.archs if arch.number >= 100 and match[1] in str(arch)]:
            edit = Edit(*match.span(), f"list(REMOVE_ITEM {match[2]} {match[1]})")
            message = f"deleting the text {match[1]} also spoils architecture {spoiled[0]}"
            yield Hit(match.start(), message, edits=(edit,), safety="review")
