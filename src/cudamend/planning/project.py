"""The builds of a tree, the Python and the frameworks that they are for, and what they need together."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path

from cudamend.frameworks.framework import Framework, all_frameworks
from cudamend.machine.interpreter import Interpreter, executables, find_interpreter, read_interpreter
from cudamend.packages.environment import Environment
from cudamend.planning.python_needs import OwnPython, PythonNeed
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.choose import choose
from cudamend.systems.setuptools.package import package_builders
from cudamend.systems.system import Builder, Needs
from cudamend.systems.windows import choose_for_windows
from cudamend.tree.index import SourceTree
from cudamend.tree.python_imports import runs_on

_RECENT_PYTHON = (3, 10)


@dataclass(frozen=True)
class Project:
    builders: list[Builder]
    needs: Needs
    python: Interpreter | None = None
    frameworks: list[Framework] = field(default_factory=list)
    optional: list[Builder] = field(default_factory=list)
    """Bindings that nobody asked for, beside a native build."""
    notes: list[str] = field(default_factory=list)
    python_need: PythonNeed | None = None
    """What its own environment is made from, where it has one."""


def read_project(
    tree: SourceTree,
    settings: Settings,
    command: Sequence[str] = (),
    *,
    windows: bool = False,
    exported: bool = False,
    remote_python: Interpreter | None = None,
    own: OwnPython | None = None,
    binding_python: Interpreter | None = None,
) -> Project:
    """`remote_python` stands for that of another machine, which is taken to have whatever the tree needs.

    With `own`, the tree gets an environment that adds what the user's lacks; or else what `binding_python`
    lacks, for which the toolchain builds a binding.
    """
    if settings.is_package:
        builders = package_builders(tree, settings)
    else:
        builders = (choose_for_windows if windows else choose)(tree, settings, command)
    users = {kind: [builder for builder in builders if kind.detect(builder)] for kind in all_frameworks()}
    users = {kind: using for kind, using in users.items() if using}
    is_run = own and not binding_python and any(builder.has_programs for builder in builders)
    run_on = [kind for kind in all_frameworks() if is_run and runs_on(tree, kind.module)]
    wants_python = bool(users or run_on) or any(builder.needs_python for builder in builders)
    python = remote_python or binding_python
    python = (python or _interpreter(builders, list(users) or run_on, own)) if wants_python else python
    optional = [builder for builder in builders if not settings.python and _is_binding(builder, builders)]
    notes = []
    for kind in _spare_frameworks(users, python) if python and not remote_python else ():
        spare = users.pop(kind)
        builders = [builder for builder in builders if builder not in spare]
        notes.append(
            f"{spare[0].path} is left out: it is for {kind.title}; --python names a Python with that"
        )
    for kind in [kind for kind in users if not (remote_python or (python and kind.is_in(python)))]:
        if own and python and any(builder not in optional for builder in users[kind]):
            continue
        using = users.pop(kind)
        if kind.module == "torch" and any(
            builder.needs_python and builder not in optional for builder in using
        ):
            find_interpreter(using[0].settings.python, with_torch=True)  # Raises, and says what it tried.
        left_out = [builder for builder in using if builder in optional]
        builders = [builder for builder in builders if builder not in left_out]
        effect = f"{left_out[0].path} is left out" if left_out else "what is built against it will fail"
        notes.append(f"no Python here has {kind.title}, so {effect}; --python names one")
    with_python = [
        builder
        for builder in builders
        if builder.needs_python or any(builder in using for using in users.values())
    ]
    if with_python:
        python = python or find_interpreter(with_python[0].settings.python, with_torch=False)
    elif not (run_on or binding_python):
        python = None
    base, need = python, None
    if own and base:
        modules = tuple(kind.module for kind in list(users) or run_on[-1:])
        need = PythonNeed(
            tree, base, builders, modules, bool(binding_python), is_built_against_them=bool(users)
        )
        python = own.interpreter(need)
    for builder in with_python:
        builder.python = (
            base if builder.installs and base and all(kind.is_in(base) for kind in users) else python
        )
    for builder in builders if binding_python else ():
        builder.python = builder.python or python
    frameworks = [kind(python, using) for kind, using in users.items() if python]
    parts = [
        *(kind.needs(exported=exported) for kind in frameworks),
        *(builder.guess() for builder in builders),
    ]
    guessed = parts[len(frameworks) :]
    needs = replace(
        reduce(operator.or_, parts),
        gpu=any(part.gpu for part in guessed),
        cudnn=any(part.cudnn for part in guessed),
    )
    if base and with_python and not exported:
        borrowed = (str(kind) for kind in frameworks if kind.is_in(base))
        notes.append(" and its ".join([f"building for {base.executable}", *borrowed]))
    return Project(builders, needs, python, frameworks, optional, notes, need)


def _spare_frameworks(
    users: Mapping[type[Framework], list[Builder]], python: Interpreter
) -> list[type[Framework]]:
    """Where a tree has a build for each of several frameworks, the user wants that for their own."""
    wanted = [builder for kind, using in users.items() if kind.is_in(python) for builder in using]
    return [
        kind for kind, using in users.items() if wanted and not any(builder in wanted for builder in using)
    ]


def _interpreter(
    builders: Sequence[Builder], wanted: list[type[Framework]], own: OwnPython | None
) -> Interpreter | None:
    """The first that has most of `wanted`; or, with none, of the frameworks that the build files name."""
    wanted = wanted or [
        kind for kind in all_frameworks() if any(kind.module in build.text for build in builders)
    ]
    return best_interpreter(builders[0].tree.root, builders[0].settings.python, wanted, own)


def best_interpreter(
    root: Path, named: Path | None, wanted: Sequence[type[Framework]], own: OwnPython | None
) -> Interpreter | None:
    candidates = list(executables(named))
    if own and (last := own.last_base()):
        # The tree's own environment stands for the one that it was made on, active or not.
        own_folder = Environment.of(root).python.parent
        candidates = [last if path.parent == own_folder else path for path in candidates] + [last] * (
            not named
        )
    best, most = None, (-1, False)
    for python in filter(None, map(read_interpreter, candidates)):
        count = sum(kind.is_in(python) for kind in wanted)
        if count == len(wanted):
            return python
        # What it lacks is installed, and that takes a recent one.
        if (merit := (count, python.has_headers and python.packages["python"] >= _RECENT_PYTHON)) > most:
            best, most = python, merit
    return best


def _is_binding(builder: Builder, builders: Sequence[Builder]) -> bool:
    around = (other for other in builders if not other.needs_python and other.folder != builder.folder)
    return builder.needs_python and any(
        builder.path.startswith(conventions.prefix_of(other.folder)) for other in around
    )
