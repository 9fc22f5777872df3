"""Builds with the tree's CMakeLists.txt, on CMake 3 and 4."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from cudamend import process
from cudamend.builders import conventions
from cudamend.builders.builder import Job, Needs, Plan, Step
from cudamend.facts.libraries import libraries
from cudamend.settings import Settings
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies
from cudamend.tree.cmakelists import CMakeProject, is_true, read_cmake
from cudamend.tree.index import SourceTree

# The first release with CMAKE_CUDA_ARCHITECTURES and a FindCUDA that knows CUDA 12's libraries.
OLDEST_CMAKE = (3, 20)
_FIND_CUDA_COMMANDS = {"cuda_add_executable", "cuda_add_library", "cuda_compile"}
_BUILD_FOLDERS = ("build", "build-cudamend")
_PYTHON_VERSION = re.compile(r"(\w+_)?python_?version(_major)?", re.I)
_DOCUMENTATION = re.compile(r"(\w+_)?BUILD_DOC(S|UMENTATION)?", re.I)
_BLAS_VENDORS = {"openblas": "OpenBLAS", "mkl": "Intel10_64_dyn", "atlas": "ATLAS"}


class CMakeBuilder:
    system = "cmake"
    platform: Mapping[str, str] = {}
    """CMake's platform variables, where they are not those of Linux."""

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        self.tree, self.settings = tree, settings
        self.folder = posixpath.dirname(path)
        self._blas = conventions.chosen_blas(settings)

    def needs(self) -> Needs:
        project = self._project
        names = dependencies.named("package", project.packages | project.optional_packages)
        names |= dependencies.named("library", project.links - project.own_targets)
        words = (
            re.fullmatch(r"CUDA_(\w+?)_LIBRAR(?:Y|IES)|cuda_add_(\w+)_to_target", word, re.I)
            for word in project.mentioned
        )
        names |= dependencies.named("library", ((word[1] or word[2]).lower() for word in words if word))
        off = {
            switch[0]
            for name, value in self.settings.set.items()
            if (switch := conventions.gpu_switch(name)) and is_true(value) != switch[1]
        }
        if any(conventions.gpu_switch(name) == ("cudnn", True) for name in project.options):
            names.add("cudnn")
        return Needs(
            libraries=conventions.with_blas(names, self._blas),
            defines=frozenset(project.defines),
            tools={"cmake": max(project.minimum, OLDEST_CMAKE), "make": ()},
            gpu="gpu" not in off,
            cudnn=not off,
        )

    def plan(self, job: Job) -> Plan:
        source = self.tree.root / self.folder
        build = build_folder(source)
        values = self._toolchain_values(job.toolchain) | self._switches
        configure = [
            "cmake",
            "-S",
            ".",
            "-B",
            build.name,
            "-G",
            "Unix Makefiles",
            "--no-warn-unused-cli",
            "-Wno-dev",
        ]
        configure += [f"-D{name}={value}" for name, value in values.items()]
        cache = build / "CMakeCache.txt"
        remembered = cache.read_text(errors="replace") if cache.is_file() else ""
        ours = (
            f"={job.toolchain.tool('g++')}\n" in remembered
            and f"CMAKE_HOME_DIRECTORY:INTERNAL={source}\n" in remembered
        )
        stale = [cache, build / "CMakeFiles"] if remembered and (job.rebuild or not ours) else []
        # The Makefiles that CMake wrote configure again by themselves when the project changes.
        configured = (
            not stale
            and (build / "Makefile").exists()
            and all(_remembers(remembered, *item) for item in values.items())
        )
        steps = [] if configured else [Step("configure", configure, source)]
        for target in self.settings.target or [""]:
            arguments = [
                "cmake",
                "--build",
                build.name,
                "-j",
                str(job.jobs),
                *(["--target", target] if target else []),
            ]
            precheck = partial(self._edited_first, build, job) if len(steps) == (not configured) else None
            steps.append(Step(f"build {target}".strip(), arguments, source, precheck=precheck))
        # FindCUDA learns dependencies while it builds, and would configure and link again next time.
        if not (configured or job.exported) and _FIND_CUDA_COMMANDS & self._project.mentioned:
            steps.insert(2, replace(steps[1], title="settle FindCUDA's dependency lists", precheck=None))
        notes = (
            [f"{build.name} was configured with another toolchain, and is set up afresh"]
            if stale and not ours
            else []
        )
        return Plan(steps, switches=self._switches, stale=stale, notes=notes, cmake_folders=[build])

    @cached_property
    def _project(self) -> CMakeProject:
        return read_cmake(self.folder, conventions.reader(self.tree), {**self.platform, **self._switches})

    @cached_property
    def _switches(self) -> dict[str, str]:
        values: dict[str, str] = {}
        # Twice, because turning CUDA on may bring the switch for cuDNN into view.
        for _ in range(2):
            project = read_cmake(
                self.folder, conventions.reader(self.tree), {**self.platform, **values, **self.settings.set}
            )
            for name, default in project.options.items():
                switch = conventions.gpu_switch(name)
                if switch and "/" not in default:
                    values[name] = "ON" if switch[1] else "OFF"
                elif _PYTHON_VERSION.fullmatch(name) and default.startswith("2"):
                    values[name] = "3"
                elif _DOCUMENTATION.fullmatch(name):
                    values[name] = "OFF"
            values |= conventions.blas_switches(project.compared, self._blas)
        return values | dict(self.settings.set)

    def _toolchain_values(self, toolchain: Toolchain) -> dict[str, str]:
        root, project = toolchain.root, self._project
        values = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
            "CMAKE_INSTALL_PREFIX": self.tree.root / conventions.INSTALL_FOLDER,
            "CMAKE_C_COMPILER": toolchain.tool("gcc"),
            "CMAKE_CXX_COMPILER": toolchain.tool("g++"),
            "CMAKE_AR": toolchain.tool("ar"),
            "CMAKE_CUDA_COMPILER": toolchain.tool("nvcc"),
            "CMAKE_CUDA_ARCHITECTURES": ";".join(map(str, toolchain.archs)),
            "CUDA_TOOLKIT_ROOT_DIR": root,
            "CMAKE_LIBRARY_PATH": f"{root}/lib64;{root}/lib64/stubs",
            **conventions.locations(
                project.mentioned - {"CUDA_DIR", "MPI_DIR", "HDF5_DIR", "Boost_DIR"}, toolchain
            ),
        }
        if toolchain.isolated:
            values["CMAKE_IGNORE_PREFIX_PATH"] = "/usr;/usr/local;/"
            # Home-made finders know such folders under /usr alone, and may seek libraries with find_path.
            folders = [
                f"include/{one}" for name in toolchain.library_roots for one in libraries()[name].folders
            ]
            values["CMAKE_INCLUDE_PATH"] = ";".join(f"{toolchain.prefix}/{one}" for one in (*folders, "lib"))
        if self._blas in toolchain.library_roots and {"BLAS", "LAPACK"} & (
            project.packages | project.optional_packages
        ):
            values["BLA_VENDOR"] = _BLAS_VENDORS[self._blas]
        if python := toolchain.python:
            values |= dict.fromkeys(
                ("PYTHON_EXECUTABLE", "Python_EXECUTABLE", "Python3_EXECUTABLE"), python.executable
            )
            values["PYTHON_INCLUDE_DIR"] = python.include_dir
            name = f"libpython{python.version[0]}.{python.version[1]}.so"
            if library := next(python.library_dir.glob(name), None) if python.library_dir else None:
                values["PYTHON_LIBRARY"] = library
        for name in toolchain.library_roots:
            values |= libraries()[name].cmake
        return {name: str(value) for name, value in values.items()}

    def _edited_first(self, build: Path, job: Job) -> list[Step]:
        """Checks the syntax of ported files, and returns the check of the first that fails."""
        database = build / "compile_commands.json"
        edited = {str(self.tree.root / path) for path in job.edited if not path.endswith(".cu")}
        for entry in json.loads(database.read_bytes()) if edited and database.exists() else ():
            if entry["file"] in edited:
                edited.remove(entry["file"])
                step = Step(
                    "check the ported files",
                    [*shlex.split(entry["command"]), "-fsyntax-only"],
                    Path(entry["directory"]),
                )
                output = process.capture(step.arguments, cwd=step.folder, env=job.toolchain.environment())
                # A header that the build generates is not there yet, which proves nothing.
                if not output.ok and "No such file" not in output.text:
                    return [step]
        return []


def build_folder(source: Path) -> Path:
    free = (source / name for name in _BUILD_FOLDERS if _may_build_in(source / name))
    return next(free, source / _BUILD_FOLDERS[-1])


def _may_build_in(folder: Path) -> bool:
    if folder.is_symlink() or folder.is_file():
        return False
    return not folder.exists() or (folder / "CMakeFiles").exists() or not any(folder.glob("[!.]*"))


def _remembers(cache: str, name: str, value: str) -> bool:
    """Whether the cache holds `name`. Projects may rewrite paths, so only switches must be equal."""
    entry = re.search(rf"^{re.escape(name.partition(':')[0])}:\w+=(.*)", cache, re.M)
    return bool(entry and (entry[1] == value or "/" in value))
