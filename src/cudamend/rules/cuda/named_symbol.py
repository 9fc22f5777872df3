"""Device variables that are named by a string, which CUDA 5 stopped looking up."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import visible
from cudamend.tree.index import CSource

# Each call, with the place of the symbol among its arguments.
_PLACES = {
    "cudaMemcpyToSymbol": 0,
    "cudaMemcpyToSymbolAsync": 0,
    "cudaMemcpyFromSymbol": 1,
    "cudaMemcpyFromSymbolAsync": 1,
    "cudaGetSymbolAddress": 1,
    "cudaGetSymbolSize": 1,
}


@rule("cuda-named-symbol", Kind.C, words=_PLACES)
def find_named_symbols(source: CSource, _target: Target) -> Iterator[Hit]:
    # This spares nearly all files the preprocessing.
    if not re.search(r'Symbol\w*\s*\((?:[^;"]*,)?\s*"', source.text):
        return
    for call in source.calls(_PLACES):
        skipped = r"[^,]*,\s*" * _PLACES[call.name]
        if named := re.compile(rf'\(\s*{skipped}("(\w+)")\s*[,)]').match(source.text, *call.parentheses):
            edits = (Edit(*named.span(1), named[2]),) if _is_declared(source, named[2]) else ()
            yield Hit(named.start(1), f"since CUDA 5, {call.name} takes the variable and not its name", edits)


def _is_declared(source: CSource, name: str) -> bool:
    declaration = re.compile(rf"\b__(?:constant|device)__\b[^;(){{}}]*\b{name}\s*[;,=\[]")
    return any(
        declaration.search(other.code) for other in visible(source, source.tree.c_sources_with([name]))
    )
