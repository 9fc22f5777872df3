"""A tree's own virtual environment. It lives in the cache, so a download cannot supply any of it."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.machine.site import Site
from cudamend.storage import cache_home, read_record, write_atomically, write_record

FORMAT = 1
RECORD = "environment.json"
_NATIVE_TOOLS = ("ninja", "cmake")
_SCRIPT_MARK = "# Written by cudamend.\n"
_PATHS_MODULE = """\
import site, sys
sys.path += {first}
for folder in {borrowed}:
    site.addsitedir(folder)
sys.path += {last}
"""


@dataclass(frozen=True)
class Record:
    tree: str
    base: str
    """The interpreter whose packages it sees."""
    version: list[int]
    framework: str = ""
    """The frameworks that it had then."""
    borrowed: list[str] = field(default_factory=list)
    """That interpreter's folders."""
    homes: list[str] = field(default_factory=list)
    """The folders from which what was built is imported."""
    is_filled: bool = False
    """An installation has run to its end, whatever it had to leave out."""
    settled: str = ""
    """A digest of what was asked for, once all of it is there."""
    relaxed: dict[str, str] = field(default_factory=dict)
    """Pins that could not be kept, each with the reason."""
    broken: list[str] = field(default_factory=list)
    """Pins that installed and did not import."""
    asked: list[str] = field(default_factory=list)
    """The names of what the tree needs, without what that depends on."""
    sources: dict[str, str] = field(default_factory=dict)
    """By name, the requirement from which a package was built."""


@dataclass(frozen=True)
class Environment:
    folder: Path

    @classmethod
    def of(cls, root: Path) -> "Environment":
        return cls(cache_home() / "environments" / hashlib.sha256(os.fsencode(root)).hexdigest()[:12])

    @property
    def python(self) -> Path:
        return self.folder / "bin/python"

    @property
    def built(self) -> Path:
        """Where the tree's own wheels are unpacked."""
        return self.folder / "built"

    @property
    def lock(self) -> Path:
        return self.folder.with_suffix(".lock")

    def record(self) -> Record | None:
        """None where it was never finished, or its interpreter is gone."""
        try:
            stored = read_record(self.folder / RECORD, FORMAT)
            found = Record(**stored) if stored else None
        except (CudamendError, TypeError):
            return None
        return found if found and self.python.exists() and Path(found.base).exists() else None

    def make(self, root: Path, base: Site, framework: str) -> Record:
        """Keeps what is there if it was made on the same interpreter."""
        record = self.record()
        if not record or (record.base, record.version[:2]) != (str(base.python), list(base.version[:2])):
            self.remove()
            output = process.capture([base.python, "-I", "-m", "venv", "--without-pip", self.folder])
            if not output.ok:
                raise CudamendError(
                    f"{base.python} cannot make a virtual environment: {output.text.strip()}",
                    "Name another interpreter with --python.",
                )
            record = Record(str(root), str(base.python), list(base.version), framework)
        record = replace(record, borrowed=list(base.folders))
        self.save(record)
        return record

    def remove(self) -> None:
        (self.folder / RECORD).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def packed(self) -> list[str]:
        """The packages of the tree's wheels that are not imported from their source."""
        return sorted(path.parent.name for path in self.built.glob("*/__init__.py"))

    def save(self, record: Record) -> None:
        packages = next(self.folder.glob("lib/python*/site-packages"))
        # The root comes last: its `utils` or `datasets` must hide nothing from a script in a subfolder.
        paths = _PATHS_MODULE.format(
            first=ascii([str(self.built), *record.homes]),
            borrowed=ascii(record.borrowed),
            last=ascii([record.tree]),
        )
        write_atomically(packages / "_cudamend_paths.py", paths.encode())
        # Python's own cache tells files apart only by their size and the second of their change.
        for compiled in packages.glob("__pycache__/_cudamend_paths.*"):
            compiled.unlink()
        write_atomically(packages / "cudamend.pth", b"import _cudamend_paths\n")
        write_record(self.folder / RECORD, FORMAT, asdict(record))

    def write_scripts(self, site: Site, base_scripts: Path, uv: str | None) -> None:
        """The user's `torchrun` or `pip` would start the user's interpreter, which sees nothing here."""
        scripts = {name: f"#!/bin/sh\n{_SCRIPT_MARK}exec {shlex.quote(str(base_scripts / name))} \"$@\"\n"
                   for name in _NATIVE_TOOLS if (base_scripts / name).exists()}  # fmt: skip
        if uv:
            words = "['uv', 'pip', *sys.argv[1:], '--python', sys.executable]"
            handing_over = f"import os, sys\nos.execv({uv!a}, {words})\n"
            scripts |= dict.fromkeys(("pip", "pip3"), self._script(handing_over))
        for distribution in reversed(site.installed.values()):
            for entry in distribution.entry_points.select(group="console_scripts"):
                if re.fullmatch(r"\w[\w.-]*", entry.name) and re.match(r"[\w.]+\s*:\s*[\w.]+", entry.value):
                    first = entry.attr.partition(".")[0]
                    call = f"if __name__ == '__main__':\n    sys.exit({entry.attr}())\n"
                    scripts[entry.name] = self._script(
                        f"import sys\nfrom {entry.module} import {first}\n{call}"
                    )
        for name, text in scripts.items():
            if not os.path.lexists(path := self.folder / "bin" / name):
                path.write_bytes(os.fsencode(text))
                path.chmod(0o755)

    def remove_scripts(self) -> None:
        for path in (self.folder / "bin").iterdir():
            if not path.is_symlink() and path.is_file() and _is_written_here(path):
                path.unlink()

    def variables(self, path: Sequence[str]) -> dict[str, str]:
        """As its activation sets them, with `path` behind it."""
        return {"VIRTUAL_ENV": str(self.folder), "PATH": os.pathsep.join([str(self.python.parent), *path])}

    def _script(self, code: str) -> str:
        return f"#!{self.python}\n{_SCRIPT_MARK}{code}"


def _is_written_here(script: Path) -> bool:
    with script.open("rb") as file:
        return _SCRIPT_MARK.encode() in file.read(500)
