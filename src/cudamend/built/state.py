"""`.cudamend/build.json`: what the last build made, and what it had to learn."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cudamend.facts.libraries import libraries
from cudamend.storage import damaged, read_record, state_path, write_record

FORMAT = 1
_NAME = "build.json"


@dataclass(frozen=True)
class Lessons:
    """What failures showed the tree to need, beyond what reading it had."""

    libraries: tuple[str, ...] = ()
    standard: int = 0
    max_gcc: int | None = None
    own_compiler: bool = False
    include_dirs: tuple[str, ...] = ()
    """Folders of the tree that its build forgets to search."""
    all_cuda: bool = False
    """nvcc must take C++ files as CUDA, because they include Thrust's device algorithms."""
    searched_last: tuple[str, ...] = ()
    """Folders of the tree with an old CUB or Thrust, which must not hide the toolkit's from nvcc."""
    newest_cuda: int | None = None
    """With `newest_cudnn`: the last major release that has something which no rule ports."""
    newest_cudnn: int | None = None
    switches: Mapping[str, str] = field(default_factory=dict)
    """Makefile switches without which a product lacks a symbol."""


@dataclass(frozen=True)
class State:
    artifacts: list[str] = field(default_factory=list)
    cudnn: bool = False
    """Whether the artifacts must be linked with cuDNN."""
    fingerprint: dict[str, str] = field(default_factory=dict)
    """The toolchain and switches that the objects in the tree were made with."""
    inspected: str = ""
    """A digest of the artifacts as they were when they passed inspection."""
    lessons: Lessons = field(default_factory=Lessons)


def load(root: Path) -> State:
    path = state_path(root, _NAME)
    stored = read_record(path, FORMAT)
    if stored is None:
        return State()
    try:
        learnt = stored.pop("lessons")
        known = tuple(name for name in learnt["libraries"] if name in libraries())
        folders = tuple(map(str, learnt.get("include_dirs", ())))
        max_gcc, newest_cuda, newest_cudnn = (
            learnt.get(name) and int(learnt[name]) for name in ("max_gcc", "newest_cuda", "newest_cudnn")
        )
        switches = dict(learnt.get("switches", {}))
        return State(
            **stored,
            lessons=Lessons(
                known,
                int(learnt["standard"]),
                max_gcc,
                bool(learnt["own_compiler"]),
                folders,
                bool(learnt.get("all_cuda")),
                tuple(map(str, learnt.get("searched_last", ()))),
                newest_cuda,
                newest_cudnn,
                {
                    name: value
                    for name, value in switches.items()
                    if re.fullmatch(r"\w+=\w+", f"{name}={value}")
                },
            ),
        )
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None


def save(root: Path, state: State) -> None:
    if state != load(root):
        write_record(state_path(root, _NAME), FORMAT, asdict(state))
