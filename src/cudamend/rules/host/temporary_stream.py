"""A temporary string stream that is cast back to its own type."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_STREAM = r"(?:std::)?o?stringstream"
_GAP = r"[\s\\]*"
_CAST_TEMPORARY = re.compile(
    rf"\b(?:(?:dynamic|static)_cast{_GAP}<{_GAP}{_STREAM}{_GAP}&{_GAP}>|{_STREAM}{_GAP}&{_GAP}\))"
    rf"[\s\\(]+{_STREAM}{_GAP}\({_GAP}\)(?={_GAP}<<)"
)


@rule("host-temporary-stream", Kind.C, words=["ostringstream", "stringstream"])
def find_cast_temporaries(source: CSource, target: Target) -> Iterator[Hit]:
    # A pattern that starts with plain text is searched many times faster, and spares the preprocessing.
    if target.library("gcc") < (11,) or not re.search(rf"stringstream{_GAP}\({_GAP}\)", source.text):
        return
    for cast in _CAST_TEMPORARY.finditer(source.code):
        message = "writing to a temporary stream now gives an rvalue, which cannot be cast to a reference"
        yield Hit(cast.start(), message, edits=(Edit(cast.end(), cast.end(), ".flush()"),))
