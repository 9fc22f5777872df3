"""Names that CUDA and its libraries removed, and that no other rule ports."""

from collections.abc import Iterator

from cudamend.facts.symbols import removed_cuda_names
from cudamend.rules.rule import Hit, rule
from cudamend.rules.symbols import removed_uses
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource


@rule("cuda-removed-symbol", Kind.C, words=removed_cuda_names())
def find_removed_names(source: CSource, target: Target) -> Iterator[Hit]:
    return removed_uses(source, removed_cuda_names(), target.cuda)
