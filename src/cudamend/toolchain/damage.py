"""Finds what a purge of old files, or a move of the cache, has done to installed packages."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

PackageRecord = Mapping[str, Any]
"""A package as the channel's index describes it, with its `fn`, `url` and `channel`."""

_ABOUT_THE_INSTALL = ("files", "paths_data", "link", "extracted_package_dir", "requested_specs")


def folder_name(record: PackageRecord) -> str:
    return f"{record['name']}-{record['version']}-{record['build']}"


def is_whole(package: Path) -> bool:
    """Whether an unpacked download still has all its files, at their sizes."""
    listing = _read(package / "info/paths.json")
    if not (listing and _read(package / "info/index.json")):
        return False
    for entry in listing.get("paths", ()):
        size = _size(f"{package}/{entry['_path']}")
        is_plain = entry.get("path_type") == "hardlink"
        if size is None or (is_plain and size != entry.get("size_in_bytes", size)):
            return False
    return True


def read_installed(prefix: Path, names: Iterable[str]) -> dict[str, dict[str, Any] | None]:
    """The installer's note on each package folder name; None where that is gone."""
    return {name: _read(note_on(prefix, name)) for name in names}


def note_on(prefix: Path, name: str) -> Path:
    return prefix / "conda-meta" / f"{name}.json"


def is_usable(prefix: Path, note: Mapping[str, Any] | None, package_cache: Path) -> bool:
    """An install writes its own path into files, so a package that moved with the cache is linked anew."""
    if not note:
        return False
    source = Path(note.get("extracted_package_dir", package_cache / "any")).parent
    if source != package_cache and source.resolve() != package_cache.resolve():
        return False
    return all(
        (size := _size(f"{prefix}/{entry['_path']}")) or (size == 0 and not entry.get("size_in_bytes"))
        for entry in note.get("paths_data", {}).get("paths", ())
        if not entry["_path"].endswith(".pyc")
    )


def record_in(note: Mapping[str, Any]) -> PackageRecord:
    return {key: value for key, value in note.items() if key not in _ABOUT_THE_INSTALL}


def _size(path: str) -> int | None:
    try:
        return os.lstat(path).st_size
    except OSError:
        return None


def _read(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return content if isinstance(content, dict) else None
