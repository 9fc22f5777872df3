"""A tree's own `atomicAdd` for a type that PyTorch's headers cover."""

import re
from collections.abc import Iterator

from cudamend.rules.guards import guard_declaration
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen
from cudamend.tree.index import CSource

_PROVIDERS = (
    "THC/THCAtomics.cuh",
    "ATen/cuda/Atomic.cuh",
    "ATen/cuda/CUDAApplyUtils.cuh",
    "ATen/native/cuda/KernelUtils.cuh",
)
_SIGNATURE = (
    r"\b(?:void|Half|BFloat16|u?int\d+_t|long|bool)\s+(?P<name>atomicAdd)\s*\(\s*"
    r"(?P<type>(?:(?:at|c10|torch)::)?(?:Half|BFloat16)|uint8_t|int(?:8|16|64)_t|long|bool)\s*\*[^(),]*,[^(),]*\)"
)


@rule("torch-atomic-add", Kind.C, words=["atomicAdd"])
def find_own_overloads(source: CSource, target: Target) -> Iterator[Hit]:
    for signature in re.finditer(_SIGNATURE, source.code) if target.torch >= (1, 11) else ():
        offset = signature.start("name")
        provider = next((name for name in _PROVIDERS if name in headers_seen(source, offset)), None)
        if provider and blocks_of(source).is_global(offset) and not source.macro_around(offset):
            edits = guard_declaration(
                source, offset, signature.end(), f"0  // {provider} defines this overload"
            )
            yield Hit(offset, f"{provider} defines atomicAdd for {signature['type']} too", edits)
