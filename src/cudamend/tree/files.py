"""Finds the files of a tree that are source or build instructions."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from itertools import chain, islice
from pathlib import Path

from cudamend.storage import cache_home


class Kind(Enum):
    C = "C, C++ or CUDA"
    MAKE = "Make"
    CMAKE = "CMake"
    SHELL = "shell"
    BATCH = "batch"
    PYTHON = "Python"
    CYTHON = "Cython"
    MSBUILD = "MSBuild"


_NAMES = {
    Kind.CMAKE: r"CMakeLists\.txt|.*\.cmake(\.in)?",
    Kind.SHELL: r".*\.(sh|bash)",
    Kind.BATCH: r".*\.(cmd|bat)",
    Kind.PYTHON: r".*\.py",
    Kind.CYTHON: r".*\.(pyx|pxd|pxi)",
    Kind.MSBUILD: r".*\.(vcxproj|props)",
    Kind.MAKE: r"(GNU)?makefile([._-](?!.*\.(md|txt|bak|orig)$).*)?|make\.(inc|device|config|def|sys).*"
    r"|.*\.(mk|mak|make)([.-](example|template|sample|in))?",
    Kind.C: r".*\.(c|cc|cpp|cxx|c\+\+|cu|cuh|h|hh|hpp|hxx|inl|inc|ipp|tpp|tcc|cuinl)(\.in)?",
}
_KIND_BY_NAME = re.compile(
    "|".join(f"(?P<{kind.name}>{names})" for kind, names in _NAMES.items()), re.I | re.S
)

# A folder that holds one of these is a build's output or somebody's installation.
_FOREIGN_MARKS = frozenset({"CMakeCache.txt", "meson-private", "pyvenv.cfg", "conda-meta"})
_FOREIGN_FOLDER = re.compile(
    r"\..*|CMakeFiles|__pycache__|node_modules|site-packages|(lib|temp|bdist)\.\w+-.*"
)
_LINKED_FOLDERS, _LINKED_FILES = 200, 5000


def kind_of(name: str) -> Kind | None:
    match = _KIND_BY_NAME.fullmatch(name)
    return Kind[match.lastgroup] if match and match.lastgroup else None


def walk(
    root: Path, links: list[str] | None = None, others: list[str] | None = None
) -> Iterator[tuple[str, Kind]]:
    """Relative paths with forward slashes.

    Links are not followed, so no edit can leave the tree; they are added to `links`, and files of no
    kind to `others`.
    """
    pending, cache = [""], cache_home().resolve()
    cache_folder = f"{cache.relative_to(root).as_posix()}/" if root in cache.parents else None
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except PermissionError:
            continue
        names = {entry.name for entry in entries}
        if folder == cache_folder or (folder and names & _FOREIGN_MARKS and "CMakeLists.txt" not in names):
            continue
        for entry in entries:
            if entry.is_symlink():
                if links is not None and not _FOREIGN_FOLDER.fullmatch(entry.name):
                    links.append(folder + entry.name)
            elif entry.is_dir():
                if not _FOREIGN_FOLDER.fullmatch(entry.name):
                    pending.append(f"{folder}{entry.name}/")
            elif (kind := kind_of(entry.name)) and entry.is_file():
                yield folder + entry.name, kind
            elif others is not None and entry.is_file():
                others.append(folder + entry.name)


def leads_to_outside_source(root: Path, link: str) -> bool:
    """Whether a link names C, C++ or CUDA source that a walk of `root` does not reach."""
    target = Path(os.path.realpath(root / link))
    if target.is_relative_to(root) or not os.access(target, os.R_OK):
        return False
    if not target.is_dir():
        return kind_of(Path(link).name) is Kind.C
    # A link to a data set may hold millions of files, and source would show near its top.
    entries = chain.from_iterable(names for _, _, names in islice(os.walk(target), _LINKED_FOLDERS))
    return any(kind_of(name) is Kind.C for name in islice(entries, _LINKED_FILES))
