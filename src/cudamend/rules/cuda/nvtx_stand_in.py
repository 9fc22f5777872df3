"""Macros and early copies that stand in for NVTX, whose real headers Thrust and CUB now include."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes
from cudamend.tree.index import CSource, SourceTree

_CALLS = ("nvtxRangePushA", "nvtxRangePushEx", "nvtxRangePop", "nvtxRangeStartA", "nvtxRangeEnd", "nvtxMarkA")
_MACROS = ("NVTX3_FUNC_RANGE", "NVTX3_FUNC_RANGE_IN")
_SWITCH = "CCCL_DISABLE_NVTX"


@rule("cuda-nvtx-stand-in", Kind.C, words=[f"#{name}" for name in _CALLS])
def find_stand_ins(source: CSource, target: Target) -> Iterator[Hit]:
    first = next((one for one in source.definitions if one.name in _CALLS), None)
    if target.cuda < (12, 6) or not first or _SWITCH in source.code:
        return
    is_for_nvcc = source.is_header or source.path.endswith(".cu")
    if is_for_nvcc and any(tree_includes(source.tree, name, f"{name}/") for name in ("thrust", "cub")):
        start = first.line.start
        lines = (f"#ifndef {_SWITCH}", f"#define {_SWITCH}", "#endif")
        edit = Edit(start, start, "".join(line + source.newline(start) for line in lines))
        yield Hit(start, f"this {first.name} breaks the NVTX header that Thrust and CUB include", (edit,))


@rule("cuda-nvtx-stand-in", Kind.C, words=("nvtx3", *_MACROS))
def find_early_wrapper(source: CSource, target: Target) -> Iterator[Hit]:
    """Each name of the copy gets another, which holds whichever of the two headers comes first."""
    if target.cuda < (12, 6) or not source.tree.remember(_has_early_wrapper):
        return
    names = [
        word
        for word in source.words(("nvtx3", *_MACROS))
        if not source.code.startswith(("/", "."), word.end())
    ]
    edits = tuple(Edit(word.end(), word.end(), "_own" if word[0] == "nvtx3" else "_OWN") for word in names)
    if edits:
        yield Hit(names[0].start(), "the tree's nvtx3.hpp clashes with the one that CUB includes", edits)


def _has_early_wrapper(tree: SourceTree) -> bool:
    """The copies from before NVTX's own release of it have no versioned namespace."""
    return any(tree_includes(tree, name, f"{name}/") for name in ("thrust", "cub")) and any(
        re.search(r"\bnamespace\s+nvtx3(?:_own)?\s*\{", source.code)
        and "NVTX3_CPP_DEFINITIONS" not in source.text
        for source in tree.c_sources_with(["domain_thread_range"])
    )
