"""Compiles several sources as one, where they cannot affect each other.

Each compile goes through the launcher again, which takes its turn, caches it and records it.
"""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cudamend.launch import launcher
from cudamend.launch.options import Option, listed_in, words_of
from cudamend.launch.shortcuts import leaks, preprocessed
from cudamend.launch.shortcuts.leaks import Unit
from cudamend.launch.shortcuts.preprocessed import UnfitError

Group = list[str]
Mapper = Callable[..., Iterable[list[Group]]]

FEWEST, MOST = 3, 12
"""Sources in a group."""
_OF_ONE_FILE = {"", "-o", "-c", "-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"}


def shared_flags(options: Iterable[Option]) -> list[str]:
    return words_of([option for option in options if option.name not in _OF_ONE_FILE])


def write_listing(listing: str, output: str, inputs: Iterable[str], *, with_stand_ins: bool = False) -> None:
    """With stand-ins, as `-MP` writes them, make goes on where an input was deleted."""
    escaped = [
        path.replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")
        for path in (output, *dict.fromkeys(inputs))
    ]
    rules = [
        f"{escaped[0]}: {' '.join(escaped[1:])}",
        *(f"{path}:" for path in escaped[1:] if with_stand_ins),
    ]
    Path(listing).write_bytes(os.fsencode("".join(f"{rule}\n" for rule in rules)))


class Merger:
    """For the sources of one language and one set of flags. Its files are in `folder`."""

    def __init__(
        self,
        compiler: list[str],
        suffix: str,
        folder: Path,
        config: Mapping[str, Any],
        policy: Mapping[str, Any],
    ) -> None:
        self.compiler, self.suffix, self.folder, self.policy = compiler, suffix, folder, policy
        self.linker = [f"{config['view']}/bin/g++", "-r", "-nostdlib"]
        self.is_own = preprocessed.own_test(policy["tree"], config["fixed_folders"])

    def has_own_flags(self, source: str) -> bool:
        special = {path for kind in ("standards", "warned", "dialects") for path in self.policy.get(kind, ())}
        return os.path.relpath(source, self.policy["tree"]) in special

    def object_of(self, group: Group) -> Path:
        """Named by paths within the tree, so that another checkout hits the compiler cache."""
        names = [os.path.relpath(source, self.folder) for source in group]
        return self.folder / f"{Path(group[0]).stem}-{hashlib.sha256(repr(names).encode()).hexdigest()[:8]}.o"

    def inputs_of(self, group: Group) -> list[str]:
        listed = listed_in(str(self.object_of(group).with_suffix(".d")))
        return [os.path.abspath(path) for path in (*group, *listed)]

    def unit(self, source: str) -> Unit | None:
        with tempfile.TemporaryDirectory(prefix="cudamend-") as scratch, suppress(UnfitError, OSError):
            text = Path(scratch, "text.ii")
            command = [*self.compiler, "-E", source, "-o", str(text)]
            if not subprocess.call(command, stderr=subprocess.DEVNULL):
                unit = leaks.read_unit(source, preprocessed.read(text, self.is_own))
                # Generated code may name, with `#line`, files that are not there.
                return unit if all(map(os.path.isfile, unit.own)) else None
        return None

    def groups(self, units: Sequence[Unit], size: int, each: Mapper = map) -> list[Group]:
        """Of two sources or more. `each` may prove them side by side."""
        groups: list[list[Unit]] = []
        for unit in units:
            fitting = (group for group in groups if len(group) < size)
            found = next(
                (group for group in fitting if all(leaks.can_share(unit, other) for other in group)), None
            )
            groups.append([unit]) if found is None else found.append(unit)
        return [group for proven in each(self._proven, groups) for group in proven]

    def _proven(self, units: list[Unit]) -> list[Group]:
        """Groups of those that the preprocessor gives unchanged when they stand together."""
        group = [unit.source for unit in units]
        merged = self.unit(self._source(group)) if len(units) > 1 else None
        unchanged = [unit for unit in units if merged and leaks.is_unchanged_in(unit, merged)]
        if len(unchanged) in (0, len(units)):
            return [group] if unchanged else []
        # What one file's order of headers has changed, it has often changed alike in all the others.
        changed = [unit for unit in units if unit not in unchanged]
        return [*self._proven(unchanged), *self._proven(changed)]

    def compile(self, group: Group) -> bool:
        made = self.object_of(group)
        made.unlink(missing_ok=True)
        listing = ["-MD", "-MF", str(made.with_suffix(".d"))]
        command = [*self.compiler, *listing, "-c", self._source(group), "-o", str(made)]
        # The errors of a merged file are nobody's: its sources are then compiled one by one.
        return not subprocess.call(command, stderr=subprocess.DEVNULL if len(group) > 1 else None)

    def _source(self, group: Group) -> str:
        if len(group) == 1:
            return group[0]
        merged = self.object_of(group).with_suffix(launcher.MERGED + self.suffix)
        lines = (f'#include "{os.path.relpath(source, self.folder)}"\n' for source in group)
        merged.write_bytes(os.fsencode("".join(lines)))
        return str(merged)
