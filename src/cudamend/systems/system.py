"""What a build system offers, and what it is given. A system is a module here with one `@system` class."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from cudamend.launch.policy import Policy
from cudamend.launch.shortcuts.batch_plan import Batch
from cudamend.machine.interpreter import Interpreter
from cudamend.merging import merged
from cudamend.process import Output
from cudamend.registry import import_all
from cudamend.settings import Settings
from cudamend.toolchain.request import Span
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import roles
from cudamend.tree.downloads import Download
from cudamend.tree.index import SourceTree
from cudamend.versions import Version

MENTIONS_CUDA = re.compile(r"nvcc|cuda|cudnn|\.cu\b", re.I)


@dataclass(frozen=True)
class Offer:
    """A build file that could be run."""

    builder: "type[Builder]"
    path: str
    rank: int
    """Where a folder has several offers, the lowest is taken."""
    has_gpu: bool = True
    drives: tuple[str, ...] = ()
    """The other build files that it accounts for: paths, and folders as `name/` or the root as ``."""
    stands_alone: bool = False
    """A build in a folder above it does not account for it without naming it."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def accounts_for(self, other: "Offer") -> bool:
        folders = () if other.stands_alone else tuple(name for name in self.drives if name[-1:] in ("", "/"))
        return other.path in self.drives or other.path.startswith(folders)


@dataclass(frozen=True)
class Needs:
    """What a build asks of the toolchain."""

    libraries: frozenset[str] = frozenset()
    """Names from `facts/libraries.toml`."""
    doubtful: frozenset[str] = frozenset()
    """Libraries that it may need. None is installed until the build shows that it does."""
    links_cudnn: bool = False
    tools: Mapping[str, Version] = field(default_factory=dict)
    """Programs, each with its oldest usable release."""
    standard: int = 0
    cuda: tuple[Version, str] | None = None
    """A CUDA release that the build is bound to, and by what."""
    torch: Version | None = None
    span: Span | None = None
    downloads: tuple[Download, ...] = ()
    """What the build itself will fetch."""
    library_versions: Mapping[str, Version] = field(default_factory=dict)
    """Releases that the build is bound to and the toolchain does not supply, such as the user's NumPy."""
    gpu: bool = True
    """False where the user's own settings switch CUDA off; likewise `cudnn`."""
    cudnn: bool = True
    toolkit: bool = True
    """False where it is sure to use nothing of CUDA, not even a header."""

    def __or__(self, other: "Needs") -> "Needs":
        # Sorted, so that the highest minimum of each tool wins.
        tools = dict(sorted([*self.tools.items(), *other.tools.items()]))
        return replace(merged(self, other), tools=tools)


@dataclass(frozen=True)
class Job:
    toolchain: Toolchain
    jobs: int
    rebuild: bool = False
    """Outputs in the tree came from another toolchain or other switches."""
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
    phase: Literal["configure", "compile"] = "compile"
    """While a build configures, a compile that fails is an answer and no fault."""


@dataclass(frozen=True)
class Procedure:
    """How one build of a tree is run."""

    steps: Sequence[Step]
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Settings files to write, by path in the tree. They go through the journal."""
    switches: Mapping[str, str] = field(default_factory=dict)
    """The choices that shape the output. When one changes, everything is rebuilt."""
    stale: Sequence[Path] = ()
    """Caches of the build system that another toolchain left, to be cleared first."""
    outputs: Sequence[str] = ()
    """Glob patterns, from the tree's root, for products that no linker writes, such as wheels."""
    notes: Sequence[str] = ()
    compiles: bool = True
    """False where it only configures, so that no product is expected."""
    cmake_folders: Sequence[Path] = ()
    """Where CMake keeps its cache. An exported script looks there for an old one."""
    python: Path | None = None
    """The interpreter that its modules are for, where the build itself was told which."""
    policy: Policy = field(default_factory=Policy)
    goals: Sequence[str] = ()
    """Files that it has a rule for, as far as reading tells. It may take an old one for current."""

    def steps_of(self, phase: str) -> list[Step]:
        return [step for step in self.steps if step.phase == phase]


@dataclass(frozen=True)
class Observation:
    """What the configured build really does."""

    libraries: frozenset[str] = frozenset()
    switches: Mapping[str, str] = field(default_factory=dict)
    """Values that turn on GPU code which is still off."""
    goal: str = ""
    """The same, where it takes another goal than the default."""
    compiles: int = 0
    """How many files it is going to compile; 0 if that is unknown."""
    batches: Sequence[Batch] = ()


Probe = Callable[[Sequence[str], Path], Output]
"""Runs a command in a folder, with the build's environment."""


class Builder:
    """One build in a tree. Only `observe` runs anything from the tree, and nothing here writes to it."""

    system: ClassVar[str]
    needs_python = False
    python: Interpreter | None = None
    """Set by the planner before `guess`, where `needs_python` or a framework calls for one."""
    is_independent = False
    """It reads nothing that another build makes, so it may run beside others like it."""
    installs = False
    """The user asked it to change their Python, so it gets that one and not the tree's own."""
    has_programs = True
    """False for a library, whose Python files are tools and samples that need no environment made."""
    follows_its_files = False
    """Whether it compiles again by itself when one of `files` changes."""

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        self.tree, self.path, self.settings = tree, path, settings
        self.folder = posixpath.dirname(path)

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        return iter(())

    @classmethod
    def for_command(cls, tree: SourceTree, command: Sequence[str], settings: Settings) -> "Builder | None":
        """The builder for a command of the user's, if this system can say more about it than a shell."""
        return None

    @property
    def files(self) -> list[str]:
        """The tree's files that say how to build."""
        return [self.path]

    @property
    def text(self) -> str:
        there = (path for path in self.files if (self.tree.root / path).is_file())
        return "\n".join(roles.text_of(self.tree, path) for path in there)

    @property
    def live_text(self) -> str:
        """`text` without the branches that its switches are known to rule out."""
        return self.text

    def preceded_by(self) -> "list[Builder]":
        """Builds that its author ran by hand first."""
        return []

    def guess(self) -> Needs:
        raise NotImplementedError

    def steps(self, job: Job) -> Procedure:
        raise NotImplementedError

    def downloads(self) -> Sequence[Download]:
        """What the build fetches by itself, and can take from `--downloads` instead."""
        return ()

    def observe(self, job: Job, probe: Probe) -> Observation:
        """Called after its configure steps, whether or not they succeeded."""
        return Observation()

    def switches(self, *, on: bool) -> dict[str, str]:
        """The switches that nobody chose and that can be turned that way, each with the word that does it."""
        return {}

    def unasked_binding(self) -> dict[str, str]:
        """The values that switch off a Python binding which nobody asked for, and which is no step apart."""
        return {}

    def reading(self, values: Mapping[str, str]) -> str:
        """What it would run with `values` set, as far as its files tell."""
        return ""


_B = TypeVar("_B", bound=type[Builder])
_BUILDERS: list[type[Builder]] = []


def system(name: str) -> Callable[[_B], _B]:
    """Registers a builder under its name for `--system`."""

    def register(builder: _B) -> _B:
        builder.system = name
        _BUILDERS.append(builder)
        return builder

    return register


def all_builders() -> list[type[Builder]]:
    import_all("cudamend.systems")
    return sorted(_BUILDERS, key=lambda builder: builder.__module__)
