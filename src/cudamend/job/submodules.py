"""Fills a tree's empty submodules before it is read, or says why they stay empty."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.inputs import submodules
from cudamend.inputs.sources import without_secrets
from cudamend.inputs.submodules import Submodule
from cudamend.job.outcome import Observer
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_WITHOUT = "A packaged library stands in if cudamend knows one."
_BUILD_FILES = (Kind.MAKE, Kind.CMAKE, Kind.SHELL, Kind.PYTHON)


def announce(root: Path, observer: Observer, outlook: str) -> None:
    for submodule in _pinned(root, submodules.empty_submodules(root), observer):
        observer.note(f"the submodule {_title(root, submodule)} is empty, and {outlook}")


def fill(root: Path, observer: Observer) -> list[str]:
    """Returns the paths of those that could not be fetched. One that fails may not be needed."""
    tried: set[Submodule] = set()
    failed = []
    while empty := [found for found in submodules.empty_submodules(root) if found not in tried]:
        tried.update(empty)
        pinned = _pinned(root, empty, observer)
        if not pinned or not _is_agreed(root, pinned, observer):
            break
        for submodule in pinned:
            path = _path(root, submodule)
            try:
                with observer.running(f"git submodule update {path}"):
                    submodules.fetch(submodule)
            except CudamendError as error:
                observer.note(f"the submodule {path} could not be fetched: {error}. {_WITHOUT}")
                failed.append(path)
    return failed


def _pinned(root: Path, empty: Sequence[Submodule], observer: Observer) -> list[Submodule]:
    for submodule in (found for found in empty if not found.is_pinned):
        observer.note(
            f"the submodule {_title(root, submodule)} is empty, and only a git clone knows its commit: "
            f"build from the repository's URL, or put its source there. {_WITHOUT}"
        )
    return [found for found in empty if found.is_pinned]


def _is_agreed(root: Path, pinned: Sequence[Submodule], observer: Observer) -> bool:
    titles = ", ".join(_title(root, submodule) for submodule in pinned)
    answer = observer.agrees("Fetch", f"the empty submodules {titles}, at their pinned commits")
    if answer is None and (used := _used(root, pinned)):
        raise CudamendError(
            f"the tree uses the empty submodule {_path(root, used)}, and there is no terminal to ask on",
            "Add --yes to fetch it, or --no-submodules to build without it.",
        )
    if not answer:
        observer.note("the submodules stay empty; --yes fetches them")
    return bool(answer)


def _used(root: Path, empty: Sequence[Submodule]) -> Submodule | None:
    """The first whose folder a build file or an `#include` names."""
    tree = SourceTree(root, Target())
    for submodule in empty:
        name = posixpath.basename(submodule.path)
        words, pattern = re.findall(r"\w+", name, re.A)[-1:], re.escape(name.encode()) + rb"\b"
        for kinds, before in ((_BUILD_FILES, rb"(\b|-I)"), ((Kind.C,), rb"#\s*include.*\b")):
            paths = tree.paths_with([*words, *(f"I{word}" for word in words)], *kinds)
            if any(re.search(before + pattern, tree.read(path)) for path in paths):
                return submodule
    return None


def _path(root: Path, submodule: Submodule) -> str:
    return submodule.folder.relative_to(root).as_posix()


def _title(root: Path, submodule: Submodule) -> str:
    return f"{_path(root, submodule)} ({without_secrets(submodule.url)})"
