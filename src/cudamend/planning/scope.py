"""Which files a build ports: the project's own, and others only once they are seen to need it."""

import posixpath
import re
from collections.abc import Callable, Sequence

from cudamend.state import Lessons
from cudamend.systems.system import Builder
from cudamend.tree import roles
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_SOURCE = re.compile(r"[\w.+-]+(?:/[\w.+-]+)+\.(?:cu|cc|cpp|cxx|c)\b")


def scope_of(tree: SourceTree, builders: Sequence[Builder], lessons: Lessons) -> Callable[[str], bool]:
    admitted = {
        *lessons.vendored,
        *tree.compiled_lines,
        *(path for builder in builders for path in (*builder.files, *_sources_named_by(builder))),
    }
    generated = set(tree.written_by_build) - tree.compiled_lines.keys()

    def is_ported(path: str) -> bool:
        folder = roles.vendored_folder(tree, path)
        if path in generated or path in admitted or not folder:
            return path not in generated
        # No compiler will ever vouch for Python.
        is_run = tree.kinds.get(path) is Kind.PYTHON and roles.is_imported(tree, folder)
        return is_run or any(f"{builder.path}/".startswith(f"{folder}/") for builder in builders)

    return is_ported


def _sources_named_by(builder: Builder) -> list[str]:
    """Other people's files that the project compiles as its own."""
    names = _SOURCE.findall(builder.live_text)
    return [posixpath.normpath(posixpath.join(builder.folder, name)) for name in names]
