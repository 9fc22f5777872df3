"""Which files come, by recorded commands, from today's sources with today's toolchain and switches."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from cudamend.launch.commands import Command, Record
from cudamend.launch.launcher import digest_of

_DEVICE_IMAGES = (".ptx", ".cubin", ".fatbin")


class Provenance:
    """Files are known by their content, so a build may move or copy what it made."""

    def __init__(self, root: Path, generation: str | None) -> None:
        self.root, self.record = root, Record(root)
        self.digest = cache(lambda path: digest_of(str(path)))
        recorded = self.record.new_commands() if generation else ()
        self.commands = [
            command for command in recorded if command.generation == generation and not command.failed
        ]
        self.latest = {path: command for command in self.commands for path in command.made}
        self._makers: dict[str | None, list[Command]] = defaultdict(list)
        for command in self.commands:
            for digest in filter(None, [*command.made.values(), command.entry.get("first_made")]):
                self._makers[digest].append(command)
        self._faults: dict[int, str | None] = {}

    def outputs(self) -> list[Path]:
        return [path for path in self.latest if path.is_file()]

    def products(self) -> list[Path]:
        """What was linked; or, where nothing was, what was compiled. Some may be gone."""
        linked = [path for path, maker in self.latest.items() if maker.links or path.suffix in _DEVICE_IMAGES]
        return linked or list(self.latest)

    def knows(self, path: Path) -> bool:
        return self.digest(path) in self._makers

    def fault_of(self, path: Path) -> str | None:
        """Why the file at `path` is not what a clean build would make; None if it is."""
        makers = self._makers.get(self.digest(path))
        if not makers:
            return "something other than this build has written it"
        faults = list(map(self._outdated, makers))
        return faults[-1] if all(faults) else None

    def ingredients(self, path: Path) -> Iterator[Path]:
        """Every file that went into the one at `path`."""
        pending, seen = [self.digest(path)], set[Path]()
        while pending:
            for maker in self._makers.get(pending.pop(), ())[-1:]:
                new = maker.inputs.keys() - seen
                seen |= new
                pending += (maker.inputs[name] for name in new)
                yield from new

    def _outdated(self, command: Command) -> str | None:
        if id(command) not in self._faults:
            self._faults[id(command)] = None  # Equal files can lead in a circle.
            faults = (self._changed(path, digest) for path, digest in command.inputs.items())
            self._faults[id(command)] = next(filter(None, faults), None)
        return self._faults[id(command)]

    def _changed(self, path: Path, digest: str | None) -> str | None:
        if makers := self._makers.get(digest):
            faults = list(map(self._outdated, makers))
            return faults[-1] if all(faults) else None
        if self.digest(path) == digest and path not in self.latest:
            return None
        return f"{os.path.relpath(path, self.root)} {'has changed since' if path.exists() else 'is gone'}"


def seal(root: Path, generation: str, new: Collection[Command], forgotten: Collection[Path] = ()) -> None:
    """Accepts what the build did to its own files after the `new` commands, and drops outdated entries."""
    known = Provenance(root, generation)
    fresh = {(command.output, *command.made.values()) for command in new}
    latest = {id(command): command for path, command in known.latest.items() if path not in forgotten}
    # One name may have served several compiles, as `tmp.o` does.
    wanted = {digest for command in latest.values() for digest in command.inputs.values()}
    wanted -= {digest for command in latest.values() for digest in command.made.values()}
    entries = []
    for command in known.commands:
        is_new = (command.output, *command.made.values()) in fresh
        if id(command) in latest and is_new:
            entries.append(_settled(command, known, new))
        elif id(command) in latest or wanted & set(command.made.values()):
            entries.append({**command.entry, "stderr": ""})
    known.record.replace(entries)


def _settled(command: Command, known: Provenance, new: Iterable[Command]) -> dict[str, Any]:
    """strip and ranlib change an output, several calls of ar fill one archive, and scratch files go."""
    inputs = dict(command.inputs)
    for earlier in new if command.tool == "ar" else ():
        inputs = {**earlier.inputs, **inputs} if earlier.output == command.output else inputs
    lasting = {path: digest for path, digest in inputs.items() if path.exists() or path in known.latest}
    return {
        **command.entry,
        "stderr": "",
        "inputs": {str(path): digest for path, digest in lasting.items()},
        "made": {str(path): known.digest(path) or digest for path, digest in command.made.items()},
        "first_made": command.made.get(command.output),
    }
