"""What the launcher adds for one tree. The file lives in the cache, so a download cannot supply it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cudamend.launch import commands
from cudamend.launch.launcher import policy_name
from cudamend.merging import merged
from cudamend.storage import cache_home, state_path, write_atomically


@dataclass(frozen=True)
class Policy:
    """Folders and sources are relative to the tree."""

    standard: int = 0
    """The oldest C++ standard to allow; `standards` has it for single sources."""
    standards: Mapping[str, int] = field(default_factory=dict)
    include_dirs: tuple[str, ...] = ()
    searched_last: tuple[str, ...] = ()
    """Folders that nvcc searches only after the toolkit's own."""
    passed_over: tuple[str, ...] = ()
    """Folders that no compiler searches."""
    bases: tuple[str, ...] = ()
    """Where to look for a relative -I folder that is not in the working folder."""
    all_cuda: bool = False
    """nvcc takes C++ files as CUDA."""
    included_first: tuple[str, ...] = ()
    """Standard headers for every C++ and CUDA source."""
    warned: tuple[str, ...] = ()
    """Sources for which a plain -Werror is taken back."""
    dialects: Mapping[str, str] = field(default_factory=dict)
    """A flag with which gcc takes a source as its older releases did."""
    device_link: bool = False
    """A link by gcc gets the device link that its objects lack."""
    no_pie: bool = False
    compile_flags: list[str] = field(default_factory=list)
    link_flags: list[str] = field(default_factory=list)
    nvcc_flags: list[str] = field(default_factory=list)
    aliases: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Patterns for `-l` names, each with the libraries that take its place."""
    has_variants: bool = False
    """Its variants differ by macros that few files read, so the cache compares preprocessed text."""
    witnesses: tuple[str, ...] = ()
    """Files outside the tree whose change outdates every object, such as PyTorch's version file."""

    def __or__(self, other: "Policy") -> "Policy":
        return merged(self, other)


def folder() -> Path:
    return cache_home() / "policies"


def precompiled_folder() -> Path:
    return cache_home() / "precompiled"


def path_for(root: Path) -> Path:
    return folder() / policy_name(str(root))


def batches_folder(root: Path) -> Path:
    return path_for(root).with_suffix(".batches")


def generation_of(root: Path) -> str | None:
    """Marks the commands that ran here, in this cache, with the last build's toolchain and switches."""
    try:
        return str(json.loads(path_for(root).read_bytes())["generation"])
    except (FileNotFoundError, ValueError, KeyError):
        return None


@contextmanager
def in_force(
    root: Path, policy: Policy, generation: str, jobs: int, *, plain: bool = False
) -> Iterator[None]:
    """Commands are recorded within the block. The flags hold afterwards too, for `run`."""
    shortcuts = {
        "home": str(Path(__file__).parents[2]),
        "headers": str(precompiled_folder()),
        "batches": str(batches_folder(root)),
        "jobs": jobs,
    }
    lasting = asdict(policy) | {
        "tree": str(root),
        "generation": generation,
        "cached": not os.environ.get("CCACHE_DISABLE"),
        "is_plain": plain,
        "shortcuts": {} if plain else shortcuts,
    }
    recording = {
        "record": str(state_path(root, commands.RECORD)),
        "owner": os.getpid(),
        "jobs": jobs,
        "locks": str(path_for(root).with_suffix(".lock-")),
    }
    write_atomically(path_for(root), json.dumps(lasting | recording).encode())
    try:
        yield
    finally:
        write_atomically(path_for(root), json.dumps(lasting).encode())
