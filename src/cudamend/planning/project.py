"""The builds of a tree, the Python and the frameworks that they are for, and what they need together."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from cudamend.frameworks.framework import Framework, all_frameworks
from cudamend.machine.interpreter import Interpreter, executables, find_interpreter, read_interpreter
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.choose import choose
from cudamend.systems.system import Builder, Needs
from cudamend.systems.windows import choose_for_windows
from cudamend.tree.index import SourceTree


@dataclass(frozen=True)
class Project:
    builders: list[Builder]
    needs: Needs
    python: Interpreter | None = None
    frameworks: list[Framework] = field(default_factory=list)
    optional: list[Builder] = field(default_factory=list)
    """Bindings that nobody asked for, beside a native build."""
    notes: list[str] = field(default_factory=list)


def read_project(
    tree: SourceTree,
    settings: Settings,
    command: Sequence[str] = (),
    *,
    windows: bool = False,
    exported: bool = False,
    remote_python: Interpreter | None = None,
) -> Project:
    """`remote_python` stands for that of another machine, which is taken to have whatever the tree needs."""
    builders = (choose_for_windows if windows else choose)(tree, settings, command)
    users = {kind: [builder for builder in builders if kind.detect(builder)] for kind in all_frameworks()}
    users = {kind: using for kind, using in users.items() if using}
    wants_python = bool(users) or any(builder.needs_python for builder in builders)
    python = (remote_python or _interpreter(builders, list(users))) if wants_python else None
    optional = [builder for builder in builders if not settings.python and _is_binding(builder, builders)]
    notes = []
    for kind in [kind for kind in users if not (remote_python or (python and kind.is_in(python)))]:
        using = users.pop(kind)
        if kind.module == "torch" and any(
            builder.needs_python and builder not in optional for builder in using
        ):
            find_interpreter(using[0].settings.python, with_torch=True)  # Raises, and says what it tried.
        left_out = [builder for builder in using if builder in optional]
        builders = [builder for builder in builders if builder not in left_out]
        effect = f"{left_out[0].path} is left out" if left_out else "what is built against it will fail"
        notes.append(f"no Python here has {kind.title}, so {effect}; --python names one")
    for builder in builders:
        if builder.needs_python or any(builder in using for using in users.values()):
            builder.python = python or find_interpreter(builder.settings.python, with_torch=False)
    python = next((builder.python for builder in builders if builder.python), None)
    frameworks = [kind(python, using) for kind, using in users.items() if python]
    parts = [
        *(kind.needs(exported=exported) for kind in frameworks),
        *(builder.guess() for builder in builders),
    ]
    own = parts[len(frameworks) :]
    needs = replace(
        reduce(operator.or_, parts), gpu=any(part.gpu for part in own), cudnn=any(part.cudnn for part in own)
    )
    if python and not exported:
        notes.append(" and its ".join([f"building for {python.executable}", *map(str, frameworks)]))
    return Project(builders, needs, python, frameworks, optional, notes)


def _interpreter(builders: Sequence[Builder], wanted: list[type[Framework]]) -> Interpreter | None:
    """The first that has most of `wanted`; or, with none, of the frameworks that the build files name."""
    wanted = wanted or [
        kind for kind in all_frameworks() if any(kind.module in build.text for build in builders)
    ]
    best, most = None, -1
    for python in filter(None, map(read_interpreter, executables(builders[0].settings.python))):
        if (count := sum(kind.is_in(python) for kind in wanted)) > most:
            best, most = python, count
        if most == len(wanted):
            break
    return best


def _is_binding(builder: Builder, builders: Sequence[Builder]) -> bool:
    around = (other for other in builders if not other.needs_python and other.folder != builder.folder)
    return builder.needs_python and any(
        builder.path.startswith(conventions.prefix_of(other.folder)) for other in around
    )
