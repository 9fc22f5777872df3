"""A tree's own `atomicAdd` for a type that the toolkit has since built in."""

import re
from collections.abc import Iterator

from cudamend.rules.guards import declaration_span, guard_declaration, is_compiled_for
from cudamend.rules.rule import Hit, Safety, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

# The CUDA release and the architecture from which each overload is built in.
_BUILT_IN = {"double": (8, 600), "half": (10, 700), "half2": (10, 600)}
# It returns what the last exchange found.
_THE_USUAL_LOOP = r"(?s)\b(\w+)\s*=\s*atomicCAS\b.*\breturn\s+__longlong_as_double\s*\(\s*\1\s*\)"
_SIGNATURE = r"\batomicAdd\s*\(\s*(?:__)?(double|half2?)\s*\*\s*(?:const\b|__restrict__|\w+|\s)*+,[\w\s]+\)"


@rule("cuda-atomic-add-double", Kind.C, words=["atomicAdd"])
def find_own_atomic_add(source: CSource, target: Target) -> Iterator[Hit]:
    for signature in re.finditer(_SIGNATURE, source.code):
        release, arch = _BUILT_IN[signature[1]]
        offset, blocks = signature.start(), blocks_of(source)
        is_template = "template" in blocks.code[blocks.statement_start(offset) : offset]
        if target.cuda < (release,) or not blocks.is_global(offset) or is_template:
            continue
        # A bare `#if __CUDA_ARCH__ < 600` still clashes: it holds in the host pass.
        clashes = any(is_compiled_for(source, offset, one) for one in (None, arch))
        if not clashes or source.macro_around(offset) or source.tree.macros_named("atomicAdd"):
            continue
        condition = f"__CUDACC_VER_MAJOR__ < {release} || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < {arch})"
        message = (
            f"atomicAdd for {signature[1]} is built in since CUDA {release}, and this one clashes with it"
        )
        own = source.code[slice(*declaration_span(source, *signature.span()))]
        safety: Safety = "safe" if "{" not in own or re.search(_THE_USUAL_LOOP, own) else "review"
        message += "" if safety == "safe" else "; the built-in one adds atomically and returns the old value"
        yield Hit(offset, message, guard_declaration(source, *signature.span(), condition), safety=safety)
