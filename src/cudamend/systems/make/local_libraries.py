"""Finds the Makefiles that a tree expects to be run by hand first, because its own links what they make."""

import posixpath
import re

from cudamend.facts.libraries import library_for
from cudamend.systems import conventions
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.makefile import Makefile, read_makefile

NAMES = ("GNUmakefile", "makefile", "Makefile")
_LIBRARY_FILE = re.compile(r"\blib([\w+-]+)\.(?:so|a)\b")
_OUTPUT = re.compile(r"(?:\s-o|\bar\s+-?[a-zA-Z]+)\s+(\S+)")


def makefiles_to_run_first(tree: SourceTree, path: str) -> list[str]:
    below = [
        one
        for one in dependencies.paths_under(tree, posixpath.dirname(path), Kind.MAKE)
        if posixpath.basename(one) in NAMES and posixpath.dirname(one) != posixpath.dirname(path)
    ]
    if not below:
        return []
    read = conventions.reader(tree)
    main = read_makefile(path, read, {})
    if main.runs_make:
        return []
    linked = {name for line in main.recipes for name in dependencies.LINK_FLAG.findall(line)}
    wanted = {name for name in linked - _made_by(main) if not library_for("library", name)}
    return [one for one in below if wanted and wanted & _made_by(read_makefile(one, read, {}))]


def _made_by(makefile: Makefile) -> set[str]:
    outputs = [*makefile.prerequisites, *(one for line in makefile.recipes for one in _OUTPUT.findall(line))]
    return set(_LIBRARY_FILE.findall(" ".join(outputs)))
