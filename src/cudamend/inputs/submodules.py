"""Finds a tree's empty submodules, and fetches them at the commits that it pins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.inputs import git
from cudamend.storage import inside

_DEEPEST = 8


@dataclass(frozen=True)
class Submodule:
    repository: Path
    """The folder whose `.gitmodules` lists it."""
    name: str
    path: str
    url: str

    @property
    def folder(self) -> Path:
        return self.repository / self.path

    @property
    def is_pinned(self) -> bool:
        """The commit is in git's data alone, which an archive lacks."""
        return (self.repository / ".git").exists()


def empty_submodules(root: Path) -> list[Submodule]:
    """Those in `root`, nested ones too. Reads no configuration of the tree's, which could run programs."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    found = (submodule for start in dict.fromkeys([root, top]) for submodule in _empty_under(start, _DEEPEST))
    by_folder = {submodule.folder: submodule for submodule in found if submodule.folder.is_relative_to(root)}
    return list(by_folder.values())


def fetch(submodule: Submodule) -> None:
    """Raises `GitError` with the reason why the first address failed."""
    update = ("submodule", "--quiet", "update", "--init", "--checkout", "--", submodule.path)
    errors = []
    for url in git.addresses(submodule.url):
        # Where the address stays, git resolves a relative one, and takes the user's own choice first.
        settings = [] if url == submodule.url else [f"submodule.{submodule.name}.url={url}"]
        try:
            git.run(submodule.repository, *update, settings=settings)
            return
        except git.GitError as error:
            errors.append(error)
    raise errors[0]


def _empty_under(repository: Path, depth: int) -> Iterator[Submodule]:
    for submodule in _listed(repository) if depth else ():
        # git makes the folder of every submodule that is pinned. Without one, the entry is a leftover.
        if not submodule.folder.is_dir():
            continue
        if all(entry.name == ".git" for entry in submodule.folder.iterdir()):
            yield submodule
        else:
            yield from _empty_under(submodule.folder, depth - 1)


def _listed(repository: Path) -> Iterator[Submodule]:
    if not (listing := repository / ".gitmodules").is_file():
        return
    command = ["git", "config", "--no-includes", "--file", str(listing), "--null", "--list"]
    output = process.capture(command, cwd=Path(repository.anchor))
    values = dict(entry.partition("\n")[::2] for entry in output.text.split("\0")) if output.ok else {}
    for key, path in values.items():
        if (name := re.fullmatch(r"submodule\.(.+)\.path", key)) and _is_inside(repository, path):
            yield Submodule(repository, name[1], path, values.get(f"submodule.{name[1]}.url", ""))


def _is_inside(repository: Path, path: str) -> bool:
    try:
        inside(repository, path)
    except CudamendError:
        return False
    return True
