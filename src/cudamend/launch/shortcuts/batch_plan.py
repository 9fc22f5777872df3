"""Which compiles of a Make build form batches. The plan holds commands, so it lives in the cache."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Member(NamedTuple):
    source: str
    output: str
    """Both are real paths."""
    arguments: list[str]


class Batch(NamedTuple):
    """Objects with the same flags, which each link takes all or none of."""

    directory: str
    tool: str
    members: list[Member]


def read(folder: Path, generation: str) -> list[Batch]:
    path = folder / f"{generation}.plan"
    batches = json.loads(path.read_bytes()) if path.exists() else []
    return [
        Batch(directory, tool, [Member(*each) for each in members]) for directory, tool, members in batches
    ]


def extend(folder: Path, generation: str, foreseen: Iterable[Batch]) -> None:
    """An object keeps its batch for as long as the generation lasts."""
    batches = read(folder, generation)
    if not batches:
        shutil.rmtree(folder, ignore_errors=True)
    taken = {member.output for batch in batches for member in batch.members}
    if new := [batch for batch in foreseen if taken.isdisjoint(member.output for member in batch.members)]:
        write(folder / f"{generation}.plan", [*batches, *new])


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(content))
    os.replace(draft, path)
