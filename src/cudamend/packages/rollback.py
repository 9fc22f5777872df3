"""Puts an environment back as it was, where an installation does not end well."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from cudamend.machine.site import Site


@contextmanager
def undone_on_failure(site: Site, names: Iterable[str]) -> Iterator[None]:
    """`names` are the distributions that the block installs or replaces."""
    changed = set(names)
    folders = [folder for folder in (site.packages, site.scripts, site.prefix) if folder.is_dir()]
    before = {entry for folder in folders for entry in folder.iterdir()}
    old = _files_of(site, changed)
    with tempfile.TemporaryDirectory(prefix="cudamend-") as scratch:
        copies = {path: Path(scratch, str(number)) for number, path in enumerate(old)}
        for path, copy in copies.items():
            shutil.copy2(path, copy, follow_symlinks=False)
        try:
            yield
        except BaseException:
            _remove(_files_of(site, changed), site.packages)
            # What was cut off has no record of its files yet.
            for entry in {entry for folder in folders for entry in folder.iterdir()} - before:
                shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
            for path, copy in copies.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(copy, path)
            raise


def _files_of(site: Site, names: set[str]) -> list[Path]:
    def is_named(distribution: Distribution) -> bool:
        return "Name" in distribution.metadata and canonicalize_name(distribution.metadata["Name"]) in names

    found = filter(is_named, distributions(path=[str(site.packages)]))
    paths = {Path(os.path.normpath(site.packages / file)) for each in found for file in each.files or ()}
    return [path for path in paths if path.is_file() or path.is_symlink()]


def _remove(files: Iterable[Path], top: Path) -> None:
    for path in files:
        path.unlink()
        with suppress(OSError):
            for folder in (folder for folder in path.parents if top in folder.parents):
                folder.rmdir()
