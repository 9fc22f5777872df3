"""A CMake project that insists on the very CUDA release of its author."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.versions import find_version, matches

_EXACT = re.compile(r'\b(?i:find_package)\s*\(\s*CUDA(?:Toolkit)?\s+"?([\d.]+)"?[^()]*?(\s+EXACT)\b')


@rule("build-exact-toolkit", Kind.CMAKE, words=("EXACT",))
def find_exact_releases(source: Source, target: Target) -> Iterator[Hit]:
    for search in _EXACT.finditer(source.code):
        wanted = (find_version(search[1]) or ())[:2]
        if wanted < target.cuda and not matches(target.cuda, wanted):
            message = f"the project takes no other CUDA than {search[1]}"
            yield Hit(search.start(), message, (Edit(*search.span(2), ""),))
