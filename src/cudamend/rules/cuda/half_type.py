"""Code from when `half` was a bare struct: it reads the bits as `.x`, and brings its own operators."""

import re
from collections.abc import Iterator

from cudamend.rules.guards import guard_declaration
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.declarations import declarations
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_TYPES = ("half", "__half")
# A pattern that starts with plain text is searched many times faster than one that starts with \b.
_VARIABLE = r"half(?:(?<!\whalf)|(?<=\b__half))\b(?:\s|const\b|[*&])+(\w+)"
_OPERAND = r"\s*(?:const\s+)?(?:__)?half\b(?:\s|const\b|&)*\w*\s*"
_OPERATOR = rf"\boperator\s*(?:[-+*/<>]=?|[=!]=)\s*\({_OPERAND},{_OPERAND}\)"


@rule("cuda-half-type", Kind.C, words=_TYPES)
def find_bare_half(source: CSource, target: Target) -> Iterator[Hit]:
    names = set(re.findall(_VARIABLE, source.code))
    hits = [
        *(_bit_accesses(source, names) if names and target.cuda >= (9,) else ()),
        *(_own_operators(source) if names and target.cuda >= (12, 2) else ()),
    ]
    if hits and not any(map(source.tree.defines, _TYPES)):
        yield from hits


def _bit_accesses(source: CSource, names: set[str]) -> Iterator[Hit]:
    access = rf"(?<![\w.>])({'|'.join(sorted(names))})((?:\[[^][]*\])*)\s*(\.|->)\s*x\b(?!\s*\()"
    for use in re.finditer(access, source.code):
        kinds = [kind for start, kind in declarations(source, use[1]) if start < use.start()]
        if kinds and kinds[-1] in _TYPES:
            opening = f"(*(unsigned short *){'&' * (use[3] == '.')}"
            edits = (Edit(use.start(), use.start(), opening), Edit(use.end(2), use.end(), ")"))
            yield Hit(use.start(), "half has no member x since CUDA 9; its bits are its only content", edits)


def _own_operators(source: CSource) -> Iterator[Hit]:
    for signature in re.finditer(_OPERATOR, source.code):
        # This macro turns the toolkit's operators off, and PyTorch's builds define it.
        if not source.tree.paths_with(["__CUDA_NO_HALF_OPERATORS__", "ATen", "THC", "CUDAExtension"]):
            message = "half has its own operators in host code since CUDA 12.2, and this one is ambiguous"
            edits = guard_declaration(source, *signature.span(), "CUDART_VERSION < 12020")
            yield Hit(signature.start(), message, edits, safety="review")
