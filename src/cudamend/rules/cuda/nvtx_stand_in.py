"""Macros that stand in for NVTX, whose real header Thrust and CUB now include."""

from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes
from cudamend.tree.index import CSource

_CALLS = ("nvtxRangePushA", "nvtxRangePushEx", "nvtxRangePop", "nvtxRangeStartA", "nvtxRangeEnd", "nvtxMarkA")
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
