"""Builds with a batch file of the tree that takes its settings from the environment."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace

from cudamend.facts.msvc import VISUAL_STUDIOS, VisualStudio, studio_of
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.cmake.windows import ARCH_NAME, STUDIO_SETTING, WindowsCMakeBuilder, forward_slashes
from cudamend.systems.script import needs_of_commands
from cudamend.systems.system import Builder, Job, Needs, Procedure, Step
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.batch import read_batch
from cudamend.tree.cmakelists import is_true
from cudamend.tree.index import SourceTree

_ENTERS = re.compile(r"""^[ \t@]*(?:pushd|cd(?:\s+/d)?)\s+"?(\w[\w.\\-]*)"?\s*$""", re.I | re.M)
_SWITCH_WORDS = ("0", "1", "ON", "OFF", "TRUE", "FALSE", "YES", "NO")


class BatchBuilder(Builder):
    """`cmake` is the project that the script configures, driven directly where the script falls short."""

    system = "script"

    def __init__(
        self, tree: SourceTree, path: str, settings: Settings, cmake: WindowsCMakeBuilder | None
    ) -> None:
        super().__init__(tree, path, settings)
        self.cmake = cmake
        self.code, self.script = tree.source(path).code, read_batch(tree.source(path))
        # A script that finds the source from its own path is meant to be started from the project's root.
        self.folder = cmake.folder if cmake and "%~dp0" in self.code else posixpath.dirname(path)

    def guess(self) -> Needs:
        return self.cmake.guess() if self.cmake else needs_of_commands(self, self.code)

    def steps(self, job: Job) -> Procedure:
        notes = []
        if self.cmake and (lost := ", ".join(self._out_of_reach(self.cmake, job.toolchain))):
            if self.settings.system != "script":
                note = (
                    f"{self.path} has no setting for {lost}, so CMake is run directly, with its other choices"
                )
                return replace(self.cmake.steps(job), notes=[note])
            notes.append(f"{self.path} has no setting for {lost}; without --system script, CMake gets it")
        folder, environment = self.tree.root / self.folder, self._environment(job.toolchain)
        name = posixpath.relpath(self.path, self.folder or ".").replace("/", "\\")
        arguments = ["cmd", "/d", "/c", "call", f".\\{name}", *self.settings.target]
        entered = _ENTERS.findall(self.code) if self.script.configures else []
        return Procedure(
            [
                Step(
                    self.path, arguments, folder, {"CMAKE_BUILD_PARALLEL_LEVEL": str(job.jobs), **environment}
                )
            ],
            switches=environment,
            notes=notes,
            cmake_folders=[folder / one.replace("\\", "/") for one in entered[:1]],
        )

    def _out_of_reach(self, cmake: WindowsCMakeBuilder, toolchain: Toolchain) -> list[str]:
        """What CMake must be told and the script cannot pass on. Locations travel in the environment."""
        script, locations = self.script, cmake.locations(toolchain)
        lost = [
            f"{name}={value}"
            for name, value in cmake.chosen.items()
            if (
                name in self.settings.set
                or name in script.fixed
                or conventions.gpu_switch(name)
                or "BLAS" in name
            )
            and not (name in script.passed_on or name.upper() in script.settings or name in locations)
            and not _same(value, script.fixed.get(name, cmake.project.options.get(name, "")))
        ]
        has_arguments = re.search(r"%[*1]|%~1", self.code)
        return lost + [f"--target {one}" for one in self.settings.target if not has_arguments]

    def _environment(self, toolchain: Toolchain) -> dict[str, str]:
        settings, cmake = self.script.settings, self.cmake
        values = {}
        for name, default in settings.items():
            if switch := conventions.gpu_switch(name):
                values[name] = _spelled_like(default, switch[1])
            elif STUDIO_SETTING.fullmatch(name) and default.isdecimal():
                studio = studio_of(toolchain.msvc)
                values[name] = str(studio.year if len(default) == 4 else studio.number)
        for name, setting in self.script.passed_on.items() if cmake else ():
            if cmake and name in cmake.chosen:
                value = cmake.chosen[name]
                is_switch = value.upper() in _SWITCH_WORDS
                values[setting] = _spelled_like(settings[setting], is_true(value)) if is_switch else value
            elif cmake and ARCH_NAME.fullmatch(name) and "All" in cmake.project.compared.get(name, ()):
                # The port has put the wanted GPUs on that list. Detection would find none, or others.
                values[setting] = "All"
        asked = {name: forward_slashes(value) for name, value in self.settings.set.items()}
        locations = conventions.locations([*settings, *asked], toolchain)
        return values | asked | (cmake.locations(toolchain) if cmake else {}) | locations


def studio_named(values: Mapping[str, str]) -> VisualStudio | None:
    """The release that a script's setting or a CMake generator among `values` stands for."""
    numbers = [
        number
        for name, value in values.items()
        if STUDIO_SETTING.fullmatch(name) or value.startswith("Visual Studio")
        for number in re.findall(r"\d+", value)[:1]
    ]
    return next((one for one in VISUAL_STUDIOS if {str(one.number), str(one.year)} & set(numbers)), None)


def _same(wanted: str, given: str) -> bool:
    if wanted.upper() in _SWITCH_WORDS:
        return "$" not in given and is_true(wanted) == is_true(given)
    return wanted.lower() == given.lower()


def _spelled_like(default: str, position: bool) -> str:
    """Batch files compare text, so `ON` does not pass for `1`."""
    for off, on in (("OFF", "ON"), ("FALSE", "TRUE"), ("NO", "YES")):
        if default.upper() in (off, on):
            word = on if position else off
            return word if default.isupper() else word.lower()
    return str(int(position))
