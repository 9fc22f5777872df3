"""Brings a source into a folder of its own: whole or not at all, and never over existing files."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cudamend import offline
from cudamend.errors import CudamendError
from cudamend.inputs.sources import Archive, Repository, Source, without_secrets
from cudamend.storage import locked_tree, read_record, state_path, write_record

FORMAT = 1
_RECORD = "source.json"

Say = Callable[[str, str], None]
"""Takes a label and a text."""


@contextmanager
def tree_of(source: Source, into: Path | None, say: Say, *, dry_run: bool = False) -> Iterator[Path]:
    """The folder to build. For a dry run, it is a temporary one that goes when the block ends."""
    if isinstance(source, Path):
        if into:
            raise CudamendError("--into is for a URL or an archive", "A folder is built where it is.")
        yield source
        return
    home = (into or Path(source.name)).resolve()
    if (earlier := _brought_earlier(source, home)) is not None:
        say("Note", f"{home} came from there earlier, and is built as it is now")
        yield _within(home, earlier)
        return
    if os.path.lexists(home) and (not home.is_dir() or any(home.iterdir())):
        raise CudamendError(
            f"{home} exists, and nothing is written over it",
            "Name a new folder with --into, or build that one by its path.",
        )
    if offline.is_offline() and not _is_local(source):
        raise CudamendError(f"{_title(source)} has not been fetched into {home}", offline.REMEDY)
    say("Fetch", f"{_title(source)} into {home}")
    if dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch).resolve() / home.name
            yield _within(draft, _bring(source, draft, say))
    else:
        yield _within(home, _settle(source, home, say))


def _settle(source: Repository | Archive, home: Path, say: Say) -> str:
    home.parent.mkdir(parents=True, exist_ok=True)
    # An empty folder stays the same folder: it may be a mount point, or a shell's working directory.
    is_there = home.is_dir()
    with tempfile.TemporaryDirectory(dir=home if is_there else home.parent, prefix=".cudamend-") as scratch:
        draft = Path(scratch) / "tree"
        folder = _bring(source, draft, say)
        _within(draft, folder)
        with locked_tree(draft):
            write_record(state_path(draft, _RECORD), FORMAT, {"source": _identity(source), "folder": folder})
        if is_there:
            for entry in list(draft.iterdir()):
                entry.rename(home / entry.name)
        else:
            draft.rename(home)
    return folder


def _bring(source: Repository | Archive, draft: Path, say: Say) -> str:
    """Returns the folder in it that was asked for."""
    from cudamend.inputs import archives, download, git

    if isinstance(source, Repository):
        return git.clone(source, draft)
    file = source.place
    if not isinstance(file, Path):
        url, file = file, draft.with_name(f"{draft.name}.download")
        download.download(url, file)
    if left_out := archives.unpack(file, draft, _title(source)):
        say("Note", f"left out as devices, or as links that lead out of the tree: {', '.join(left_out)}")
    return ""


def _brought_earlier(source: Repository | Archive, home: Path) -> str | None:
    with suppress(CudamendError, OSError):
        record = read_record(state_path(home, _RECORD), FORMAT)
        if record and record.get("source") == _identity(source):
            return str(record.get("folder", ""))
    return None


def _is_local(source: Repository | Archive) -> bool:
    place = source.url if isinstance(source, Repository) else source.place
    return isinstance(place, Path) or place.startswith("file:")


def _within(home: Path, folder: str) -> Path:
    root = (home / folder).resolve()
    if not (root.is_dir() and root.is_relative_to(home)):
        raise CudamendError(f"the repository has no folder {folder}", "Check the address.")
    return root


def _identity(source: Repository | Archive) -> str:
    if isinstance(source, Archive) and isinstance(source.place, Path):
        with source.place.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return _title(source)


def _title(source: Repository | Archive) -> str:
    if isinstance(source, Archive):
        return without_secrets(str(source.place))
    return without_secrets(source.url) + (f"@{source.ref}" if source.ref else "")
