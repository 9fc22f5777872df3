"""Where cudamend keeps things, and how it writes them."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cudamend.errors import CudamendError

STATE_FOLDER = ".cudamend"
_PARTIAL_PREFIX = ".cudamend-"


def cache_home() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("CUDAMEND_HOME") or user_cache_path("cudamend")).expanduser().absolute()


def inside(root: Path, relative: str) -> Path:
    """`root / relative`, refused where a link or `..` would lead elsewhere: trees are downloads."""
    root = root.resolve()
    path = root / relative
    is_plain = "\0" not in relative and root in path.parents and path.resolve() == path
    if not is_plain or ".git" in path.relative_to(root).parts:
        raise CudamendError(
            f"{relative} is a link or leads out of the source of {root}",
            f"cudamend writes only to plain files in the tree. Remove the link, or {STATE_FOLDER} "
            "if that came with the download.",
        )
    return path


def state_path(root: Path, name: str) -> Path:
    return inside(root, f"{STATE_FOLDER}/{name}")


@contextmanager
def locked_tree(root: Path) -> Iterator[None]:
    """Creates the state folder and keeps other runs out of the tree. May be nested."""
    from filelock import FileLock, Timeout

    ignore = state_path(root, ".gitignore")
    if not ignore.exists():
        write_atomically(ignore, b"*\n")
    lock = FileLock(state_path(root, "lock"), timeout=5, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise CudamendError(f"another cudamend is working on {root}", "Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def write_atomically(path: Path, data: bytes, new_mode: int = 0o644) -> None:
    """Leaves the old content or the new, never a part. An existing file keeps its mode and owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=_PARTIAL_PREFIX, suffix=".tmp")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            if os.name == "posix":
                with suppress(PermissionError):
                    os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
            shutil.copymode(path, temporary)
        else:
            temporary.chmod(new_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def partial_writes(folder: Path) -> list[Path]:
    """What `write_atomically` leaves in `folder` when its process is killed."""
    return list(folder.glob(f"{_PARTIAL_PREFIX}*.tmp"))


def write_record(path: Path, format_version: int, content: Mapping[str, object]) -> None:
    write_atomically(path, json.dumps({"format": format_version, **content}, indent=1).encode() + b"\n")


def read_record(path: Path, format_version: int) -> dict[str, Any] | None:
    """What `write_record` stored, or None if there is no such file."""
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        found = record.pop("format")
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    if found != format_version:
        raise CudamendError(f"{path} has format {found}, which this release cannot read", "Upgrade cudamend.")
    return record


def damaged(path: Path) -> CudamendError:
    return CudamendError(f"{path} is damaged", "Restore it from a backup, or move it away to start afresh.")
