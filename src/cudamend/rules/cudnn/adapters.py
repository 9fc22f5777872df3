"""What the cuDNN rules share: which calls are the library's, and which parts serve them."""

import re
from collections.abc import Collection, Iterator

from cudamend.rules.cudnn.era import predates
from cudamend.rules.rule import Hit, Safety
from cudamend.tree.c_text import Call
from cudamend.tree.index import CSource

PASSES = ("Forward", "BackwardData", "BackwardFilter")
CONVOLUTIONS = tuple(f"cudnnConvolution{name}" for name in PASSES)
ALGORITHM_QUERIES = tuple(f"cudnnGetConvolution{name}Algorithm" for name in PASSES)
FUSED_CONVOLUTION = "cudnnConvolutionBiasActivationForward"
MATH_SETTER = "cudnnSetConvolutionMathType"

# Parts that come with the convolutions: whatever chooses or runs an algorithm must see the same
# descriptor, the bias would hold a fast layer up, and allocations come before lent workspaces.
_COMPANIONS = {
    "fused_convolution": (FUSED_CONVOLUTION,),
    "bias": ("cudnnConvolutionBackwardBias", "cudnnAddTensor"),
    "yielding": ("cudaMalloc", "cudaDeviceReset"),
    "algorithm_query": ALGORITHM_QUERIES,
    "algorithm_ranking": tuple(f"{query}_v7" for query in ALGORITHM_QUERIES),
    "algorithm_search": tuple(
        f"cudnnFindConvolution{name}Algorithm{ex}" for name in PASSES for ex in ("", "Ex")
    ),
}
_CONVOLVING_PARTS = {
    "convolution",
    "algorithm_query",
    "old_backward",
    "old_convolution",
    "version_1_convolution",
}
_DECLARATION = re.compile(r"\b(?:CUDNNWINAPI|cudnnStatus_t)\s+$")


def library_calls(source: CSource, names: Collection[str]) -> Iterator[Call]:
    """Calls, without the declarations in a copy of cudnn.h."""
    return (call for call in source.calls(names) if not _DECLARATION.search(source.before(call.start)))


def adapted(source: CSource, offset: int, message: str, *parts: str, safety: Safety = "safe") -> Hit:
    """A place that `parts` of the cuDNN header serve."""
    tree = source.tree
    if _CONVOLVING_PARTS.intersection(parts):
        if tree.target.cudnn < (7,):
            return Hit(
                offset, f"{message}; cudamend ports convolutions onto cuDNN 7 and later: pass --cudnn 7"
            )
        parts += tuple(part for part, names in _COMPANIONS.items() if tree.uses(names))
        if tree.uses([MATH_SETTER]) and predates(tree, (8,)):
            parts += ("option_old_math",)
    return Hit(offset, message, parts=tuple(f"cudnn/{part}" for part in dict.fromkeys(parts)), safety=safety)
