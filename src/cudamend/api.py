"""`check`, `fix`, `undo` and `explain` for programs.

Options are those of `cudamend.toml`, and are laid over that file: `check(tree, cuda="12.9")`.
Whatever the command line would refuse raises `CudamendError`.
"""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

from cudamend import porting
from cudamend.errors import CudamendError
from cudamend.explain.analysis import analyse
from cudamend.explain.model import Diagnosis, Explanation
from cudamend.patch import journal
from cudamend.patch.diff import unified_diff
from cudamend.patch.journal import Undone
from cudamend.rules.engine import Finding
from cudamend.settings import load_settings

__all__ = [
    "CudamendError", "Diagnosis", "Explanation", "Finding", "Fixed", "Options", "Undone",
    "check", "explain", "fix", "undo",
]  # fmt: skip


class Options(TypedDict, total=False):
    cuda: str
    cudnn: str
    torch: str
    arch: str
    platform: str
    tune: bool
    tf32: bool
    select: list[str]
    ignore: list[str]
    written_for: dict[str, str] | list[str]


@dataclass(frozen=True)
class Fixed:
    changed: list[str]
    fixed: list[Finding]
    remaining: list[Finding]
    diff: bytes
    """The change as a patch for `git apply`."""


def check(tree: str | os.PathLike[str], **options: Unpack[Options]) -> list[Finding]:
    root = Path(tree).resolve()
    return porting.check(root, load_settings(root, options))


def fix(
    tree: str | os.PathLike[str], *, write: bool = True, safe_only: bool = False, **options: Unpack[Options]
) -> Fixed:
    root = Path(tree).resolve()
    port = porting.plan_fix(root, load_settings(root, options), safe_only=safe_only)
    diff = unified_diff(root, port.files)
    changed = journal.apply(root, port.files) if write else sorted(port.files)
    return Fixed(changed, port.fixed, port.remaining, diff)


def undo(tree: str | os.PathLike[str], *, force: bool = False) -> Undone:
    return journal.undo(Path(tree).resolve(), force=force)


def explain(log: str | bytes | Path) -> Explanation:
    """`log` is the text itself, or a `Path` to read it from."""
    if isinstance(log, Path):
        with log.open("rb") as file:
            return analyse(file)
    return analyse(io.BytesIO(log.encode(errors="replace") if isinstance(log, str) else log))
