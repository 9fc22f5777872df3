"""Builds with a `build.sh` or `build.bat` that hands flags to a Python program, which drives CMake."""

import glob
import os
import posixpath
from collections.abc import Iterator, Sequence, Set
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.facts.msvc import VisualStudio, studio_of
from cudamend.facts.script_flags import (
    BUILD_FOLDERS,
    LOCATION_FLAG,
    MIRROR_FOLDER,
    PYTHON_OPTION,
    TESTS_OPTION,
    WERROR_OPTION,
    Role,
)
from cudamend.launch.policy import Policy
from cudamend.machine import programs
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.cmake.builder import OLDEST_CMAKE
from cudamend.systems.cmake.local_copies import local_copies
from cudamend.systems.system import Builder, Job, Needs, Offer, Procedure, Step, system
from cudamend.systems.wrapper import bindings
from cudamend.systems.wrapper import choices as wrapper_choices
from cudamend.systems.wrapper.choices import Choices
from cudamend.systems.wrapper.project import ConfiguredProject, WrapperProject
from cudamend.systems.wrapper.start import Start, start_of
from cudamend.toolchain.compatibility import INSTALLABLE_CUDA
from cudamend.toolchain.request import Span
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.downloads import Download
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.known_releases import known_releases
from cudamend.tree.script_flags import Wrapper, read_wrapper
from cudamend.versions import Version, dotted

# No cuDNN 8 exists for a later CUDA.
_LAST_CUDA_OF_CUDNN_8 = 12


@system("script")
class WrapperBuilder(Builder):
    """With a `command`, that runs as it was typed, and its flags only decide the toolchain."""

    has_programs = False
    follows_its_files = True

    def __init__(
        self,
        tree: SourceTree,
        path: str,
        settings: Settings,
        command: Sequence[str] = (),
        *,
        windows: bool = False,
    ) -> None:
        super().__init__(tree, path, settings)
        wrapper = _offering_cuda(tree, path)
        assert wrapper
        self.wrapper, self._command, self._windows = wrapper, command, windows
        project = WrapperProject(tree, wrapper.script, windows=windows)
        self._skipped = bindings.SkippedTests()
        if command:
            self._choices = wrapper_choices.typed(wrapper, command[1:])
        else:
            variables = project.defaults.mentioned
            self._choices = wrapper_choices.asked(wrapper, settings.set, settings.target, variables)
            self._choose_defaults(project)
        self._project = project.under(self._choices)
        self._copies = local_copies(tree.root, self._project.downloads, settings.downloads)

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        if _offering_cuda(tree, "build.sh"):
            yield Offer(cls, "build.sh", 0, drives=("", *tree.paths(Kind.PYTHON)))

    @classmethod
    def for_command(
        cls, tree: SourceTree, command: Sequence[str], settings: Settings, *, windows: bool = False
    ) -> Builder | None:
        words = command[1:] if command[0] in ("bash", "sh") else command
        script = posixpath.normpath(words[0].replace("\\", "/")) if words else ""
        return cls(tree, script, settings, command, windows=windows) if _offering_cuda(tree, script) else None

    @classmethod
    def for_windows(cls, tree: SourceTree, command: Sequence[str], settings: Settings) -> Builder | None:
        if command:
            return cls.for_command(tree, command, settings, windows=True)
        scripts = ("build.bat", "build.cmd") if settings.system in (None, "script") else ()
        script = next((name for name in scripts if _offering_cuda(tree, name)), None)
        return cls(tree, script, settings, windows=True) if script else None

    @property
    def files(self) -> list[str]:
        return [self.path, *self._project.cmake.files]

    @property
    def live_text(self) -> str:
        return self._project.cmake.live_text

    def guess(self) -> Needs:
        choices, gpu = self._choices, self._choices.has(Role.CUDA)
        names = self._project.host_libraries([*filter(LOCATION_FLAG.fullmatch, choices.values)])
        names |= self._project.cuda_libraries(self.folder) if gpu else set()
        generator = " ".join(choices.words(Role.GENERATOR) or ())
        return Needs(
            libraries=frozenset(names),
            tools={"cmake": self._oldest_cmake, "ninja" if "Ninja" in generator else "make": ()},
            links_cudnn="cudnn" in names,
            span=self._span() if gpu else None,
            downloads=tuple(self._pending_downloads()),
            library_versions=self._start.python.packages if self._start.python else {},
            toolkit=gpu,
            gpu=gpu,
            cudnn=gpu,
        )

    def steps(self, job: Job) -> Procedure:
        choices, start = deepcopy(self._choices), self._start
        environment = {"CMAKE_POLICY_VERSION_MINIMUM": "3.5", **self._copies.environment}
        if self._command:
            arguments, folder = list(self._command), self.tree.root
            environment |= self.settings.set
            if self._copies.defines and (name := self.wrapper.name_for(Role.DEFINES)):
                # All of them again, since a repeated flag may replace the first.
                arguments += Choices(
                    self.wrapper, {name: None}, choices.defines | self._copies.defines
                ).arguments()
        else:
            self._add_toolchain(choices, job.toolchain, portable=job.exported or self._is_elsewhere)
            environment |= self._add_jobs(choices, job.jobs)
            arguments, folder = [*start.arguments, *choices.arguments()], self.tree.root / self.folder
        if start.python and not job.exported:
            view, _, rest = job.toolchain.environment()["PATH"].partition(os.pathsep)
            environment["PATH"] = os.pathsep.join([view, str(start.python.executable.parent), rest])
        if job.exported and (fetched := ", ".join(one.name for one in self._pending_downloads())):
            choices.notes.append(f"the build needs a network, to download {fetched}")
        compiles = choices.has(Role.BUILD_PHASE) or not choices.has(Role.CONFIGURE_PHASE)
        wheels = [posixpath.join(glob.escape(one), "dist/*.whl") for one in self._cmake_folders]
        return Procedure(
            [
                *self._copies.steps,
                Step(posixpath.basename(self.wrapper.script), arguments, folder, environment),
            ],
            files=self._skipped.files,
            # No switches: CMake itself rebuilds what a flag changes, and the rest would take hours.
            stale=[] if self._command else self._stale_caches(job),
            outputs=wheels if choices.has(Role.WHEEL) else (),
            notes=[*choices.notes, *start.notes],
            compiles=compiles,
            python=start.python.executable if start.python else None,
            policy=Policy(has_variants=True),
            cmake_folders=[self.tree.root / one for one in self._cmake_folders],
        )

    def _choose_defaults(self, project: WrapperProject) -> None:
        choices, wrapper = self._choices, self.wrapper
        choices.offer(Role.BUILD_FOLDER, self._usual_folder)
        config = wrapper.flags.get(wrapper.name_for(Role.CONFIG) or "")
        if config and not config.is_switch and "release" in map(str.lower, config.choices or ["release"]):
            choices.offer(Role.CONFIG, "Release")
        for role in (Role.CUDA, Role.SHARED, Role.SKIP_TESTS, Role.KEEP_WARNINGS):
            choices.offer(role)
        only_configures = choices.has(Role.CONFIGURE_PHASE) and not choices.has(Role.BUILD_PHASE)
        if not (wrapper.name_for(Role.SKIP_TESTS) or only_configures):
            # Naming the other phases is how a script without that flag leaves out its tests.
            choices.offer(Role.CONFIGURE_PHASE)
            choices.offer(Role.BUILD_PHASE)
        skips = choices.has(Role.SKIP_TESTS) or not wrapper.name_for(Role.SKIP_TESTS)
        wants_tests = choices.has(Role.TEST_PHASE) or not skips
        given = set(choices.defines)
        for option in project.own_options:
            if TESTS_OPTION.fullmatch(option) and (wants_tests or not choices.has(Role.TARGET)):
                choices.defines.setdefault(option, "ON" if wants_tests else "OFF")
            elif WERROR_OPTION.fullmatch(option):
                choices.defines.setdefault(option, "OFF")
        if self._builds_bindings and not wants_tests:
            self._keep_bindings(project, [*filter(TESTS_OPTION.fullmatch, choices.defines)], given)

    def _keep_bindings(self, project: WrapperProject, options: Sequence[str], given: Set[str]) -> None:
        """Some projects declare their Python module inside the switch for their tests."""
        choices = self._choices
        no_python = dict.fromkeys(filter(PYTHON_OPTION.fullmatch, project.own_options), "OFF")

        def under(defines: dict[str, str]) -> ConfiguredProject:
            return project.under(replace(choices, defines=choices.defines | defines))

        for option in (name for name in options if name not in given):
            configured = under({option: "ON"})
            gained = bindings.modules_of(configured.cmake) - bindings.modules_of(under({}).cmake)
            if gained and gained - bindings.modules_of(under({option: "ON", **no_python}).cmake):
                self._skipped = bindings.skipped_tests(configured.cmake, configured.folder)
                choices.defines = self._skipped.defines | choices.defines | {option: "ON"}
                choices.notes.append(f"{option} stays on, since the Python module is declared with the tests")
                return

    def _add_toolchain(self, choices: Choices, toolchain: Toolchain, *, portable: bool) -> None:
        """A `portable` command assumes nothing about this machine or its user."""
        gpu = choices.has(Role.CUDA)
        for name, place in conventions.locations(self.wrapper.flags, toolchain).items():
            if (gpu or not name.startswith("cud")) and not self.wrapper.flags[name].is_switch:
                choices.offer_named(name, place)
        if gpu:
            archs = ";".join(map(str, toolchain.archs))
            choices.offer(Role.CUDA_VERSION, dotted(toolchain.cuda[:2]))
            choices.offer(Role.ARCHS, archs)
            # The number of jobs already fills the memory.
            choices.offer(Role.NVCC_THREADS, 1)
            # Where a release has literal -gencode lines, the port and the launcher replace them.
            if not choices.has(Role.ARCHS):
                choices.defines.setdefault("CMAKE_CUDA_ARCHITECTURES", archs)
        if toolchain.msvc:
            self._add_generator(choices, studio_of(toolchain.msvc))
        cmake = Path("cmake") if portable else self._cmake(toolchain)
        choices.offer(Role.CMAKE, cmake)
        choices.offer(Role.CTEST, cmake.with_name("ctest"))
        if not self._syncs_submodules:
            choices.offer(Role.SKIP_SUBMODULES)
        if not self._windows and (portable or os.geteuid() == 0):
            choices.offer(Role.AS_ROOT)
        if self._builds_bindings and self._start.python and not portable:
            locations = bindings.python_locations(self._project.cmake, self._start.python)
            choices.defines = locations | choices.defines
        choices.defines |= self._copies.defines

    def _add_generator(self, choices: Choices, studio: VisualStudio) -> None:
        """The script's default is the Visual Studio of its day. Ninja serves for one that it lacks."""
        if flag := self.wrapper.flags.get(self.wrapper.name_for(Role.GENERATOR) or ""):
            known = [name for name in (studio.generator, "Ninja") if name in (flag.choices or [name])]
            if known:
                choices.offer(Role.GENERATOR, known[0])

    def _add_jobs(self, choices: Choices, jobs: int) -> dict[str, str]:
        flag = self.wrapper.flags.get(self.wrapper.name_for(Role.JOBS) or "")
        if flag and not flag.is_switch:
            choices.offer(Role.JOBS, jobs)
        elif jobs >= (os.cpu_count() or 1):
            choices.offer(Role.JOBS)  # A bare switch means every core.
        return {"CMAKE_BUILD_PARALLEL_LEVEL": str(jobs)}

    def _cmake(self, toolchain: Toolchain) -> Path:
        own = programs.find_program("cmake")
        fits = own and own.version >= self._oldest_cmake and not toolchain.tool("cmake").exists()
        return own.path if own and fits else toolchain.tool("cmake")

    def _span(self) -> Span:
        """No rule ports what CMake fetches, so a tree that does gets the releases that it was written for."""
        known, settings = known_releases(self.tree), self.settings
        span = Span(known.oldest_cuda)
        if not (known.newest_cuda and self._project.fetches_device_code) or settings.cuda_home:
            return span
        cuda = settings.cuda[0] if settings.cuda else max(known.newest_cuda, min(INSTALLABLE_CUDA)[0])
        if known.newest_cudnn < 9 and cuda <= _LAST_CUDA_OF_CUDNN_8 and not settings.cudnn:
            span = span._replace(newest_cudnn=8)
        return span._replace(newest_cuda=cuda)

    def downloads(self) -> list[Download]:
        return self._project.downloads

    def _pending_downloads(self) -> list[Download]:
        root, empty = self.tree.root, self._project.empty_submodules
        if not self._is_clone and (lacking := [one for one in empty if one.required]):
            listed = "".join(f"\n  {one.name}: {one.url}" for one in lacking)
            raise CudamendError(
                f"the tree is no git clone, and submodules that its build needs are empty:{listed}",
                "Get it with `git clone --recursive`, or put the source of each at its place.",
            )
        homes = [root / one for one in self._cmake_folders]
        pending = [
            one
            for one in self._project.downloads
            if one.name not in self._copies.served and not _is_at_hand(one, root, homes)
        ]
        return pending + (empty if self._syncs_submodules else [])

    def _stale_caches(self, job: Job) -> list[Path]:
        stale = []
        for home in (self.tree.root / one for one in self._cmake_folders if not one.startswith(("/", "../"))):
            cache = home / "CMakeCache.txt"
            text = cache.read_text(errors="replace") if cache.is_file() else None
            if text is not None and (job.rebuild or f"={home}\n" not in text):
                stale += [cache, home / "CMakeFiles"]
            elif text and bindings.SKIP_TESTS in text and not self._skipped.files:
                stale.append(cache)
        return stale

    @cached_property
    def _start(self) -> Start:
        if self._is_elsewhere:
            name = posixpath.basename(self.wrapper.script)
            return Start([f".\\{name}"] if self._windows else ["bash", name])
        return start_of(self.tree, self.wrapper, self.settings.python, builds_bindings=self._builds_bindings)

    @property
    def _builds_bindings(self) -> bool:
        return self._choices.has(Role.WHEEL) or self._choices.has(Role.BINDINGS)

    @property
    def _cmake_folders(self) -> list[str]:
        """The build folder itself, or in it one for each configuration."""
        build = self._choices.words(Role.BUILD_FOLDER) or [self._usual_folder]
        names = ("", *(self._choices.words(Role.CONFIG) or ()))
        folders = (
            os.path.relpath(self.tree.root / self.folder / build[0] / name, self.tree.root) for name in names
        )
        return [folder.replace(os.sep, "/") for folder in folders]

    @property
    def _syncs_submodules(self) -> bool:
        """The script would fetch them all, which is worth it only if the build enters one that is empty."""
        if self._choices.has(Role.SKIP_SUBMODULES) or not self._is_clone:
            return False
        return bool(self._command) or any(one.required for one in self._project.empty_submodules)

    @property
    def _usual_folder(self) -> str:
        return BUILD_FOLDERS["windows" if self._windows else "linux"]

    @property
    def _is_clone(self) -> bool:
        return (self.tree.root / ".git").exists()

    @property
    def _is_elsewhere(self) -> bool:
        return self._windows or self.settings.is_elsewhere

    @property
    def _oldest_cmake(self) -> Version:
        return max(self._project.cmake.minimum, OLDEST_CMAKE)


def _offering_cuda(tree: SourceTree, script: str) -> Wrapper | None:
    wrapper = read_wrapper(tree, script)
    return wrapper if wrapper and wrapper.name_for(Role.CUDA) else None


def _is_at_hand(download: Download, root: Path, build_folders: Sequence[Path]) -> bool:
    """Fetched by an earlier build, or kept in the tree's mirror."""
    name = glob.escape(download.name)
    pattern = f"_deps/{name.lower()}-src/*" if download.way == "content" else f"*/src/{name}-stamp/*-download"
    is_mirrored = (root / MIRROR_FOLDER / download.url.partition("://")[2]).is_file()
    return is_mirrored or any(any(folder.glob(pattern)) for folder in build_folders)
