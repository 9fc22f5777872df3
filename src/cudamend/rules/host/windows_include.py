"""An `#include` that only a file system without case, or with backslashes, can follow."""

import posixpath
from collections.abc import Iterator

from cudamend.rules.reported import complaints
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource


@rule("host-windows-include", Kind.C, words=())
def find_misspelt_includes(source: CSource, _target: Target) -> Iterator[Hit]:
    """Once a compiler has missed one, all of the file's are ported: it stops at the first."""
    if not any(complaints(source, r"error: .+: No such file")):
        return
    for include in source.includes:
        spelling = _on_disk(source, include.name)
        if spelling and spelling != include.name:
            start = source.text.index(include.name, include.line.start)
            edit = Edit(start, start + len(include.name), spelling)
            yield Hit(start, f"on Linux this file is {spelling}", (edit,))


def _on_disk(source: CSource, name: str) -> str | None:
    """None unless the tree has it in just one spelling."""
    slashed = "/".join(filter(None, name.replace("\\", "/").split("/")))
    ending = posixpath.normpath(slashed).rpartition("../")[2]
    fitting = (f"/{path}" for path in source.tree.paths(Kind.C))
    spellings = {path[-len(ending) :] for path in fitting if path.lower().endswith(f"/{ending.lower()}")}
    is_system = name.islower() and "\\" not in name and source.text.find(f"<{name}>") >= 0
    if len(spellings) != 1 or is_system or not slashed.endswith(ending):
        return None
    return slashed.removesuffix(ending) + spellings.pop()
