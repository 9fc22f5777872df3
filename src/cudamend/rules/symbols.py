"""Reports library names that the symbol tables say the target lacks."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from cudamend.facts.symbols import Lifetime, successor
from cudamend.rules.rule import Hit, all_rules
from cudamend.tree.index import CSource
from cudamend.versions import Version

# A test of some version, or of a header's include guard, that the scan could not evaluate.
_SETTLED_ELSEWHERE = re.compile(r"VERSION|_VER\b|MAJOR|MINOR|\b_*CU[A-Z]+_(?:API_)?H_*\b", re.I)
# A copy of the library's own header declares its names, and does not use them.
_LIBRARY_HEADER = re.compile(r"\b(?:CUDNNWINAPI|CUDARTAPI|CUSPARSEAPI|CUSOLVERAPI|CUFFTAPI|CUDAAPI)\b")


def certain_uses(source: CSource, names: Collection[str]) -> Iterator[re.Match[str]]:
    uses = list(source.uses(names))
    if uses and not _LIBRARY_HEADER.search(source.code):
        for use in uses:
            doubts = (one for one in source.branches_around(use.start()) if not one.certain)
            if not any(_SETTLED_ELSEWHERE.search(f"{one.opening} {one.condition}") for one in doubts):
                yield use


def removed_uses(source: CSource, table: Mapping[str, Lifetime], version: Version) -> Iterator[Hit]:
    """Uses of the names that `version` has lost, unless another rule takes care of them."""
    for use in certain_uses(source, table):
        name, life = use[0], table[use[0]]
        if life.is_gone_in(version) and name not in _words_of_other_rules():
            new = successor(name)
            advice = f"rewrite it with {new}" if new else "it has no direct replacement"
            yield Hit(use.start(), f"{name} was removed {life.removal}; {advice}")


@cache
def _words_of_other_rules() -> frozenset[str]:
    own = ("cudnn-removed-symbol", "cudnn-too-old", "cuda-removed-symbol")
    return frozenset().union(*(rule.words or () for rule in all_rules() if rule.code not in own))
