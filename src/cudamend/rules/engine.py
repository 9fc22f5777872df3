"""Runs the rules over a tree, and applies their fixes in memory until the tree settles."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from cudamend import catalogue
from cudamend.errors import CudamendError
from cudamend.rules import python_compat
from cudamend.rules.dormant import is_dormant
from cudamend.rules.extensions import is_made_from_cython
from cudamend.rules.headerless import is_read_as_text, without_headers
from cudamend.rules.headers import Headers
from cudamend.rules.rule import Edit, Hit, Rule, Safety, all_rules
from cudamend.tree.index import Source, SourceTree

_MAX_PASSES = 20
_MAX_SHOWN_LINE = 400
_UNSCANNED = "file-not-scanned"
# Source that trips one rule is reported, and does not cost the rest of the tree its port.
_RULE_FAULTS = (LookupError, ValueError, TypeError, AttributeError, RecursionError, re.error)


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    column: int
    code: str
    message: str
    fix: Safety | None
    source_line: str


@dataclass(frozen=True)
class Port:
    files: dict[str, bytes]
    """The new content of each file that changes."""
    fixed: list[Finding]
    remaining: list[Finding]


@dataclass(frozen=True)
class Selection:
    """Problem codes, or their first words (`cudnn`), to take and to leave out."""

    select: Collection[str] = ()
    ignore: Collection[str] = ()
    within: Callable[[str], bool] | None = None
    """Which files to look at; None is all."""

    def __post_init__(self) -> None:
        for prefix in (*self.select, *self.ignore):
            if not any(_named(code, [prefix]) for code in catalogue.codes()):
                raise CudamendError(f"no problem has the code {prefix!r}", "docs/problems lists the codes.")

    def takes(self, code: str) -> bool:
        return (not self.select or _named(code, self.select)) and not _named(code, self.ignore)


EVERYTHING = Selection()


def check(tree: SourceTree, selection: Selection = EVERYTHING) -> list[Finding]:
    return _ordered(
        [*(finding for finding, _ in _scan(tree, selection, Headers(tree))), *_skips(tree, selection)]
    )


def port(tree: SourceTree, selection: Selection = EVERYTHING, *, safe_only: bool = False) -> Port:
    """Lays every fix over `tree`. Fixes that overlap wait for the next pass."""
    fixed: list[Finding] = []
    _supply_python_module(tree)
    for _ in range(_MAX_PASSES):
        headers = Headers(tree)
        found = [_worked_out(finding, hit) for finding, hit in _scan(tree, selection, headers)]
        edits: dict[str, list[Edit]] = defaultdict(list)
        taken = [
            (finding, hit)
            for finding, hit in found
            if (finding.fix == "safe" or (finding.fix and not safe_only))
            and claim(edits[finding.path], hit.edits)
        ]
        files, include_edits = headers.provide((finding.path, hit) for finding, hit in taken)
        for path in edits.keys() | include_edits.keys():
            text = tree.source(path).text
            if (new := apply_edits(text, [*include_edits.get(path, ()), *edits[path]])) != text:
                files[path] = new.encode("latin-1")
        if not files:
            break
        fixed += (finding for finding, _ in taken)
        fixed += map(_replacement, headers.replaced)
        change(tree, files)
    else:
        unsettled = ", ".join(sorted({finding.code for finding, _ in taken}))
        raise CudamendError(f"the fixes for {unsettled} do not settle", "Leave them out with --ignore.")
    remaining = [*(finding for finding, _ in found), *_skips(tree, selection)]
    return Port(dict(tree.changes), _ordered(fixed), _ordered(remaining))


def change(tree: SourceTree, files: Mapping[str, bytes]) -> None:
    """Lays edited files over `tree`, with the generated Python module that they call."""
    tree.change(files)
    _supply_python_module(tree)


def _supply_python_module(tree: SourceTree) -> None:
    if supplied := python_compat.supply(tree):
        tree.change(supplied)


def _worked_out(finding: Finding, hit: Hit) -> tuple[Finding, Hit]:
    if not hit.rewrite:
        return finding, hit
    edits = hit.rewrite()
    return finding if edits else replace(finding, fix=None), replace(hit, edits=edits)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=_span):
        pieces += [text[position : edit.start], edit.text]
        position = max(position, edit.end)
    return "".join([*pieces, text[position:]])


def _scan(tree: SourceTree, selection: Selection, headers: Headers) -> Iterator[tuple[Finding, Hit]]:
    rules_by_path: dict[str, list[Rule]] = defaultdict(list)
    for rule in all_rules():
        if selection.takes(rule.code):
            paths = (
                tree.paths(*rule.kinds) if rule.words is None else tree.paths_with(rule.words, *rule.kinds)
            )
            for path in {*paths, *(one for one in tree.compiled_lines if tree.kinds.get(one) in rule.kinds)}:
                rules_by_path[path].append(rule)
    for path, rules in sorted(rules_by_path.items()):
        if selection.within and not selection.within(path):
            continue
        source = tree.source(path)
        for rule in () if is_made_from_cython(source) else rules:
            try:
                hits = [hit for hit in rule.find(source, tree.target) if not is_dormant(source, hit.offset)]
            except _RULE_FAULTS as fault:
                hit = Hit(0, f"not scanned for {rule.code}: the rule failed with {fault!r}")
                yield Finding(path, 1, 1, _UNSCANNED, hit.message, None, ""), hit
                continue
            for hit in map(without_headers, hits) if hits and is_read_as_text(source) else hits:
                asks = bool(hit.parts or hit.includes or hit.files)
                if hit.edits or not (asks and headers.satisfy(path, hit)):
                    has_fix = hit.edits or hit.rewrite or asks
                    yield (
                        finding_at(
                            source, hit.offset, rule.code, hit.message, hit.safety if has_fix else None
                        ),
                        hit,
                    )


def finding_at(source: Source, offset: int, code: str, message: str, fix: Safety | None) -> Finding:
    line = source.line_span(offset)
    shown = source.text[line.start : min(line.end, line.start + _MAX_SHOWN_LINE)]
    column = len(_readable(source.text[line.start : offset])) + 1
    return Finding(source.path, source.line_number(offset), column, code, message, fix, _readable(shown))


def _replacement(header: str) -> Finding:
    message = "written anew, without any edits that you made to it"
    return Finding(header, 1, 1, "generated-header-replaced", message, "review", "")


def _readable(text: str) -> str:
    return text.encode("latin-1").decode("utf-8-sig", errors="replace")


def _skips(tree: SourceTree, selection: Selection) -> list[Finding]:
    everywhere = tree.skipped.items() if selection.takes(_UNSCANNED) else ()
    skipped = [item for item in everywhere if not selection.within or selection.within(item[0])]
    return [Finding(path, 1, 1, _UNSCANNED, f"not scanned: {reason}", None, "") for path, reason in skipped]


def claim(claimed: list[Edit], edits: Collection[Edit]) -> bool:
    """Adds all of a hit's edits to the sorted `claimed`, or none. Hits may share an identical edit."""
    new = []
    for edit in edits:
        first = bisect_left(claimed, edit[:2], key=_span)
        near = claimed[max(0, first - 1) : bisect_right(claimed, (edit.end, edit.end), key=_span) + 1]
        if edit not in near:
            if any(edit.start < other.end and other.start < edit.end for other in near):
                return False
            new.append(edit)
    for edit in new:
        insort(claimed, edit, key=_span)
    return True


def _span(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end


def _ordered(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(set(findings), key=lambda one: (one.path, one.line, one.column, one.code, one.message))


def _named(code: str, prefixes: Collection[str]) -> bool:
    return any(code == prefix or code.startswith(prefix + "-") for prefix in prefixes)
