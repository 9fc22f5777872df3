"""Names that the target's cuDNN lacks: removed ones that no other rule ports, and newer ones."""

from collections.abc import Iterator
from functools import cache

from cudamend.facts.symbols import Lifetime, cudnn_names, lifetime
from cudamend.rules.rule import Hit, rule
from cudamend.rules.symbols import certain_uses, removed_uses
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource
from cudamend.versions import Version, dotted

REMOVED = {name: life for name, life in cudnn_names().items() if life.removed}


@rule("cudnn-removed-symbol", Kind.C, words=REMOVED)
def find_removed_names(source: CSource, target: Target) -> Iterator[Hit]:
    return removed_uses(source, REMOVED, target.cudnn)


@rule("cudnn-too-old", Kind.C, words=cudnn_names())
def find_newer_names(source: CSource, target: Target) -> Iterator[Hit]:
    if newer := _names_after(target.cudnn):
        for use in certain_uses(source, newer):
            needs = newer[use[0]].requirement
            yield Hit(use.start(), f"{use[0]} is not in cuDNN {dotted(target.cudnn[:2])}; it needs {needs}")


@cache
def _names_after(version: Version) -> dict[str, Lifetime]:
    # Dating the names that are older than the generated table is slow, and only an old target needs it.
    dated = (
        {name: lifetime(name) or life for name, life in cudnn_names().items()} if version < (7, 6) else None
    )
    return {name: life for name, life in (dated or cudnn_names()).items() if version < life.absent_before}
