"""The headers and helpers of TH and THC, which PyTorch 1.11 removed."""

import re
from collections.abc import Iterator

from cudamend.rules.extensions import has_extension
from cudamend.rules.ffi_scripts import is_ffi_source
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.torch.headers import replace_include
from cudamend.rules.torch.projects import is_lua_torch, pytorch_uses
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import is_in_tree
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.preprocessor import Include

_HANDLES = "CurrentStream CurrentStreamOnDevice CurrentBlasHandle CurrentSparseHandle CurrentDeviceProperties"
_CUDA_BLAS = ("gemm", "gemmBatched", "gemmStridedBatched", "gemv", "ger", "dot")
_CPU_BLAS = ("gemm", "gemv", "ger", "dot", "axpy")
_NAMES_BY_PART = {
    "errors": ["THError", "THAssert", "THAssertMsg", "THArgCheck"],
    "cuda_checks": ["THCudaCheck", "THCudaCheckWarn", "THCublasCheck", "THCusparseCheck"],
    "ceil_div": ["THCCeilDiv"],
    "round_up": ["THCRoundUp"],
    "state": ["THCState"],
    "handles": [f"THCState_get{name}" for name in (*_HANDLES.split(), "DeviceProperties")],
    "memory": ["THCudaMalloc", "THCudaFree"],
    "thrust_allocator": ["THCThrustAllocator"],
    "numerics": ["THCNumerics"],
    "scalar_convert": ["ScalarConvert"],
    "cpu_blas": [f"TH{kind}Blas_{name}" for kind in ("Float", "Double") for name in _CPU_BLAS],
    "cuda_blas": ["THCudaBlas_Hgemm", *(f"THCudaBlas_{kind}{name}" for kind in "SD" for name in _CUDA_BLAS)],
}
PARTS = {name: f"torch/{part}" for part, names in _NAMES_BY_PART.items() for name in names}
# These went one by one from 1.5 on, while the headers were still there.
_EARLY_PARTS = ("torch/handles", "torch/cpu_blas", "torch/cuda_blas")

_HEADER = re.compile(r"(?:THC?/)?(TH(C?)(?:[A-Z][a-z]\w*)?\.(?:h|hpp|cuh))")
_STILL_THERE = ("THCAtomics.cuh", "THCDeviceUtils.cuh")
_SUCCESSORS = {
    "THCApply.cuh": "ATen/cuda/CUDAApplyUtils.cuh",
    "THCAsmUtils.cuh": "ATen/cuda/AsmUtils.cuh",
    "THCCachingAllocator.h": "c10/cuda/CUDACachingAllocator.h",
}
_KINDS = ("Float", "Double", "Half", "Long", "Int", "Byte")
_TENSOR_TYPES = (
    *(f"TH{device}{kind}Tensor" for device in ("", "Cuda") for kind in ("", *_KINDS)),
    *("THCTensor", "THCTensor_", "THTensor_", "THCDeviceTensor"),
)
_STATE_GETTER = (
    r"(?:::)?\b(?:(?:at|torch)\s*::\s*)?globalContext\s*\(\s*\)\s*\.\s*"
    r"(?:(lazyInitCUDA|getTHCState)\s*\(\s*\)|thc_state\b(?:\s*\.\s*get\s*\(\s*\))?)"
)
_WORDS = ("TH", "THC", "THCGeneral", "globalContext", *(name.partition(".")[0] for name in _STILL_THERE))


@rule("torch-thc", Kind.C, words=(*_WORDS, *PARTS, *_TENSOR_TYPES))
def find_th(source: CSource, target: Target) -> Iterator[Hit]:
    if target.torch < (1, 5) or is_lua_torch(source.tree) or is_ffi_source(source):
        return
    uses = list(_first_uses(source, target))
    if target.torch < (1, 11):
        yield from (hit for hit in uses if hit.parts[0] in _EARLY_PARTS)
        return
    removed = [
        one for one in source.includes if _HEADER.fullmatch(one.name) and not is_in_tree(source, one.name)
    ]
    if tensor := next(source.uses(_TENSOR_TYPES), None):
        message = f"{tensor[0]} belongs to the C interface that PyTorch 1.11 removed; port it to at::Tensor"
        yield Hit(tensor.start(), message)
    elif source.is_plain_c:
        yield from (
            Hit(one.line.start, f"{one.name} is gone, and ATen has no C interface") for one in removed
        )
    else:
        uses += _state_getters(source)
        parts = tuple(sorted({part for hit in uses for part in hit.parts}))
        yield from filter(None, (_removed_header(source, include, parts, target) for include in removed))
        yield from uses


def _first_uses(source: CSource, target: Target) -> Iterator[Hit]:
    """One for each name and `#if` branch, since each branch may need its own `#include`."""
    seen = set()
    for use in pytorch_uses(source, PARTS):
        place = (use[0], *source.branches_around(use.start()))
        if place not in seen and (use[0] != "ScalarConvert" or has_extension(source.tree)):
            seen.add(place)
            yield Hit(
                use.start(), f"{use[0]} was removed with PyTorch's TH libraries", parts=(PARTS[use[0]],)
            )
    borrowed = re.search(r"\bextern\s+THCState\s*\*\s*state\s*;", source.code)
    if borrowed and not _defines_state(source.tree):
        yield Hit(borrowed.start(), "PyTorch no longer defines `state`", parts=("torch/global_state",))


def _defines_state(tree: SourceTree) -> bool:
    return any(
        source.brace_depth(match.start()) == 0 and not re.search(r"extern\s+$", source.before(match.start()))
        for source in tree.c_sources_with(["THCState"])
        for match in re.finditer(r"\bTHCState\s*\*\s*state\s*[=;]", source.code)
    )


def _state_getters(source: CSource) -> Iterator[Hit]:
    for getter in re.finditer(_STATE_GETTER, source.code):
        # As a statement of its own, `lazyInitCUDA()` still compiles and still starts CUDA.
        if getter[1] != "lazyInitCUDA" or re.search(r"(?:[=(,]|\breturn)\s*$", source.before(getter.start())):
            edit = Edit(*getter.span(), "cudamend_thc_state()")
            yield Hit(getter.start(), "ATen's context holds no THCState", (edit,), ("torch/state",))


def _removed_header(source: CSource, include: Include, parts: tuple[str, ...], target: Target) -> Hit | None:
    folder, _, name = include.name.rpartition("/")
    offset = source.text.index(include.name, include.line.start)
    if name in _STILL_THERE:
        if folder or target.torch < (2, 6):
            return None
        message = f"the folder of {name} is no longer on the include path"
        return Hit(offset, message, (Edit(offset, offset, "THC/"),))
    is_cuda = name.startswith("THC")
    successor = _SUCCESSORS.get(name) or ("ATen/cuda/CUDAContext.h" if is_cuda else "ATen/ATen.h")
    parts = (*parts, "torch/cuda") if parts and is_cuda else parts
    edit = replace_include(source, include, successor, is_supplied=bool(parts) and name not in _SUCCESSORS)
    return Hit(offset, f"{include.name} was removed in PyTorch 1.11", (edit,), parts)
