"""Unpacks a tar or zip archive. Links are made after all files, so that no write passes through one."""

import lzma
import os
import shutil
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Literal

from cudamend.errors import CudamendError

_FAULTS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, KeyError)
_FINDER_FOLDER = "__MACOSX"
_LONGEST_LINK = 4096


@dataclass(frozen=True)
class _Member:
    name: str
    kind: Literal["file", "folder", "link", "other"]
    is_program: bool
    modified: float
    open: Callable[[], IO[bytes] | None]
    target: str = ""


def unpack(archive: Path, folder: Path, title: str) -> list[str]:
    """Fills the new `folder`, without the archive's one top folder. Returns the names that were left out."""
    try:
        with _members(archive) as members:
            return _write(_placed(members, title), folder)
    except (*_FAULTS, OSError) as error:
        # Decompressors report damage as an OSError with no number.
        if isinstance(error, OSError) and error.errno:
            raise
        reason = str(error).splitlines()[0].rstrip(":")
        raise CudamendError(
            f"{title} is damaged, or is not a zip or tar archive: {reason}", "Download it again."
        ) from None


def _placed(members: list[_Member], title: str) -> dict[PurePosixPath, _Member]:
    placed = {}
    for member in members:
        as_on_windows = PureWindowsPath(member.name)
        if as_on_windows.anchor or ".." in as_on_windows.parts:
            raise CudamendError(
                f"{title} holds {member.name}, which leads out of its folder", "Nothing was unpacked."
            )
        path = PurePosixPath(member.name)
        if path.parts and path.parts[0] != _FINDER_FOLDER and not path.parts[0].startswith("._"):
            placed[path] = member
    if not placed:
        raise CudamendError(f"{title} is empty", "Download it again.")
    tops = {PurePosixPath(path.parts[0]) for path in placed}
    top = tops.pop()
    if tops or (top in placed and placed[top].kind != "folder"):
        return placed
    return {path.relative_to(top): member for path, member in placed.items() if path != top}


def _write(placed: dict[PurePosixPath, _Member], folder: Path) -> list[str]:
    folder.mkdir()
    folder = folder.resolve()
    left_out = [path for path, member in placed.items() if member.kind == "other"]
    for path, member in placed.items():
        if member.kind == "folder":
            (folder / path).mkdir(parents=True, exist_ok=True)
        elif member.kind == "file":
            _write_file(member, folder / path)
    links = {path: member.target for path, member in placed.items() if member.kind == "link"}
    for path, target in links.items():
        if not target or not _is_plain(folder / path.parent) or os.path.lexists(folder / path):
            left_out.append(path)
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).symlink_to(target)
    # Only with all links in place can one tell where each leads.
    made = [path for path in links if path not in left_out]
    escaping = [path for path in made if _escapes(folder, path)]
    for path in escaping:
        (folder / path).unlink()
    return sorted(map(str, [*left_out, *escaping]))


def _is_plain(place: Path) -> bool:
    return Path(os.path.realpath(place)) == place


def _escapes(folder: Path, path: PurePosixPath) -> bool:
    return not Path(os.path.realpath(folder / path)).is_relative_to(folder)


def _write_file(member: _Member, file: Path) -> None:
    if not (content := member.open()):
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    create = partial(os.open, mode=0o777 if member.is_program else 0o666)
    with content, open(file, "xb", opener=create) as written:
        shutil.copyfileobj(content, written)
    # Make would otherwise regenerate `configure` and its kin, with tools that may be absent.
    os.utime(file, (time.time(), min(max(member.modified, 0), time.time())))


@contextmanager
def _members(archive: Path) -> Iterator[list[_Member]]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield [_tar_member(tar, entry) for entry in tar]
    else:
        with zipfile.ZipFile(archive) as zipped:
            yield [_zip_member(zipped, entry) for entry in zipped.infolist()]


def _tar_member(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> _Member:
    """A hard link becomes a copy of the member that it names."""
    mode = stat.S_IFDIR if entry.isdir() else stat.S_IFLNK if entry.issym() else stat.S_IFREG
    kind = "other" if entry.isdev() else _kind(mode)
    opener = partial(tar.extractfile, entry)
    return _Member(entry.name, kind, bool(entry.mode & stat.S_IXUSR), entry.mtime, opener, entry.linkname)


def _zip_member(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> _Member:
    # PowerShell writes backslashes.
    name, mode = entry.filename.replace("\\", "/"), entry.external_attr >> 16
    kind = "folder" if name.endswith("/") else _kind(mode)
    target = os.fsdecode(zipped.open(entry).read(_LONGEST_LINK)) if kind == "link" else ""
    modified = time.mktime((*entry.date_time, 0, 0, -1))
    return _Member(name, kind, bool(mode & stat.S_IXUSR), modified, partial(zipped.open, entry), target)


def _kind(mode: int) -> Literal["file", "folder", "link"]:
    return "folder" if stat.S_ISDIR(mode) else "link" if stat.S_ISLNK(mode) else "file"
