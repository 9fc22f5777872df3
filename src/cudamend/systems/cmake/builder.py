"""Builds with the tree's CMakeLists.txt, on CMake 3 and 4."""

import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cudamend.facts.libraries import library_named
from cudamend.storage import state_path
from cudamend.systems import conventions
from cudamend.systems.cmake.local_copies import LocalCopies, local_copies, source_variable
from cudamend.systems.cmake.trace import Trace, trace_flags
from cudamend.systems.system import (
    MENTIONS_CUDA,
    Builder,
    Job,
    Needs,
    Observation,
    Offer,
    Probe,
    Procedure,
    Step,
    system,
)
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies, roles
from cudamend.tree.cmakelists import CMakeProject, is_true, read_cmake
from cudamend.tree.downloads import Download, declared_downloads
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

# The first release with CMAKE_CUDA_ARCHITECTURES and a FindCUDA that knows CUDA 12's libraries.
OLDEST_CMAKE = (3, 20)
_FIND_CUDA_COMMANDS = {"cuda_add_executable", "cuda_add_library", "cuda_compile"}
_BUILD_FOLDERS = ("build", "build-cudamend")
_PYTHON_VERSION = re.compile(r"(\w+_)?python_?version(_major)?", re.I)
_DOCUMENTATION = re.compile(r"(\w+_)?BUILD_DOC(S|UMENTATION)?", re.I)
_BLAS_VENDORS = {"openblas": "OpenBLAS", "mkl": "Intel10_64_dyn", "atlas": "ATLAS"}
_CUDA_LIBRARY = re.compile(r"CUDA_(\w+?)_LIBRAR(?:Y|IES)|cuda_add_(\w+)_to_target", re.I)
_CHOOSES_RELEASE = re.compile(r"""set\s*\(\s*CMAKE_BUILD_TYPE\s+"?Rel""", re.I)
_SAMPLE_HEADER = re.compile(r"helper_(cuda|functions|math|string|timer)\.h")
_TRACE = "cmake-trace.json"
_MOST_TRIALS = 12


@system("cmake")
class CMakeBuilder(Builder):
    follows_its_files = True
    platform: Mapping[str, str] = {}
    """CMake's platform variables, where they are not those of Linux."""

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for path in tree.paths(Kind.CMAKE):
            if posixpath.basename(path) == "CMakeLists.txt":
                code = tree.source(path).code
                # A top-level file may leave CUDA to the files that it includes or descends into.
                descends = re.search(r"\b(include|add_subdirectory)\b", code, re.I)
                below = (
                    dependencies.paths_under(tree, posixpath.dirname(path), Kind.CMAKE) if descends else []
                )
                has_gpu = any(MENTIONS_CUDA.search(tree.source(file).code) for file in (path, *below))
                yield Offer(cls, path, 30, has_gpu, conventions.driven_from(tree, path, code))

    @property
    def files(self) -> list[str]:
        return self._project.files

    @property
    def live_text(self) -> str:
        return self._project.live_text

    def guess(self) -> Needs:
        project = self._project
        possible = dependencies.named_in_cmake(project.calls, required=False)
        words = filter(None, map(_CUDA_LIBRARY.fullmatch, project.mentioned))
        possible |= dependencies.named("library", ((word[1] or word[2]).lower() for word in words))
        if any(conventions.gpu_switch(name) == ("cudnn", True) for name in project.options):
            possible.add("cudnn")
        needs = conventions.library_needs(self, self._required, possible, defines=project.defines)
        return replace(needs, tools={"cmake": max(project.minimum, OLDEST_CMAKE), "make": ()})

    def downloads(self) -> list[Download]:
        declared = declared_downloads(self._project, self.folder, conventions.reader(self.tree))
        return [found for found in declared if source_variable(found) not in self.settings.set]

    def steps(self, job: Job) -> Procedure:
        source = self.tree.root / self.folder
        build = build_folder(source)
        values = self._toolchain_values(job.toolchain) | self._switches
        cache = build / "CMakeCache.txt"
        remembered = cache.read_text(errors="replace") if cache.is_file() else ""
        marks = (f"={job.toolchain.tool('g++')}\n", f"CMAKE_HOME_DIRECTORY:INTERNAL={source}\n")
        is_ours = all(mark in remembered for mark in marks)
        stale = [cache, build / "CMakeFiles"] if remembered and (job.rebuild or not is_ours) else []
        # The Makefiles that CMake wrote configure again by themselves when the project changes.
        has_values = all(_remembers(remembered, name, value) for name, value in values.items())
        is_configured = not stale and has_values and (build / "Makefile").exists()
        tracing = [] if job.exported else trace_flags(str(self._trace))
        configure = Step("configure", [*_configure(build.name, values), *tracing], source, phase="configure")
        first, *others = [self._build_step(goal, build, job) for goal in self.settings.target or [""]]
        # FindCUDA learns dependencies while it builds, and would configure and link again next time.
        must_settle = not (is_configured or job.exported) and _FIND_CUDA_COMMANDS & self._project.mentioned
        settling = [replace(first, title="settle FindCUDA's dependency lists")] if must_settle else []
        steps = [*([] if is_configured else [configure]), first, *settling, *others]
        preparing = [replace(step, phase="configure") for step in self._copies.steps]
        steps = [replace(step, environment=self._copies.environment) for step in (*preparing, *steps)]
        is_foreign = stale and not is_ours and str(job.toolchain.root.parent) not in remembered
        notes = [f"{build.name} was configured with another toolchain, and is set up afresh"]
        return Procedure(
            steps,
            switches=self._switches,
            stale=stale,
            notes=notes if is_foreign else [],
            cmake_folders=[build],
        )

    def observe(self, job: Job, probe: Probe) -> Observation:
        root, source = self.tree.root, self.tree.root / self.folder
        trace = Trace.read(self._trace, build_folder(source), root)
        names = conventions.with_blas(dependencies.named_in_cmake(trace.calls, required=True), self._blas)
        is_switched_off = conventions.switched_off(self.settings.set)
        values = [
            pair for pair in trace.other_values() if pair[0] not in self._switches and not is_switched_off
        ]
        switches = {name: value for name, value in values if conventions.is_gpu_setting(name, value)}
        if any(conventions.gpu_switch(name) == ("cudnn", True) for name in switches):
            names |= {"cudnn"}
        is_whole = (build_folder(source) / "Makefile").exists()
        if (
            switches
            or trace.has_gpu_code
            or not is_whole
            or not dependencies.has_kernels(self.tree, self.folder)
        ):
            return Observation(names, switches)
        # No name says what turns the GPU code on, so each option is tried in a folder of its own.
        trial, known = state_path(root, "trial"), self._toolchain_values(job.toolchain) | self._switches
        for name, value in conventions.likeliest_first(values)[:_MOST_TRIALS]:
            trial.mkdir(exist_ok=True)
            probe([*_configure(str(trial), known | {name: value}), *trace_flags(str(trial / _TRACE))], source)
            has_gained = Trace.read(trial / _TRACE, trial, root).has_gpu_code
            shutil.rmtree(trial)
            if has_gained:
                return Observation(switches={name: value})
        return Observation(names)

    def switches(self, *, on: bool) -> dict[str, str]:
        options = self._project.options.items()
        return {
            name: "ON" if on else "OFF"
            for name, default in options
            if name not in self._switches and conventions.opposite(default) and is_true(default) != on
        }

    def reading(self, values: Mapping[str, str]) -> str:
        calls = self._read({**self._switches, **values}).calls
        return "\n".join(f"{name} {' '.join(words)}" for name, words, _ in calls if "option" not in name)

    def _build_step(self, goal: str, build: Path, job: Job) -> Step:
        arguments = [
            "cmake",
            "--build",
            build.name,
            "-j",
            str(job.jobs),
            *(["--target", goal] if goal else []),
        ]
        return Step(f"build {goal}".strip(), arguments, build.parent)

    def _read(self, values: Mapping[str, str]) -> CMakeProject:
        return read_cmake(self.folder, conventions.reader(self.tree), {**self.platform, **values})

    @property
    def _trace(self) -> Path:
        return state_path(self.tree.root, f"{self.folder.replace('/', '-')}{'-' * bool(self.folder)}{_TRACE}")

    @cached_property
    def _copies(self) -> LocalCopies:
        folder = self.settings.downloads
        return local_copies(self.tree.root, self.downloads() if folder else (), folder)

    @cached_property
    def _required(self) -> set[str]:
        return dependencies.named_in_cmake(
            [call for call in self._project.calls if call.certain], required=True
        )

    @cached_property
    def _blas(self) -> str:
        return conventions.chosen_blas(self.settings)

    @cached_property
    def _project(self) -> CMakeProject:
        return self._read(self._switches)

    @cached_property
    def _switches(self) -> dict[str, str]:
        values: dict[str, str] = {}
        # Twice, because turning CUDA on may bring the switch for cuDNN into view.
        for _ in range(2):
            project = self._read({**values, **self.settings.set})
            for name, default in project.options.items():
                switch = conventions.gpu_switch(name)
                if backend := conventions.gpu_backend(project.compared.get(name, ())):
                    values[name] = backend
                elif switch and "/" not in default:
                    values[name] = "ON" if switch[1] else "OFF"
                elif _PYTHON_VERSION.fullmatch(name) and default.startswith("2"):
                    values[name] = "3"
                elif _DOCUMENTATION.fullmatch(name):
                    values[name] = "OFF"
            values |= conventions.blas_switches(project.compared, self._blas)
        return values | dict(self.settings.set)

    def _toolchain_values(self, toolchain: Toolchain) -> dict[str, str]:
        root, project = toolchain.root, self._project
        names = project.mentioned - {"CUDA_DIR", "MPI_DIR", "HDF5_DIR", "Boost_DIR"}
        # Setting a variable that a condition tests may switch on a feature that nobody asked for.
        tested = names & set(re.findall(r"\bif\s*\(\s*(?:DEFINED\s+)?(\w+)\s*\)", self.text, re.I))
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
            **self._copies.defines,
            **conventions.locations(names - tested, toolchain),
            **conventions.locations(tested, toolchain, self._required),
        }
        for call in (call for call in project.calls if call.name == "find_path"):
            # The port has replaced these headers, and CMake refuses a folder that it did not find.
            headers = set(filter(_SAMPLE_HEADER.fullmatch, call.arguments))
            if headers and not any(roles.files_named(self.tree, re.escape(name)) for name in headers):
                values[call.arguments[0]] = root / "include"
        if not _CHOOSES_RELEASE.search(self.text):
            # CMake's own flags define NDEBUG, which would delete each assert with the calls in it.
            values |= {f"CMAKE_{language}_FLAGS_RELEASE": "-O3" for language in ("C", "CXX", "CUDA")}
        if toolchain.isolated:
            values["CMAKE_IGNORE_PREFIX_PATH"] = "/usr;/usr/local;/"
            # Home-made finders know such folders under /usr alone, and may seek libraries with find_path.
            folders = [
                f"include/{one}" for name in toolchain.library_roots for one in library_named(name).folders
            ]
            values["CMAKE_INCLUDE_PATH"] = ";".join(f"{toolchain.prefix}/{one}" for one in (*folders, "lib"))
        if self._blas in toolchain.library_roots and {"BLAS", "LAPACK"} & project.mentioned:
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
            values |= library_named(name).cmake
        return {name: str(value) for name, value in values.items()}


def _configure(folder: str, values: Mapping[str, str]) -> list[str]:
    usual = ["cmake", "-S", ".", "-B", folder, "-G", "Unix Makefiles", "--no-warn-unused-cli", "-Wno-dev"]
    return [*usual, *(f"-D{name}={value}" for name, value in values.items())]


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
    return bool(entry and (entry[1] == value or "/" in value or "_FLAGS_" in name))
