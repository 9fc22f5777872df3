"""Writes changes to a tree so that they can always be undone.

The old content and the journal reach the disk before any source file changes, and each file is
replaced in one step. After a crash every file therefore holds a content that the journal knows.
"""

import hashlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.patch.history import History, Origin, Step, lines_of
from cudamend.storage import (
    STATE_FOLDER,
    damaged,
    inside,
    locked_tree,
    partial_writes,
    read_record,
    state_path,
    write_atomically,
    write_record,
)

FORMAT = 1
RESCUED = f"{STATE_FOLDER}/rescued"
_JOURNAL = "journal.json"


@dataclass(frozen=True)
class Undone:
    restored: list[str]
    removed: list[str]
    conflicts: list[str]
    """Files that the user changed after cudamend did. They are left as they are."""
    rescued: list[str] = field(default_factory=list)
    """Files of which the user's version went to `.cudamend/rescued`."""


def apply(
    root: Path, files: Mapping[str, bytes], on_rescue: Callable[[str], None] = lambda _message: None
) -> list[str]:
    """Writes `files` into the tree, and returns the paths whose content changed.

    Where that drops the user's lines from a file that cudamend added, `on_rescue` is told where they went.
    """
    is_current = all(_content(inside(root, path)) == content for path, content in files.items())
    if is_current and not _partial_writes(root, _load(root)):
        return []
    with locked_tree(root):
        journal = _load(root)
        old = {path: _content(inside(root, path)) for path in files}
        changed = sorted(path for path in files if files[path] != old[path])
        for partial in _partial_writes(root, [*journal, *changed]):
            partial.unlink()
        for path in changed:
            _require_writable(inside(root, path))
            history, content = _history(root, journal.get(path, [])), old[path]
            if content and _drops_edits(history, content, files[path]):
                _rescue(root, path, content)
                on_rescue(f"{path} was written anew; your edited version is in {RESCUED}/{path}")
            before = None if content is None else _keep(root, content)
            journal[path] = history.followed_by(Step(before, _keep(root, files[path])))
        _save(root, journal)
        # New files first: an interrupted run must not leave an include of a missing header.
        for path in sorted(changed, key=lambda name: old[name] is not None):
            write_atomically(inside(root, path), files[path])
    return changed


def undo(root: Path, *, force: bool = False) -> Undone:
    """Restores the tree. With `force`, later edits go too, and are kept in `.cudamend/rescued`."""
    undone = Undone([], [], [])
    if not state_path(root, _JOURNAL).exists():
        return undone
    with locked_tree(root):
        journal = _load(root)
        for partial in _partial_writes(root, journal):
            partial.unlink()
        origins = {path: _origin(root, path, steps) for path, steps in journal.items()}
        for path in sorted(origins, key=lambda name: (origins[name].digest is None, name)):
            file, origin = inside(root, path), origins[path]
            if origin.edits and not force:
                undone.conflicts.append(path)
                continue
            # A file that is kept may still include this one.
            if origin.digest is None and any(origins[kept].digest for kept in undone.conflicts):
                continue
            content = _content(file)
            original = _read_backup(root, origin.digest) if origin.digest else None
            if origin.edits:
                earlier = [_stored(root, digest) for digest in origin.edits if digest]
                for version in filter(None, [*earlier, content]):
                    _rescue(root, path, version)
                undone.rescued.extend([path] if content or any(earlier) else [])
            if original is None:
                file.unlink(missing_ok=True)
                undone.removed.append(path)
            elif content != original:
                write_atomically(file, original)
                undone.restored.append(path)
            del journal[path]
        _save(root, journal)
    return undone


def is_untouched_addition(root: Path, path: str) -> bool:
    """Whether cudamend added this file, and nobody has edited it since."""
    steps = _load(root).get(path)
    return bool(steps and _origin(root, path, steps) == Origin(None, ()))


def originals(root: Path) -> dict[str, bytes | None]:
    """What each changed file held before cudamend's work; None for one that cudamend added."""
    first = {path: _origin(root, path, steps).digest for path, steps in _load(root).items()}
    return {path: _read_backup(root, digest) if digest else None for path, digest in first.items()}


def _history(root: Path, steps: list[Step]) -> History:
    return History(steps, lambda digest: _stored(root, digest))


def _origin(root: Path, path: str, steps: list[Step]) -> Origin:
    content = _content(inside(root, path))
    return _history(root, steps).origin_of(None if content is None else _digest(content))


def _drops_edits(history: History, content: bytes, new: bytes) -> bool:
    """Only for a file that cudamend added: it writes those whole, and edits the others."""
    if not history.steps:
        return False
    origin = history.origin_of(_digest(content))
    dropped = lines_of(content).keys() - lines_of(new).keys()
    return origin.digest is None and bool(origin.edits) and bool(dropped - history.written_lines())


def _rescue(root: Path, path: str, content: bytes) -> None:
    """The newest version has the file's own name. Older ones are numbered, as `cp --backup` does."""
    newest = inside(root, f"{RESCUED}/{path}")
    earlier = _content(newest)
    if earlier not in (None, content):
        numbered = (inside(root, f"{RESCUED}/{path}.~{number}~") for number in itertools.count(1))
        newest.rename(next(place for place in numbered if _content(place) in (None, earlier)))
    write_atomically(newest, content)


def _partial_writes(root: Path, paths: Iterable[str]) -> list[Path]:
    folders = {inside(root, path).parent for path in paths}
    return [partial for folder in folders for partial in partial_writes(folder)]


def _require_writable(file: Path) -> None:
    folder = next(parent for parent in file.parents if parent.exists())
    if not os.access(folder, os.W_OK):
        raise CudamendError(
            f"{folder} is read-only, so nothing was changed", "Make it writable, or copy the tree."
        )


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _backup(root: Path, digest: str) -> Path:
    return state_path(root, f"originals/{digest}")


def _keep(root: Path, content: bytes) -> str:
    digest = _digest(content)
    if _stored(root, digest) is None:
        write_atomically(_backup(root, digest), content)
    return digest


def _stored(root: Path, digest: str) -> bytes | None:
    content = _content(_backup(root, digest))
    return content if content is not None and _digest(content) == digest else None


def _read_backup(root: Path, digest: str) -> bytes:
    if (content := _stored(root, digest)) is None:
        raise damaged(_backup(root, digest))
    return content


def _load(root: Path) -> dict[str, list[Step]]:
    path = state_path(root, _JOURNAL)
    record = read_record(path, FORMAT)
    try:
        journal = {
            name: [Step(step["before"], step["after"]) for step in steps]
            for name, steps in (record or {"files": {}})["files"].items()
        }
        if all(steps and all(map(_is_sound, steps)) for steps in journal.values()):
            return journal
    except (KeyError, TypeError, AttributeError):
        pass
    raise damaged(path)


def _is_sound(step: Step) -> bool:
    digests = [step.after] if step.before is None else step
    return all(re.fullmatch("[0-9a-f]{64}", str(digest)) for digest in digests)


def _save(root: Path, journal: Mapping[str, list[Step]]) -> None:
    files = {path: [step._asdict() for step in steps] for path, steps in sorted(journal.items())}
    write_record(state_path(root, _JOURNAL), FORMAT, {"files": files})
