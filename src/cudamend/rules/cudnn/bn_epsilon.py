"""`CUDNN_BN_MIN_EPSILON`, which was 1e-5 and is now 0."""

from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import adapted
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource
from cudamend.tree.known_releases import known_releases

_NAME = "CUDNN_BN_MIN_EPSILON"


@rule("cudnn-bn-epsilon", Kind.C, words=[_NAME])
def find_minimum_epsilon(source: CSource, target: Target) -> Iterator[Hit]:
    # A tree that was written for cuDNN 8 has always had 0, and 1e-5 would change its results.
    if target.cudnn < (7, 6) or known_releases(source.tree).newest_cudnn >= 8:
        return
    for use in source.uses([_NAME]):
        message = f"{_NAME} was 1e-5 and is now 0, so batch normalisation may divide by zero"
        yield adapted(source, use.start(), message, "bn_epsilon")
