"""Reads the launcher's record of compiler commands."""

import glob
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cudamend.storage import state_path, write_atomically

RECORD = "commands.jsonl"

_CMAKE_PROBE = re.compile(r"/CMakeFiles/(CMakeTmp|CMakeScratch|[\d.]+|Check\w+|Find\w+|FortranCInterface)\b")


@dataclass(frozen=True)
class Command:
    directory: Path
    arguments: list[str]
    sources: list[Path]
    output: Path | None
    links: bool
    failed: bool
    line: bytes
    end: int
    """Where in the record the next command starts."""


def read_commands(root: Path, start: int = 0) -> list[Command]:
    """The commands recorded from byte `start` on, without CMake's own probes."""
    path = state_path(root, RECORD)
    if not path.exists():
        return []
    with path.open("rb") as record:
        record.seek(start)
        commands = [one for line in record if (one := _parse(line, record.tell()))]
    return [one for one in commands if not _CMAKE_PROBE.search(f"{one.directory} {one.output}")]


def record_size(root: Path) -> int:
    path = state_path(root, RECORD)
    return path.stat().st_size if path.exists() else 0


def compact(root: Path) -> list[Command]:
    """Keeps the last successful command for each output, and returns those."""
    latest = {(one.output, *one.sources): one for one in read_commands(root) if not one.failed}
    content = b"".join(one.line for one in latest.values())
    if len(content) != record_size(root):
        write_atomically(state_path(root, RECORD), content)
    return list(latest.values())


def compilation_database(commands: Iterable[Command]) -> bytes:
    entries = [
        {"directory": str(one.directory), "file": str(source), "arguments": one.arguments}
        for one in commands
        for source in one.sources
        if source.exists()
    ]
    return json.dumps(sorted(entries, key=lambda entry: str(entry["file"])), indent=1).encode() + b"\n"


def products(root: Path, commands: Iterable[Command]) -> list[Path]:
    """What was linked in the tree; or, where nothing was, what was compiled."""
    outputs = {one.output: one.links for one in commands if one.output and one.output.is_relative_to(root)}
    # What is linked among CMake's own files is a probe, such as one for the GPU.
    outputs = {path: links for path, links in outputs.items() if not (links and "CMakeFiles" in path.parts)}
    made = {path: links for path, links in outputs.items() if path.is_file()}
    # A build may move what it linked.
    moved = {path.name for path, links in outputs.items() if links and path not in made} - {"a.out"}
    found = (path for name in moved for path in root.glob(f"**/{glob.escape(name)}"))
    made |= {
        path: True
        for path in found
        if path.is_file() and not path.is_symlink() and "CMakeFiles" not in path.parts
    }
    linked = [path for path, links in made.items() if links or path.suffix in (".ptx", ".cubin", ".fatbin")]
    return sorted(linked or made)


def _parse(line: bytes, end: int) -> Command | None:
    try:
        entry = json.loads(line)
        directory = Path(entry["directory"])
        sources = [Path(os.path.normpath(directory / name)) for name in entry["sources"]]
        default = "a.out" if entry["links"] else sources and f"{sources[0].stem}.o"
        name = entry["output"] or default
        output = Path(os.path.normpath(directory / name)) if name else None
        return Command(
            directory, entry["arguments"], sources, output, entry["links"], entry["status"] != 0, line, end
        )
    except (ValueError, KeyError, TypeError):
        return None  # The end of a line that a kill cut short.
