"""What the cache holds, and how to make it smaller. Files that cudamend did not put there are left alone."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cudamend.errors import CudamendError
from cudamend.launch import policy
from cudamend.machine.places import read_text
from cudamend.storage import cache_home, read_record
from cudamend.toolchain import conda, record
from cudamend.versions import dotted

State = Literal["in use", "new", "unused", "incomplete"]

_DIGEST = re.compile(r"[0-9a-f]{12}")
_DRAFT = ".new-"
# A build that is still running may not yet have recorded what it made.
_SECONDS_NEW = 3600
_HEADLINE_PACKAGES = {"cuda-version": "CUDA", "cudnn": "cuDNN", "pytorch": "PyTorch"}


@dataclass(frozen=True)
class Entry:
    kind: Literal["prefix", "view", "packages", "ccache", "index", "python"]
    name: str
    state: State
    description: str
    paths: tuple[Path, ...]
    prefix: str | None = None
    """The name of the prefix that a view leads into."""

    @property
    def is_waste(self) -> bool:
        return self.state in ("unused", "incomplete")


def entries(without: Sequence[Entry] = ()) -> list[Entry]:
    """What would be left once the prefixes and views in `without` are gone."""
    home = cache_home()
    gone = {path for entry in without for path in entry.paths}
    installed = {one.root: one for one in conda.installed_prefixes() if one.root not in gone}
    views = [_view(path, gone) for path in _folders(home / "views") if path not in gone]
    environments = [_environment(path) for path in _folders(home / "environments")]
    needed = {view.prefix for view in views if not view.is_waste}
    needed |= {name for one in environments if not one.is_waste for name in _linked_prefixes(one.paths[0])}
    prefixes = [
        _prefix(path, installed.get(path), needed) for path in _folders(home / "prefixes") if path not in gone
    ]
    rest = [
        Entry("ccache", "ccache", "in use", "compiled objects, which speed up rebuilds", (home / "ccache",)),
        Entry("ccache", "precompiled", "in use", "precompiled headers", (policy.precompiled_folder(),)),
        Entry("index", "index", "in use", "conda-forge's list of packages", (home / "index",)),
        Entry("python", "uv", "in use", "Python packages that were downloaded", (home / "uv",)),
        Entry("python", "wheels", "in use", "wheels that were built from source", (home / "wheels",)),
        Entry("python", "sources", "in use", "packages that failed to build, with logs", (home / "sources",)),
        *environments,
    ]
    if scraps := tuple(
        path for parent in (home, conda.package_cache()) for path in parent.glob(f"{_DRAFT}*")
    ):
        rest.append(Entry("packages", "scraps", "incomplete", "a removal that did not finish", scraps))
    return [
        *prefixes,
        *views,
        *_packages(installed.values()),
        *(one for one in rest if one.paths[0].is_dir()),
    ]


def select(names: Sequence[str]) -> list[Entry]:
    """The named entries, or with no names all waste, and whatever their removal leaves useless."""
    known = entries()
    if unknown := [name for name in names if all(entry.name != name for entry in known)]:
        raise CudamendError(
            f"the cache holds nothing named {unknown[0]}", "`cudamend cache list` shows the names."
        )
    chosen = [entry for entry in known if (entry.name in names if names else entry.is_waste)]
    prefixes = {entry.name for entry in chosen if entry.kind == "prefix"}
    chosen += [view for view in known if view.prefix in prefixes and view not in chosen]
    if not prefixes:
        return chosen
    # A prefix is made of hard links to packages, so it frees nothing while they stay.
    orphans = [entry for entry in entries(chosen) if entry.kind == "packages" and entry.is_waste]
    return [*(entry for entry in chosen if not (entry.kind == "packages" and entry.is_waste)), *orphans]


def sizes(listed: Iterable[Entry]) -> list[int]:
    """The bytes of each entry. A file with several hard links counts for the first that has it."""
    seen: set[tuple[int, int]] = set()
    totals = []
    for entry in listed:
        files = {(one.st_dev, one.st_ino): one.st_size for one in _file_stats(entry)}
        totals.append(sum(size for identity, size in files.items() if identity not in seen))
        seen.update(files)
    return totals


def freed_by(removed: Iterable[Entry]) -> int:
    """The bytes of the files that have no hard link elsewhere."""
    links: dict[tuple[int, int], list[os.stat_result]] = {}
    for one in (stat for entry in removed for stat in _file_stats(entry)):
        links.setdefault((one.st_dev, one.st_ino), []).append(one)
    return sum(found[0].st_size for found in links.values() if len(found) >= found[0].st_nlink)


def remove(entry: Entry) -> None:
    for path in entry.paths:
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        else:
            # Moved aside first, so that an interrupted removal leaves nothing that passes for whole.
            aside = Path(tempfile.mkdtemp(dir=path.parent, prefix=_DRAFT))
            path.rename(aside / path.name)
            shutil.rmtree(aside)


def _folders(parent: Path) -> list[Path]:
    found = (
        path for path in parent.glob("*") if _DIGEST.fullmatch(path.name) or path.name.startswith(_DRAFT)
    )
    return sorted(path for path in found if path.is_dir())


def _is_new(path: Path) -> bool:
    return time.time() - path.stat().st_mtime < _SECONDS_NEW


def _prefix(path: Path, prefix: conda.Prefix | None, needed: set[str | None]) -> Entry:
    if not prefix and path.name in needed:
        return Entry("prefix", path.name, "in use", "damaged; the next build mends it", (path,))
    if not prefix:
        return Entry("prefix", path.name, "incomplete", "an install that did not finish", (path,))
    headlines = [
        f"{title} {dotted(version[:2])}"
        for package, title in _HEADLINE_PACKAGES.items()
        if (version := prefix.version(package))
    ]
    description = ", ".join([*headlines, f"{len(prefix.packages)} packages"])
    is_needed = path.name in needed or (path / conda.RESERVED).exists()
    state: State = "in use" if is_needed else "new" if _is_new(path) else "unused"
    return Entry("prefix", path.name, state, description, (path,))


def _view(path: Path, gone: Collection[Path]) -> Entry:
    """Waste only if no program can be loading its libraries through it."""
    try:
        toolchain = record.toolchain_in(path)
    except (CudamendError, KeyError, TypeError, ValueError):
        toolchain = None
    prefix = toolchain.prefix.name if toolchain and toolchain.prefix else next(_linked_prefixes(path), None)
    home = prefix and cache_home() / "prefixes" / prefix
    if home and (home in gone or not home.is_dir()):
        return Entry("view", path.name, "incomplete", "its toolkit is gone", (path,), prefix)
    if not toolchain:
        if (path / "probes").exists() or (path / "toolchain.json").exists():
            return Entry("view", path.name, "in use", "a build may have used it", (path,), prefix)
        state: State = "new" if _is_new(path) else "unused"
        return Entry("view", path.name, state, "no build has used it", (path,), prefix)
    archs = ", ".join(f"sm_{arch}" for arch in toolchain.archs)
    description = f"CUDA {dotted(toolchain.cuda)} for {archs}, from {prefix or toolchain.toolkit_root}"
    description = description if toolchain.has_cuda else f"gcc {dotted(toolchain.gcc)}, without CUDA"
    return Entry("view", path.name, "in use", description, (path,), prefix)


def _environment(path: Path) -> Entry:
    try:
        tree = (read_record(path / "environment.json", 1) or {}).get("tree")
    except CudamendError:
        tree = None
    state: State = "in use" if tree and Path(tree).is_dir() else "new" if _is_new(path) else "unused"
    return Entry("python", path.name, state, f"the environment of {tree or 'an unknown tree'}", (path,))


def _linked_prefixes(folder: Path) -> Iterator[str]:
    """Of a view, or of an environment."""
    links = [str(link.readlink()) for link in folder.glob("*/*") if link.is_symlink()]
    text = " ".join([read_text(folder / "launcher.json"), *links])
    return (named[1] for named in re.finditer(rf"/prefixes/({_DIGEST.pattern})", text))


def _packages(prefixes: Iterable[conda.Prefix]) -> Iterator[Entry]:
    wanted = {
        f"{name}-{version}-{build}" for one in prefixes for name, (version, build) in one.packages.items()
    }
    # The installer keeps a lock file beside each package.
    locks = sorted(conda.package_cache().glob("*-*-*.lock"))
    groups: tuple[tuple[str, State, bool], ...] = (
        ("packages", "in use", True),
        ("old-packages", "unused", False),
    )
    for name, state, used in groups:
        paths = [
            path for lock in locks if (lock.stem in wanted) == used for path in (lock.with_suffix(""), lock)
        ]
        if paths:
            description = (
                f"{len(paths) // 2} downloads that {'the prefixes share' if used else 'no prefix needs'}"
            )
            yield Entry("packages", name, state, description, tuple(paths))


def _file_stats(entry: Entry) -> Iterator[os.stat_result]:
    for root in entry.paths:
        for folder, _, names in () if root.is_symlink() else os.walk(root):
            for name in names:
                with suppress(FileNotFoundError):  # A build is running.
                    yield os.lstat(f"{folder}/{name}")
