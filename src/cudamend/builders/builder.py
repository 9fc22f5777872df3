"""What every builder offers, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from cudamend.settings import Settings
from cudamend.toolchain.request import ANY_RELEASE, Span
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.downloads import Download
from cudamend.versions import Version


@dataclass(frozen=True)
class Needs:
    """What a build asks of the toolchain, as far as reading the tree can tell."""

    libraries: frozenset[str] = frozenset()
    """Names from `facts/libraries.toml`."""
    defines: frozenset[str] = frozenset()
    """Macros that the build will define, which decide the `#include` lines that count."""
    tools: Mapping[str, Version] = field(default_factory=dict)
    standard: int = 0
    cuda: tuple[Version, str] | None = None
    """A CUDA release that the build is bound to, and by what."""
    torch: Version | None = None
    span: Span = ANY_RELEASE
    downloads: Sequence[Download] = ()
    """What the build itself will fetch."""
    library_versions: Mapping[str, Version] = field(default_factory=dict)
    """Releases that the build is bound to and the toolchain does not supply, such as the user's NumPy."""
    gpu: bool = True
    """False where the user's own settings switch CUDA off; likewise `cudnn`."""
    cudnn: bool = True
    reads_includes: bool = True
    """Whether libraries that the source includes must be provided too."""


@dataclass(frozen=True)
class Job:
    toolchain: Toolchain
    jobs: int
    rebuild: bool = False
    """Outputs in the tree came from another toolchain or other switches."""
    edited: Sequence[str] = ()
    """Source files that were ported just now, and are worth compiling first."""
    exported: bool = False
    """The plan becomes a script, which must not carry this shell's environment."""


@dataclass(frozen=True)
class Step:
    title: str
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    optional: bool = False
    """A part that nobody asked for. Its failure is reported, and does not fail the build."""
    hides_errors: bool = False
    """It may end with status 0 although a compiler failed, as scripts do."""
    keeps_going: bool = False
    """It builds separate programs, and goes on to the others when one fails."""
    precheck: "Callable[[], Sequence[Step]] | None" = None
    """Called just before the step, for quick steps that show a bad port early. May run the tree's code."""


@dataclass(frozen=True)
class Plan:
    steps: Sequence[Step]
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Settings files to write, by path in the tree. They go through the journal."""
    switches: Mapping[str, str] = field(default_factory=dict)
    """The choices that shape the output. When one changes, everything is rebuilt."""
    stale: Sequence[Path] = ()
    """Caches of the build system that another toolchain left, to be deleted first."""
    outputs: Sequence[str] = ()
    """Glob patterns, from the tree's root, for products that no linker writes, such as wheels."""
    notes: Sequence[str] = ()
    compiles: bool = True
    """False where it only configures, so that no product is expected."""
    cmake_folders: Sequence[Path] = ()
    """Where CMake keeps its cache. An exported script looks there for an old one."""


class Builder(Protocol):
    """One build in a tree. Neither method runs anything from the tree or writes to it."""

    settings: Settings
    system: str
    folder: str
    """Relative to the tree; empty for its root."""

    def needs(self) -> Needs: ...

    def plan(self, job: Job) -> Plan: ...
