"""Code that needs all of `cv::Mat` while the tree's settings keep OpenCV switched off."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.conditions import blocks_around
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource, Source, SourceTree

_SWITCHES = ("USE_OPENCV", "WITH_OPENCV", "ENABLE_OPENCV", "OPENCV")
_SWITCH = rf"\b(?P<name>{'|'.join(_SWITCHES)})"
_OFF = {
    Kind.MAKE: rf"{_SWITCH}[ \t]*[:?]?=[ \t]*(?P<value>0)\b",
    Kind.CMAKE: rf'(?i:option)\s*\(\s*{_SWITCH}\s+"[^"]*"\s+(?P<value>OFF)\b',
}
# A variable or a member: a reference, a pointer or a declared function can do with `class Mat;`.
_NEEDS_DEFINITION = re.compile(r"\bcv::Mat\s+\w+\s*(?:[;=]|\([^)]*\)\s*\{)|\bcv::[a-z]\w+\s*\(")


@rule("opencv-mat-incomplete", Kind.MAKE, Kind.CMAKE, words=_SWITCHES)
def find_switch_left_off(source: Source, target: Target) -> Iterator[Hit]:
    for switch in re.finditer(_OFF[source.kind], source.code):
        if not blocks_around(source, switch.start()) and (
            user := source.tree.remember(_unguarded, switch["name"])
        ):
            edit = Edit(*switch.span("value"), "1" if source.kind is Kind.MAKE else "ON")
            message = f"{switch['name']} is off, and {user} uses OpenCV regardless"
            yield Hit(switch.start(), message, edits=(edit,), safety="review")


def _unguarded(tree: SourceTree, switch: str) -> str | None:
    """A place that uses OpenCV outside `#ifdef SWITCH`, in a tree that only declares `cv::Mat`."""
    if not any(re.search(r"\bclass\s+Mat\s*;", source.code) for source in tree.c_sources_with(["Mat"])):
        return None
    for source in tree.c_sources_with(["cv"]):
        includes = [one.line.start for one in source.includes if one.name.startswith("opencv")]
        if all(_is_guarded(source, start, switch) for start in includes):
            for use in _NEEDS_DEFINITION.finditer(source.code):
                if not _is_guarded(source, use.start(), switch):
                    return f"{source.path}:{source.line_number(use.start())}"
    return None


def _is_guarded(source: CSource, offset: int, switch: str) -> bool:
    return any(switch in branch.opening for branch in source.branches_around(offset))
