"""Compiler flags and architecture lists that an extension's Python sets for itself."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from cudamend.facts.cxx import standard_of
from cudamend.facts.gpus import Arch
from cudamend.facts.torch import cxx_standard
from cudamend.rules.archs import FAMILIES, archs_in, complaint, lacking, refused
from cudamend.rules.extensions import EXTENSION_WORDS
from cudamend.rules.python_source import content, list_around, remove_items, strings
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.preprocessor import Span
from cudamend.versions import dotted

_STANDARD = r"(?<![\w-])(?:--?std[= ](?:c|gnu)|/std:c)\+\+(0x|11|1y|14|1z|17)\b"
_TAKES_NEXT = ("-Xcompiler", "--compiler-options")
_ARCH_OPTION = r"--?(?:gencode|generate-code|arch|gpu-architecture|code|gpu-code)"
_ARCH_VALUE = (
    r"""(?:arch=)?(?:sm|compute)_\d+[af]?(?:,(?:code=)?[\\"'\[]*(?:sm|compute)_\d+[af]?[\\"'\]]*)*"""
)
_VARIABLE = "TORCH_CUDA_ARCH_LIST"
_ASSIGNMENT = (
    rf"""environ(?:(?P<assigned>\[\s*(?P<key>["']{_VARIABLE}["'])\s*\]\s*=\s*)"""
    rf"""|\.setdefault\(\s*["']{_VARIABLE}["']\s*,\s*)["'](?P<list>[\w.+; ]+)["'](?=[ \t]*[\r\n;)]|\s*\Z)"""
)


@rule("torch-cxx-standard", Kind.PYTHON, words=EXTENSION_WORDS)
def find_pinned_standards(source: Source, target: Target) -> Iterator[Hit]:
    needed, literals = cxx_standard(target.torch), strings(source)
    supplies_standard = re.search(r"\bBuildExtension\b|\bload(?:_inline)?\s*\(", source.code)
    for previous, string in zip([None, *literals], literals, strict=False):
        text = content(source, string)
        for pin in re.finditer(_STANDARD, text):
            if standard_of(pin[1]) >= needed:
                continue
            stands_alone = pin[0] == text and not (previous and content(source, previous) in _TAKES_NEXT)
            if supplies_standard and stands_alone and list_around(source, string) is not None:
                edits = remove_items(source, [string])
            else:
                edits = (Edit(string.start + 1 + pin.start(1), string.start + 1 + pin.end(1), str(needed)),)
            message = (
                f"the extension asks for C++{pin[1]}, and PyTorch {dotted(target.torch)} needs C++{needed}"
            )
            yield Hit(string.start, message, edits)


@rule("torch-arch-list", Kind.PYTHON, words=EXTENSION_WORDS)
def find_arch_flags(source: Source, target: Target) -> Iterator[Hit]:
    lists: dict[int, list[Span]] = defaultdict(list)
    for string in strings(source):
        text = content(source, string)
        is_flag = re.fullmatch(rf"{_ARCH_OPTION}|(?:{_ARCH_OPTION}[= ])?{_ARCH_VALUE}", text)
        if is_flag and (opening := list_around(source, string)) is not None:
            lists[opening].append(string)
        elif re.search(r"(?:arch|architecture)[= ](?:sm|compute)_\d", text):
            yield from _retargeted(source, string, target)
    for items in lists.values():
        text = " ".join(content(source, item) for item in items)
        archs = archs_in(text)
        with_ptx = [
            arch for arch in archs if re.search(rf",code=\S*compute_{arch}\b|arch[= ]sm_{arch}\b", text)
        ]
        # One list of several may be a row of a table, which need not serve every GPU.
        if refused(archs, target) or (archs and len(lists) == 1 and _unserved(archs, with_ptx, target)):
            yield Hit(items[0].start, complaint(refused(archs, target), target), remove_items(source, items))


def _retargeted(source: Source, string: Span, target: Target) -> Iterator[Hit]:
    """A flag that is no item of a list cannot be dropped, so it names the target instead."""
    edits = tuple(
        Edit(string.start + 1 + name.start(1), string.start + 1 + name.end(1), str(min(target.archs)))
        for name in re.finditer(r"(?:sm|compute)_(\d{2,3})\b", content(source, string))
        if int(name[1]) not in target.accepted_archs
    )
    if edits:
        yield Hit(string.start, complaint(refused(archs_in(content(source, string)), target), target), edits)


@rule("torch-arch-list", Kind.PYTHON, words=[_VARIABLE])
def find_arch_variable(source: Source, target: Target) -> Iterator[Hit]:
    for match in re.finditer(_ASSIGNMENT, source.code):
        entries = {entry: _archs_of(entry) for entry in re.findall(r"[^; ]+", match["list"])}
        archs = [arch for named in entries.values() for arch in named]
        with_ptx = [
            max(named) for entry, named in entries.items() if named and not re.fullmatch(r"[\d.]+a?", entry)
        ]
        if not archs or not (refused(archs, target) or _unserved(archs, with_ptx, target)):
            continue
        kept = set(archs) - set(refused(archs, target))
        value = ";".join(arch.dotted for arch in sorted({*kept, *lacking(kept, target)})) + "+PTX"
        edits = [Edit(*match.span("list"), value)]
        if match["assigned"]:
            edits.append(Edit(*match.span("assigned"), f".setdefault({match['key']}, "))
            edits.append(Edit(match.end(), match.end(), ")"))
        yield Hit(match.start(), complaint(refused(archs, target), target), tuple(edits))


def _archs_of(entry: str) -> list[Arch]:
    """An entry is `8.6`, `8.6+PTX` or the name of a family, which brings PTX."""
    number = re.match(r"(\d+)\.(\d)(a?)", entry)
    if number:
        return [Arch(int(number[1] + number[2]), number[3])]
    return [Arch(member) for member in FAMILIES.get(entry.partition("+")[0], ())]


def _unserved(archs: Collection[Arch], with_ptx: Collection[Arch], target: Target) -> bool:
    """Whether a GPU of the target gets neither machine code nor PTX that its driver can compile."""
    return any(not any(arch <= gpu for arch in with_ptx) for gpu in lacking(archs, target))
