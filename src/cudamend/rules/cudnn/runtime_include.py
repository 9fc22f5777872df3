"""Host C++ that got the overloads of cuda_runtime.h through cudnn.h, which stopped in cuDNN 9."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.c_text import Call
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import first_include, headers_seen
from cudamend.tree.index import CSource, SourceTree

_ALLOCATORS = ("cudaMalloc", "cudaMallocHost", "cudaMallocManaged", "cudaMallocPitch", "cudaHostAlloc")
# The counts of arguments that only an overload takes.
_OVERLOADED_ARITY = {"cudaEventCreate": 2, "cudaMallocHost": 3}
_NAMES = (*_ALLOCATORS, "cudaEventCreate")
_CUDNN = "cudnn.h"
_BRINGS_RUNTIME = re.compile(
    r"(?:^|/)(?:cuda_runtime|cublas|curand\w*|nccl|cudamend_cudnn)\.h$|^(?:ATen|c10)/cuda/"
)


@rule("cudnn-runtime-include", Kind.C, words=["cudnn"])
def find_overloads(source: CSource, target: Target) -> Iterator[Hit]:
    """The runtime goes back to where it came from, so one line serves all files that reach it."""
    needs = source.tree.remember(_needs) if target.cudnn >= (9,) else {}
    for (path, offset), call in needs.items():
        if path == source.path:
            message = f"{call} needs cuda_runtime.h, which cudnn.h does not include since cuDNN 9"
            yield Hit(source.text.index(_CUDNN, offset), message, includes=("<cuda_runtime.h>",))


def _needs(tree: SourceTree) -> dict[tuple[str, int], str]:
    """For each `#include` of cudnn.h that used to bring the overloads to a file, the first call of one."""
    needs: dict[tuple[str, int], str] = {}
    for source in tree.c_sources_with(_NAMES):
        # nvcc includes the runtime by itself, and a header's includer may have done so.
        if source.path.endswith((".c", ".cu", ".cuh")) or (
            source.is_header and tree.remember(_has_cuda_files)
        ):
            continue
        calls = list(source.calls(_NAMES))
        if not calls or any(map(_BRINGS_RUNTIME.search, headers_seen(source))):
            continue
        origin = first_include(source, re.escape(_CUDNN))
        overloaded = (call for call in calls if _needs_overload(source, call))
        if origin and origin not in needs and (call := next(overloaded, None)):
            needs[origin] = f"{call.name} in {source.path}"
    return needs


def _has_cuda_files(tree: SourceTree) -> bool:
    return any(path.endswith(".cu") for path in tree.kinds)


def _needs_overload(source: CSource, call: Call) -> bool:
    if len(call.arguments) == _OVERLOADED_ARITY.get(call.name):
        return True
    if call.name not in _ALLOCATORS or not call.arguments:
        return False
    address = re.fullmatch(r"&[\s(]*(?:\w+(?:\.|->))*(\w+)[^,]*", source.code[slice(*call.arguments[0])])
    return address is not None and not source.tree.remember(_is_void_pointer, address[1])


def _is_void_pointer(tree: SourceTree, name: str) -> bool:
    # A pattern that starts with plain text is searched many times faster than one that starts with \b.
    declaration = re.compile(rf"void(?<!\wvoid)\s*\*\s*(?:\w[^;,()]*,\s*\*\s*)*{name}\b")
    return any(declaration.search(source.code) for source in tree.c_sources_with([name]))
