"""Source that Python hands to a compiler as text, where an `#include` of a generated header finds nothing."""

import posixpath
from dataclasses import replace

from cudamend.rules.rule import Hit
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.kernel_strings import COMPILER_WORDS

# Unless an edit names one of its macros, this part only serves toolkits before CUDA 9.
_DISPENSABLE_PARTS = {"cuda/warp"}


def is_read_as_text(source: Source) -> bool:
    name, readers = posixpath.basename(source.path), source.tree.remember(_readers)
    return source.kind is Kind.C and any(name in code for code in readers)


def without_headers(hit: Hit) -> Hit:
    """The hit with its fix if that needs no header, and otherwise as a mere report."""
    if not (hit.parts or hit.includes or hit.files):
        return hit
    edits = hit.rewrite() if hit.rewrite else hit.edits
    names_a_part = any("CUDAMEND_" in edit.text for edit in edits)
    needs_one = hit.includes or hit.files or names_a_part or set(hit.parts) - _DISPENSABLE_PARTS
    return replace(hit, edits=() if needs_one else edits, rewrite=None, parts=(), includes=(), files=())


def _readers(tree: SourceTree) -> list[str]:
    codes = (tree.source(path).code for path in tree.paths_with(COMPILER_WORDS, Kind.PYTHON))
    return [code for code in codes if ".read" in code and "setup(" not in code]
