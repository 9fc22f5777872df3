"""Turns a plan into a recipe for a script. Installs nothing, writes nothing, and needs no network."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend import state
from cudamend.export import changes
from cudamend.export.destination import Destination
from cudamend.export.linux_tools import LINKS, PACKAGES, LinuxTools, choose_linux
from cudamend.export.python_packages import ScriptPython
from cudamend.export.recipe import Recipe
from cudamend.export.variables import JOBS, PYTHON, TREE
from cudamend.export.windows_tools import WindowsTools, choose_windows
from cudamend.machine.interpreter import Interpreter
from cudamend.planning.plan import Plan
from cudamend.planning.planner import Planner
from cudamend.settings import Settings
from cudamend.storage import cache_home
from cudamend.systems.batch import BatchBuilder, studio_named
from cudamend.systems.cmake.windows import WindowsCMakeBuilder
from cudamend.systems.make.settings_file import escaped
from cudamend.systems.system import Step
from cudamend.toolchain.provision import Provision
from cudamend.toolchain.request import Request

# Builders take a number. This one is replaced by the script's variable afterwards.
_JOBS_STAND_IN = 918273645


@dataclass(frozen=True)
class Planned:
    tools: LinuxTools | WindowsTools
    recipe: Recipe
    plan: Plan
    why_archs: str
    python: str | None
    """The interpreter that the script takes unless it is told another."""


def plan_script(
    root: Path,
    settings: Settings,
    command: Sequence[str],
    destination: Destination,
    *,
    packaged: bool = False,
) -> Planned:
    machine, lessons = destination.machine, state.load(root).lessons
    remote = Interpreter(PYTHON, {"python": (3,)}) if machine.is_elsewhere else None
    planner = Planner(root, settings, command, machine, exported=True, remote_python=remote)
    own_python = ScriptPython(planner)
    planner.own_python = own_python if machine.platform == "linux" and not machine.is_elsewhere else None
    described: list[LinuxTools | WindowsTools] = []

    def describe(request: Request, pins: Sequence[str]) -> Provision:
        # A script lends no Cython: the next machine's Python must have its own.
        request = replace(request, tools=tuple(tool for tool in request.tools if tool[0] != "cython"))
        if machine.platform == "windows":
            builders = planner.read(lessons).builders
            scripts = (build for build in builders if isinstance(build, BatchBuilder | WindowsCMakeBuilder))
            preferred = next((studio_named(build.script.settings) for build in scripts), None)
            described.append(choose_windows(request, destination, planner.settings, preferred))
        else:
            tools = choose_linux(request, machine, pins, packaged=packaged)
            if planner.own_python and planner.read(lessons).frameworks and _is_personal(tools):
                tools = choose_linux(request, machine, pins, packaged=True)
            described.append(tools)
        return Provision(described[-1].toolchain, described[-1].choice, None)

    plan, tools = planner.plan(lessons, describe, _JOBS_STAND_IN), described[-1]
    packages = own_python.packages(plan)
    if (
        packages
        and isinstance(tools, LinuxTools)
        and not tools.choice.compiler
        and "python" not in plan.request.libraries
    ):
        specs = (*tools.choice.specs, f"python {packages.version}.*")
        tools = replace(tools, choice=replace(tools.choice, specs=specs))
    folders = [folder for procedure in plan.procedures for folder in procedure.cmake_folders]
    has_make = any(builder.system == "make" for builder in plan.project.builders)
    files = (changes.earlier_settings_files(root) if has_make else {}) | plan.settings_files
    recipe = Recipe(
        title=f"{tools.title}, for {', '.join(f'sm_{arch}' for arch in planner.archs)}",
        landmark=min(planner.tree.kinds, key=_likeness_to_a_build_file, default="."),
        patch=changes.full_patch(root, plan.port.files),
        steps=[_portable_step(step, plan, root) for step in plan.steps],
        cmake_folders=[folder.relative_to(root).as_posix() for folder in folders],
        settings_files={
            path: _portable(os.fsdecode(content), root)
            for path, content in files.items()
            if isinstance(tools, LinuxTools)
        },
        jobs=settings.jobs,
        notes=[
            *destination.notes,
            *tools.notes,
            *_notes(plan, root, folders),
            *(packages.notes if packages else _needed_frameworks(plan)),
        ],
        python=packages,
    )
    python = "python3" if packages else _python(plan, planner, packaged=packaged)
    return Planned(tools, recipe, plan, planner.why_archs, python)


def _is_personal(tools: LinuxTools) -> bool:
    """Whether it names a place that another machine is unlikely to have."""
    toolkit, compiler = tools.choice.toolkit, tools.choice.compiler
    places = [*([toolkit.root] if toolkit else []), *([compiler.cxx] if compiler else [])]
    return not all(f"{place}/".startswith(("/usr/", "/bin/", "/opt/cuda")) for place in places)


def _python(plan: Plan, planner: Planner, *, packaged: bool) -> str | None:
    python = plan.project.python
    if not (python or "python" in plan.request.libraries):
        return None
    usual = "python" if planner.machine.platform == "windows" or plan.request.python2 else "python3"
    if packaged and not python:
        return usual
    chosen = planner.settings.python or (
        python.executable if python and python.executable != PYTHON else None
    )
    return chosen.as_posix() if chosen and not chosen.is_relative_to(cache_home()) else usual


def _needed_frameworks(plan: Plan) -> list[str]:
    titles = (framework.title for framework in plan.project.frameworks)
    return [f"BUILD_PYTHON_EXE must have {title}, for this major release of CUDA" for title in titles]


def _notes(plan: Plan, root: Path, cmake_folders: Sequence[Path]) -> list[str]:
    notes = [note for procedure in plan.procedures if not procedure.stale for note in procedure.notes]
    for folder in (folder for folder in cmake_folders if (folder / "CMakeCache.txt").exists()):
        notes.append(
            f"{folder.relative_to(root).as_posix()} holds an old CMake cache, which the script sets aside"
        )
    return [*plan.project.notes, *notes]


def _portable_step(step: Step, plan: Plan, root: Path) -> Step:
    python = plan.project.python and str(plan.project.python.executable)
    return replace(
        step,
        arguments=[str(PYTHON) if word == python else _portable(word, root) for word in step.arguments],
        folder=step.folder.relative_to(root),
        environment={name: _portable(value, root) for name, value in step.environment.items()},
    )


def _portable(text: str, root: Path) -> str:
    cache, tree = re.escape(str(cache_home())), str(root)
    for pattern, variable in (
        (rf"{cache}/views/\w+", LINKS),
        (rf"{cache}/prefixes/\w+", PACKAGES),
        (rf"(?<![^\s=;:\"'])(?:{re.escape(tree)}|{re.escape(escaped(tree))})(?![^/\\\s;:\"'])", TREE),
        (str(_JOBS_STAND_IN), JOBS),
    ):
        text = re.sub(pattern, variable.as_posix(), text)
    return text


def _likeness_to_a_build_file(path: str) -> tuple[int, bool, str]:
    return path.count("/"), not re.search(r"(?i)(makefile|CMakeLists\.txt|setup\.py)$", path), path
