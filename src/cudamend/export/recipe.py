"""A plan with nothing left in it that belongs to this checkout or to cudamend's cache."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cudamend.export.python_packages import PythonPackages
from cudamend.systems.system import Step
from cudamend.tree.index import EXPORT_MARK


@dataclass(frozen=True)
class Patch:
    content: bytes = b""
    witness: tuple[str, int] | None = None
    """A file and the size that it has only once the patch is applied."""


@dataclass(frozen=True)
class Recipe:
    title: str
    """The toolchain and the GPUs, in a line."""
    landmark: str
    """A file by which a script knows that it stands in the tree's root."""
    patch: Patch
    steps: Sequence[Step]
    """Their folders are relative to the tree, as are `cmake_folders` and the keys of `settings_files`."""
    cmake_folders: Sequence[str] = ()
    settings_files: Mapping[str, str] = field(default_factory=dict)
    jobs: int | None = None
    notes: Sequence[str] = ()
    python: PythonPackages | None = None

    def heading(self, *usage: str) -> list[str]:
        """Lines for a comment. Notes quote users' text, which must not end the comment."""
        notes = [f"Note: {note}" for note in self.notes]
        lines = [f"{EXPORT_MARK.decode()}, which it does not need.", self.title, "", *usage]
        lines += ["", *notes] if notes else []
        return ["".join(char if char.isprintable() else "?" for char in line) for line in lines]


def digest(*values: object) -> str:
    """Lets a script tell its own leftovers from those of another plan."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:12]
