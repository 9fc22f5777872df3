"""`.cudamend/build.json`: what the last build made, and what it had to learn."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cudamend.facts.libraries import BUILD_TOOLS, libraries
from cudamend.facts.package_names import Found, is_package_name
from cudamend.facts.standard_library import standard_headers
from cudamend.merging import merged
from cudamend.storage import damaged, read_record, state_path, write_record

FORMAT = 1
_NAME = "build.json"
OLD_DIALECTS = ("-std=gnu++14", "-std=gnu++98", "-fpermissive")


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
    """Variables of the tree's build that trying it showed to be needed."""
    goals: Mapping[str, str] = field(default_factory=dict)
    """By Makefile, the goal that makes the GPU code which its default goal leaves out."""
    standards: Mapping[str, int] = field(default_factory=dict)
    """Single sources that need a later standard than the build gives them."""
    vendored: tuple[str, ...] = ()
    """Files of other projects that the build compiles and that need a port."""
    generated: tuple[str, ...] = ()
    """Source files that the build writes. A port of them would not last."""
    found: Mapping[str, Found | None] = field(default_factory=dict)
    """By kind and name of what was missing, the package that holds it; None where that did not help."""
    included_first: tuple[str, ...] = ()
    """Standard headers that a header from outside the tree forgets."""
    tools: tuple[str, ...] = ()
    warned: tuple[str, ...] = ()
    """Sources in which this compiler finds warnings, under a plain -Werror."""
    device_link: bool = False
    """The build links relocatable device code with the host's compiler alone."""
    dialects: Mapping[str, str] = field(default_factory=dict)
    """C++ sources that compile only as an older compiler took them, each with one of `OLD_DIALECTS`."""
    no_pie: bool = False
    """Its programs link objects that are not position-independent."""
    relaxed_constexpr: bool = False
    """Device code calls constexpr functions of the host's library."""
    passed_over: tuple[str, ...] = ()
    """Include folders of the tree that hold only a library for which a packaged one stands in."""

    def __or__(self, other: "Lessons") -> "Lessons":
        return merged(self, other)


@dataclass(frozen=True)
class State:
    artifacts: list[str] = field(default_factory=list)
    cudnn: bool = False
    """Whether the artifacts must be linked with cuDNN."""
    fingerprint: dict[str, str] = field(default_factory=dict)
    """The toolchain and switches that the objects in the tree were made with."""
    lessons: Lessons = field(default_factory=Lessons)


def load(root: Path) -> State:
    """Keys that a later release added are passed over."""
    path = state_path(root, _NAME)
    stored = read_record(path, FORMAT)
    if stored is None:
        return State()
    try:
        artifacts, fingerprint = (
            list(map(str, stored.get("artifacts", ()))),
            dict(stored.get("fingerprint", {})),
        )
        return State(artifacts, bool(stored.get("cudnn")), fingerprint, _lessons(stored["lessons"]))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise damaged(path) from None


def _lessons(learnt: Mapping[str, Any]) -> Lessons:
    """A record may come with a download, so nothing in it may become a flag or a command."""

    def paths(name: str) -> tuple[str, ...]:
        return tuple(map(str, learnt.get(name, ())))

    def release(name: str) -> int | None:
        return int(learnt[name]) if learnt.get(name) else None

    switches = learnt.get("switches", {}).items()
    found = {key: _found(*fields) for key, fields in learnt.get("found", {}).items() if fields}
    return Lessons(
        libraries=tuple(name for name in learnt["libraries"] if name in libraries()),
        standard=int(learnt["standard"]),
        max_gcc=release("max_gcc"),
        own_compiler=bool(learnt["own_compiler"]),
        include_dirs=paths("include_dirs"),
        all_cuda=bool(learnt.get("all_cuda")),
        device_link=bool(learnt.get("device_link")),
        no_pie=bool(learnt.get("no_pie")),
        relaxed_constexpr=bool(learnt.get("relaxed_constexpr")),
        tools=tuple(name for name in paths("tools") if name in BUILD_TOOLS),
        searched_last=paths("searched_last"),
        passed_over=paths("passed_over"),
        newest_cuda=release("newest_cuda"),
        newest_cudnn=release("newest_cudnn"),
        switches={name: value for name, value in switches if re.fullmatch(r"\w+=\w*", f"{name}={value}")},
        goals={
            path: goal for path, goal in learnt.get("goals", {}).items() if re.fullmatch(r"\w[\w.-]*", goal)
        },
        standards={path: int(standard) for path, standard in learnt.get("standards", {}).items()},
        warned=paths("warned"),
        dialects={path: flag for path, flag in learnt.get("dialects", {}).items() if flag in OLD_DIALECTS},
        vendored=paths("vendored"),
        generated=paths("generated"),
        found={key: package for key, package in found.items() if package},
        included_first=tuple(name for name in paths("included_first") if name in standard_headers()),
    )


def _found(package: str, header: str, folder: str, header_only: bool, *_later: object) -> Found | None:
    is_plain = is_package_name(package) and re.fullmatch(r"(\w[\w.+-]*)?", folder)
    return Found(package, str(header), folder, bool(header_only)) if is_plain else None


def save(root: Path, state: State) -> None:
    if state != load(root):
        write_record(state_path(root, _NAME), FORMAT, asdict(state))
