"""Plans a build that a script will run. Installs nothing, writes nothing, and needs no network."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend import porting
from cudamend.build import requirements
from cudamend.builders.batch import BatchBuilder, studio_named
from cudamend.builders.builder import Job, Needs, Plan, Step
from cudamend.builders.detect import detect
from cudamend.builders.make_settings import escaped
from cudamend.builders.setuptools import SetuptoolsBuilder
from cudamend.builders.windows import detect_windows
from cudamend.builders.windows_cmake import WindowsCMakeBuilder
from cudamend.built import state
from cudamend.export import changes
from cudamend.export.destination import Destination
from cudamend.export.linux_tools import LINKS, PACKAGES, LinuxTools, choose_linux
from cudamend.export.recipe import Recipe
from cudamend.export.variables import JOBS, PYTHON, TREE
from cudamend.export.windows_tools import WindowsTools, choose_windows
from cudamend.facts.cuda import DEFAULT_CUDA, complete_cuda, release_of
from cudamend.facts.gpus import DEFAULT_ARCH, Arch
from cudamend.facts.torch import CUDA_COMPONENTS, cxx_standard
from cudamend.machine.interpreter import Interpreter
from cudamend.machine.survey import Machine
from cudamend.rules import engine
from cudamend.settings import Settings
from cudamend.storage import cache_home
from cudamend.target import DEFAULT_TORCH
from cudamend.toolchain import record
from cudamend.toolchain.request import Request
from cudamend.tree.index import SourceTree

# Builders take a number. This one is replaced by the script's variable afterwards.
_JOBS_STAND_IN = 918273645
_OLDEST_CUDNN_ARCH = 30


@dataclass(frozen=True)
class Planned:
    tools: LinuxTools | WindowsTools
    recipe: Recipe
    port: engine.Port
    why_archs: str
    python: str | None
    """The interpreter that the script takes unless it is told another."""


class Planner:
    def __init__(
        self, root: Path, settings: Settings, command: Sequence[str], destination: Destination
    ) -> None:
        self.root, self.destination, self.machine = root, destination, destination.machine
        self.lessons = state.load(root).lessons
        settings = requirements.with_switches(settings, self.lessons)
        self.settings = settings = replace(settings, is_elsewhere=self.machine.is_elsewhere)
        # Another machine's toolkit cannot be read, and the target is settled only with the toolchain.
        self.tree = SourceTree(root, porting.porting_target(root, Settings(platform=self.machine.platform)))
        find = detect_windows if self.machine.platform == "windows" else detect
        self.builders = find(self.tree, settings, command)
        self.extensions = [one for one in self.builders if isinstance(one, SetuptoolsBuilder)]
        self.record = None if self.machine.is_elsewhere else record.load(root)

    def plan(self, *, packaged: bool = False) -> Planned:
        needs = self._needs()
        archs, why_archs = self._archs()
        request = requirements.request_for(self.tree, needs, self.settings, archs, self.lessons)
        tools = self._tools(request, max(needs.standard, self.lessons.standard), packaged=packaged)
        target = requirements.target_for(tools.toolchain, needs, self.settings)
        self.tree.retarget(replace(target, platform=self.machine.platform))
        port = engine.port(self.tree, engine.Selection(self.settings.select, self.settings.ignore))
        job = Job(tools.toolchain, _JOBS_STAND_IN, rebuild=True, exported=True)
        plans = [builder.plan(job) for builder in self.builders]
        recipe = Recipe(
            title=f"{tools.title}, for {', '.join(f'sm_{arch}' for arch in archs)}",
            landmark=min(self.tree.kinds, key=_likeness_to_a_build_file, default="."),
            patch=changes.full_patch(self.root, port.files),
            steps=[self._portable_step(step) for plan in plans for step in plan.steps],
            cmake_folders=[self._relative(one) for plan in plans for one in plan.cmake_folders],
            settings_files=self._settings_files(plans) if isinstance(tools, LinuxTools) else {},
            jobs=self.settings.jobs,
            notes=[*self.destination.notes, *tools.notes, *self._notes(plans)],
        )
        return Planned(tools, recipe, port, why_archs, self._python(request, packaged=packaged))

    def _needs(self) -> Needs:
        for builder in self.extensions if self.machine.is_elsewhere else ():
            builder.python = Interpreter(PYTHON, {"python": (3,)})
        needs, _ = requirements.combined_needs(self.tree, self.builders)
        # A script lends no Cython: the next machine's Python must have its own.
        needs = replace(
            needs, tools={name: oldest for name, oldest in needs.tools.items() if name != "cython"}
        )
        if not any(builder.uses_torch for builder in self.extensions):
            return needs
        # The next machine's PyTorch may come without the wheels that hold these headers here.
        torch = needs.torch or self.settings.torch or DEFAULT_TORCH
        return replace(needs, libraries=needs.libraries | CUDA_COMPONENTS, standard=cxx_standard(torch))

    def _archs(self) -> tuple[tuple[Arch, ...], str]:
        archs, why = requirements.choose_archs(self.settings, self.machine, self.record)
        if self.settings.arch or self.machine.gpus or self.record:
            return archs, why
        why = "the default, with PTX for later GPUs, since the machine has no GPU; --arch changes it"
        return (_default_arch(self.machine, self.settings),), why

    def _tools(self, request: Request, standard: int, *, packaged: bool) -> LinuxTools | WindowsTools:
        if self.machine.platform == "windows":
            kinds = (BatchBuilder, WindowsCMakeBuilder)
            scripts = [one.script.settings for one in self.builders if isinstance(one, kinds)]
            preferred = studio_named(scripts[0]) if scripts else None
            return choose_windows(request, self.destination, self.settings, preferred)

        def choose(wanted: Request) -> LinuxTools:
            pins = self.record.packages if self.record and wanted != request else []
            return choose_linux(wanted, self.machine, pins, packaged=packaged)

        tools = requirements.preferring_last_time(request, self.record, choose)
        return replace(tools, flags={**tools.flags, "standard": max(standard, tools.flags["standard"])})

    def _python(self, request: Request, *, packaged: bool) -> str | None:
        if not (self.extensions or "python" in request.libraries):
            return None
        usual = "python" if self.machine.platform == "windows" or request.python2 else "python3"
        if packaged and not self.extensions:
            return usual
        found = [one.python.executable for one in self.extensions if not self.machine.is_elsewhere]
        chosen = self.settings.python or next(iter(found), None)
        return chosen.as_posix() if chosen and not chosen.is_relative_to(cache_home()) else usual

    def _notes(self, plans: Sequence[Plan]) -> list[str]:
        notes = [
            note
            for builder, plan in zip(self.builders, plans, strict=True)
            for note in plan.notes
            if builder.system != "setuptools" and not (plan.stale and builder.system == "cmake")
        ]
        if any(builder.uses_torch for builder in self.extensions):
            notes.append(
                "the script's Python must have a PyTorch that was built with this major release of CUDA"
            )
        for folder in (
            one for plan in plans for one in plan.cmake_folders if (one / "CMakeCache.txt").exists()
        ):
            notes.append(f"{self._relative(folder)} holds an old CMake cache, which the script sets aside")
        return notes

    def _settings_files(self, plans: Sequence[Plan]) -> dict[str, str]:
        has_make = any(builder.system == "make" for builder in self.builders)
        files = changes.earlier_settings_files(self.root) if has_make else {}
        files |= {path: content for plan in plans for path, content in plan.files.items()}
        return {path: self._portable(os.fsdecode(content)) for path, content in files.items()}

    def _portable_step(self, step: Step) -> Step:
        interpreters = {str(builder.python.executable) for builder in self.extensions}
        return replace(
            step,
            arguments=[
                str(PYTHON) if word in interpreters else self._portable(word) for word in step.arguments
            ],
            folder=Path(self._relative(step.folder)),
            environment={name: self._portable(value) for name, value in step.environment.items()},
            precheck=None,
        )

    def _portable(self, text: str) -> str:
        cache, root = re.escape(str(cache_home())), str(self.root)
        for pattern, variable in (
            (rf"{cache}/views/\w+", LINKS),
            (rf"{cache}/prefixes/\w+", PACKAGES),
            (rf"(?<![^\s=;:\"'])(?:{re.escape(root)}|{re.escape(escaped(root))})(?![^/\\\s;:\"'])", TREE),
            (str(_JOBS_STAND_IN), JOBS),
        ):
            text = re.sub(pattern, variable.as_posix(), text)
        return text

    def _relative(self, folder: Path) -> str:
        return folder.relative_to(self.tree.root).as_posix()


def _default_arch(machine: Machine, settings: Settings) -> Arch:
    """Toolkits before 10 lack the default. Their oldest architecture has the most portable PTX."""
    is_bound = machine.platform == "windows" or settings.cuda_home
    usable = (one.version for one in machine.toolkits if is_bound and "nvcc" not in one.missing)
    archs = release_of(complete_cuda(settings.cuda) if settings.cuda else next(usable, DEFAULT_CUDA)).archs
    if DEFAULT_ARCH.number in archs:
        return DEFAULT_ARCH
    return Arch(min(number for number in archs if number >= _OLDEST_CUDNN_ARCH))


def _likeness_to_a_build_file(path: str) -> tuple[int, bool, str]:
    return path.count("/"), not re.search(r"(?i)(makefile|CMakeLists\.txt|setup\.py)$", path), path
