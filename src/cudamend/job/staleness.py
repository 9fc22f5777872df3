"""Makes a build redo what is outdated, without deleting anybody's files."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from cudamend.launch.provenance import Provenance
from cudamend.storage import STATE_FOLDER, cache_home, inside, state_path

_OBJECT_SUFFIXES = (".o", ".cuo")
_PRODUCT = re.compile(r".*\.(so(\.\d+)*|a|ptx|cubin|fatbin)")
_ABSOLUTE_PATH = re.compile(r"(?<!\S)/[^\s:\\]+")
_LONG_AGO = 86400


def files_under(root: Path) -> Iterator[Path]:
    """Without links, version control, environments and cudamend's own files."""
    cache = cache_home()
    for folder, subfolders, names in os.walk(root):
        is_installation = folder != str(root) and {"pyvenv.cfg", "conda-meta"} & {*names, *subfolders}
        if is_installation or Path(folder) == cache:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if name not in (".git", STATE_FOLDER, "site-packages")]
        yield from (path for name in names if not (path := Path(folder, name)).is_symlink())


def date_back(root: Path, known: Provenance, *, everything: bool) -> int:
    """Dates outdated files back, so that any build system makes them again. Returns their number.

    `known` vouches for its files even outside the tree, since a download cannot forge its generation.
    """
    outdated = {path for path in known.outputs() if everything or known.fault_of(path)}
    linked = {path: digest for command in known.commands for path, digest in command.inputs.items()}
    for path in files_under(root):
        if path.suffix in _OBJECT_SUFFIXES and path not in known.latest:
            is_unchanged = path in linked and linked[path] == known.digest(path)
            outdated |= {path} if everything or not (is_unchanged or known.knows(path)) else set()
        elif everything and _is_binary(path):
            outdated.add(path)
    for output in outdated:
        for file in (output, *_libtool_stamps(output)):
            os.utime(file, (_LONG_AGO, _LONG_AGO))
        _drop_dead_dependencies(output.with_suffix(".d"))
    return len(outdated)


def was_passed_over(path: Path) -> bool:
    """Whether a file that was dated back has not been made again."""
    return path.is_file() and path.stat().st_mtime == _LONG_AGO


class SetAside:
    """Files that a build took for current in spite of their date. Those not made again come back."""

    def __init__(self, root: Path) -> None:
        self._folder = state_path(root, "set-aside")
        self._places: dict[Path, Path] = {}

    def take(self, paths: Iterable[Path]) -> None:
        files = [file for output in paths for file in (output, *_libtool_stamps(output))]
        for path in filter(Path.is_file, files):
            kept = self._folder / f"{path.name}.{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
            self._folder.mkdir(exist_ok=True)
            self._places[path] = Path(shutil.move(path, kept))

    def give_back(self) -> list[Path]:
        returned = [path for path in self._places if not path.exists() and path.parent.is_dir()]
        for path, kept in self._places.items():
            shutil.move(kept, path) if path in returned else kept.unlink()
        self._places = {}
        return returned


def clear(root: Path, caches: Iterable[Path]) -> None:
    """Removes a build system's caches. A cache file, which may hold the user's choices, is kept as `.old`."""
    for cache in caches:
        path = inside(root, cache.relative_to(root).as_posix())
        if path.is_dir():
            shutil.rmtree(path)
            path.mkdir()
        elif path.exists():
            path.replace(path.with_name(f"{path.name}.old"))


def _is_binary(path: Path) -> bool:
    if _PRODUCT.fullmatch(path.name) or not (path.is_file() and os.access(path, os.R_OK | os.X_OK)):
        return bool(_PRODUCT.fullmatch(path.name))
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _libtool_stamps(path: Path) -> list[Path]:
    """make looks at `x.lo` and `libx.la`, which stand for the files in `.libs`."""
    folder, stem = (
        path.parent.parent if path.parent.name == ".libs" else path.parent,
        path.name.partition(".")[0],
    )
    stamps = (folder / f"{stem}{'.lo' if path.suffix == '.o' else '.la'}",)
    return [stamp for stamp in stamps if stamp.is_file() and not stamp.is_symlink()]


def _drop_dead_dependencies(listing: Path) -> None:
    """make stops at a generated dependency list that names a header of a toolkit that is gone."""
    if listing.is_file():
        text = listing.read_text(errors="replace")
        if ".o" in text.partition(":")[0] and not all(map(os.path.exists, set(_ABSOLUTE_PATH.findall(text)))):
            listing.unlink()
