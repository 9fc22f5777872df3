"""Builds a CMake project with MSVC, through Ninja or Visual Studio."""

import re
from collections.abc import Mapping
from dataclasses import replace

from cudamend.facts.msvc import studio_of
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.cmake.builder import CMakeBuilder, build_folder
from cudamend.systems.system import Job, Procedure, Step
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.batch import BatchScript
from cudamend.tree.cmakelists import CMakeProject, is_true
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

ARCH_NAME = re.compile(r"\w*ARCH_NAME")
STUDIO_SETTING = re.compile(r"(MSVC|VS)_?VER(SION)?", re.I)
_GENERATOR = "CMAKE_GENERATOR"
_NINJA_SWITCH = re.compile(r"(WITH|USE)_NINJA", re.I)
_WINDOWS_PATH = re.compile(r"(?:^|;)(?:[A-Za-z]:|\\)\\")


class WindowsCMakeBuilder(CMakeBuilder):
    """`wrapper` is the tree's own script for the project. Its choices hold where the user makes none."""

    platform: Mapping[str, str] = {"UNIX": "OFF", "WIN32": "ON", "MSVC": "ON"}

    def __init__(self, tree: SourceTree, path: str, settings: Settings, wrapper: BatchScript) -> None:
        asked = {name.upper(): value for name, value in settings.set.items()}
        self.script, self._script_settings = wrapper, wrapper.settings | asked
        values = {
            name: forward_slashes(value)
            for name, value in settings.set.items()
            if name.upper() not in (_GENERATOR, *wrapper.passed_on.values())
            # CMake has an MSVC_VERSION of its own, with other numbers.
            and not STUDIO_SETTING.fullmatch(name)
        }
        values |= {name: asked[setting] for name, setting in wrapper.passed_on.items() if setting in asked}
        super().__init__(tree, path, replace(settings, set=values))

    @property
    def project(self) -> CMakeProject:
        return self._project

    @property
    def chosen(self) -> dict[str, str]:
        """Without a choice of Python: ready-made Windows dependencies are bound to the tree's own."""
        return {
            name: value
            for name, value in self._switches.items()
            if name in self.settings.set or "python" not in name.lower()
        }

    def steps(self, job: Job) -> Procedure:
        toolchain, wrapper, python = job.toolchain, self.script, self.settings.python
        build = build_folder(self.tree.root / self.folder)
        generator, switches = self._generator(toolchain), self.chosen
        values = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
            "CMAKE_INSTALL_PREFIX:PATH": "install",
            **wrapper.fixed,
            **{
                name: wrapper.settings[one]
                for name, one in wrapper.passed_on.items()
                if wrapper.settings[one]
            },
            **self._compilers(toolchain, generator),
            **self._architectures(toolchain),
            **({"PYTHON_EXECUTABLE": forward_slashes(str(python))} if python else {}),
            **switches,
            **self.locations(toolchain),
        }
        # Run from the build folder, since the CMake beside an old Visual Studio may predate -S and -B.
        configure = ["cmake", "-G", generator, *_platform_flags(generator, toolchain), "--no-warn-unused-cli"]
        configure += [*(f"-D{name}={value}" for name, value in values.items()), ".."]
        compile_all = ["cmake", "--build", ".", "--config", values["CMAKE_BUILD_TYPE"]]
        environment = {"CMAKE_BUILD_PARALLEL_LEVEL": str(job.jobs)}
        builds = [
            Step(
                f"build {target}".strip(),
                compile_all + ["--target", target] * bool(target),
                build,
                environment,
            )
            for target in self.settings.target or [""]
        ]
        return Procedure(
            [Step("configure", configure, build), *builds], switches=switches, cmake_folders=[build]
        )

    def locations(self, toolchain: Toolchain) -> dict[str, str]:
        """Also for the names in the tree's find modules, which reading the project does not enter."""
        code = "\n".join(self.tree.source(path).code for path in self.tree.paths(Kind.CMAKE))
        names = {*re.findall(r"\w+", code), *self.settings.set, "CUDA_TOOLKIT_ROOT_DIR", "CUDAToolkit_ROOT"}
        # CMake takes these for the folders of package files.
        return conventions.locations(names - {"CUDA_DIR", "MKL_DIR"}, toolchain)

    def _generator(self, toolchain: Toolchain) -> str:
        studio, settings = studio_of(toolchain.msvc), self._script_settings
        switches = (is_true(value) for name, value in settings.items() if _NINJA_SWITCH.fullmatch(name))
        return settings.get(_GENERATOR) or (
            "Ninja" if next(switches, studio.has_installer) else studio.generator
        )

    def _compilers(self, toolchain: Toolchain, generator: str) -> dict[str, str]:
        if generator.startswith("Visual Studio"):
            return {}
        # With Ninja, CMake would prefer any MinGW on PATH.
        nvcc = toolchain.tool("nvcc.exe").as_posix()
        return {"CMAKE_C_COMPILER": "cl", "CMAKE_CXX_COMPILER": "cl", "CMAKE_CUDA_COMPILER": nvcc}

    def _architectures(self, toolchain: Toolchain) -> dict[str, str]:
        """No launcher stands before nvcc here, so the project's own variables must say it."""
        archs, project = list(map(str, toolchain.archs)), self._project
        values = {"CMAKE_CUDA_ARCHITECTURES": ";".join(archs)}
        for name in sorted(project.mentioned):
            if ARCH_NAME.fullmatch(name) and "Manual" in project.compared.get(name, ()):
                values[name] = "Manual"
            elif re.fullmatch(r"CUDA_ARCH_(BIN|PTX)", name):
                values[name] = " ".join(archs if name.endswith("BIN") else archs[-1:])
        return values


def forward_slashes(value: str) -> str:
    """CMake reads the backslashes of a path as escapes. Values that are no paths keep theirs."""
    return value.replace("\\", "/") if _WINDOWS_PATH.search(value) else value


def _platform_flags(generator: str, toolchain: Toolchain) -> list[str]:
    if not generator.startswith("Visual Studio") or generator.endswith("Win64"):
        return []
    has_toolsets = studio_of(toolchain.msvc).has_installer
    return ["-A", "x64", *(["-T", f"cuda={toolchain.cuda[0]}.{toolchain.cuda[1]}"] if has_toolsets else [])]
