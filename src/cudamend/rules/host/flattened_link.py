"""Symbolic links that an archive or a checkout on Windows saved as text files."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source

_ONLY_A_PATH = re.compile(r"([\w./+-]+)\s*")


@rule("host-flattened-link", Kind.C, words=None)
def find_flattened_link(source: Source, _target: Target) -> Iterator[Hit]:
    if link := _ONLY_A_PATH.fullmatch(source.text):
        linked = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), link[1]))
        if linked != source.path and source.tree.kinds.get(linked) is Kind.C:
            edit = Edit(*link.span(), f'#include "{link[1]}"\n')
            yield Hit(0, f"this was a symbolic link to {link[1]}, and now holds only that name", (edit,))
