"""Headers that the toolkit no longer has."""

import re
from collections.abc import Iterator

from cudamend.rules.cuda.removed_library import NVTX_GONE
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import is_in_tree
from cudamend.tree.index import CSource
from cudamend.versions import Version

_CODE = "cuda-removed-header"
_GONE_IN_13 = (
    "cuda_texture_types.h",
    "cuda_surface_types.h",
    "texture_fetch_functions.h",
    "surface_functions.h",
)
# These went at various times; 12 is the oldest toolkit that was checked for them.
_GONE_BY_12 = (
    *("sm_11_atomic_functions.h", "sm_12_atomic_functions.h", "sm_13_double_functions.h"),
    *("device_functions_decls.h", "device_functions.hpp", "math_functions.hpp"),
    *("math_functions_dbl_ptx1.h", "math_functions_dbl_ptx3.h"),
    *("texture_fetch_functions.hpp", "surface_functions.hpp"),
)
_NVTX = ("nvToolsExt.h", "nvToolsExtCuda.h", "nvToolsExtCudaRt.h", "nvToolsExtSync.h", "nvToolsExtOpenCL.h")

SUCCESSORS: dict[str, tuple[Version, str]] = {
    **dict.fromkeys(_GONE_IN_13, ((13,), "cuda_runtime.h")),
    **dict.fromkeys(_GONE_BY_12, ((12,), "cuda_runtime.h")),
    **{name: (NVTX_GONE, f"nvtx3/{name}") for name in _NVTX},
}


@rule(_CODE, Kind.C, words={name.partition(".")[0] for name in SUCCESSORS})
def find_removed_headers(source: CSource, target: Target) -> Iterator[Hit]:
    # Trees have namesakes in folders of their own; this spares those files the preprocessing.
    if not any(name in SUCCESSORS for name in re.findall(r'include\s*[<"]([^>"]*)', source.text)):
        return
    for include in source.includes:
        if include.name not in SUCCESSORS:
            continue
        gone, successor = SUCCESSORS[include.name]
        if target.cuda >= gone and not is_in_tree(source, include.name):
            start = source.text.index(include.name, include.line.start)
            message = f"this toolkit has no {include.name}; {successor} takes its place"
            yield Hit(start, message, (Edit(start, start + len(include.name), successor),))
