"""Builds an extension with the tree's `setup.py`, for the user's own interpreter and PyTorch."""

import glob
import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cudamend.builders import setup_script
from cudamend.builders.builder import Job, Needs, Plan, Step
from cudamend.errors import CudamendError
from cudamend.facts.libraries import libraries
from cudamend.facts.torch import CUDA_COMPONENTS, cxx_standard
from cudamend.machine import places
from cudamend.machine.frameworks import Torch
from cudamend.machine.interpreter import Interpreter, find_interpreter
from cudamend.machine.toolkits import find_toolkits
from cudamend.settings import Settings
from cudamend.toolchain import view
from cudamend.toolchain.compatibility import INSTALLABLE_CUDA
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.versions import Version, dotted, matches

TARGETS = ("wheel", "inplace", "install")
# Without ninja PyTorch compiles one file at a time, for about a minute each.
_SOURCES_WORTH_NINJA = 8
_SETUPTOOLS_WITH_WHEEL = (70, 1)
_IMPORTS_CYTHON = re.compile(r"\b(?:from|import)\s+Cython\b")


class SetuptoolsBuilder:
    system = "setuptools"

    def __init__(self, tree: SourceTree, folder: str, settings: Settings) -> None:
        self.tree, self.folder, self.settings = tree, folder, settings
        self.scripts = [
            path for path in setup_script.extension_scripts(tree) if posixpath.dirname(path) == folder
        ]
        self.code = "\n".join(tree.source(path).code for path in self.scripts)
        self.uses_torch = any(setup_script.uses_torch(tree.source(path)) for path in self.scripts)

    @cached_property
    def python(self) -> Interpreter:
        return find_interpreter(self.settings.python, with_torch=self.uses_torch)

    def needs(self) -> Needs:
        linked = dependencies.named("library", setup_script.linked_libraries(self.code))
        torch = self.python.torch if self.uses_torch else None
        tools: dict[str, Version] = {"cython": ()} if self._lacks_cython else {}
        if not torch:
            return Needs(frozenset(linked), tools=tools, reads_includes=False)
        self._require_fitting(torch)
        # The wheels beside PyTorch hold the headers of these, which spares a download of gigabytes.
        included = dependencies.included(self.tree, self.folder, (), links_known=True) | CUDA_COMPONENTS
        folders = torch.cuda_folders("include")
        absent = {name for name in included if not places.find_header(libraries()[name].header, folders)}
        return Needs(
            libraries=frozenset(linked | absent),
            tools=tools | ({"ninja": ()} if self._wants_ninja() else {}),
            standard=cxx_standard(torch.version),
            cuda=(_toolkit_release(torch.cuda, self.settings), str(torch)) if torch.cuda else None,
            torch=torch.version,
            library_versions=self.python.packages,
            reads_includes=False,
        )

    def plan(self, job: Job) -> Plan:
        environment, targets = self._environment(job), self._targets()
        # A helper module of a larger project must not fail the build of the project itself.
        optional = not self.uses_torch and any(
            path.endswith(".cu") and not path.startswith(self.folder) for path in self.tree.kinds
        )
        folder, python = self.tree.root / self.folder, str(self.python.executable)
        steps = [
            Step(title, [python, *arguments], folder, environment, optional=optional, hides_errors=True)
            for target in targets
            for title, arguments in self._commands(target)
        ]
        torch = f" and its {self.python.torch}" if self.uses_torch else ""
        return Plan(
            steps,
            switches={"python": f"{python}{torch}", **self.settings.set},
            outputs=[pattern for target in targets for pattern in self._outputs(target)],
            notes=[f"building for {python}{torch}"],
        )

    def _require_fitting(self, torch: Torch) -> None:
        python, settings, packages = self.python.executable, self.settings, self.python.packages
        if not matches(torch.version, settings.torch):
            raise CudamendError(
                f"--torch asks for {dotted(settings.torch or ())}, and {python} has {torch}",
                "Leave --torch out, or name another interpreter with --python.",
            )
        if "CUDAExtension" in self.code and not torch.cuda:
            raise CudamendError(
                f"{python} has a build of {torch} without CUDA, which cannot load a CUDA extension",
                "Install a CUDA build of PyTorch there, or name another interpreter with --python.",
            )
        if torch.cuda and settings.cuda and settings.cuda[0] != torch.cuda[0]:
            raise CudamendError(
                f"--cuda asks for {dotted(settings.cuda)}, and {torch} has CUDA {dotted(torch.cuda)}",
                "Leave --cuda out: an extension needs the major release that its PyTorch has.",
            )
        if not self.python.has_headers:
            raise CudamendError(
                f"{python} has no Python.h",
                f"Install its headers, as with `sudo apt install python{dotted(packages['python'])}-dev`.",
            )
        targets = self._targets()
        needed = ["setuptools", *(["pip"] if "install" in targets else [])]
        if targets != ["inplace"] and not self._has_wheel_command:
            needed.append("wheel")
        if lacking := " ".join(name for name in needed if name not in packages):
            raise CudamendError(
                f"{python} lacks {lacking}", f"Add it there, as with `pip install {lacking}`."
            )

    @property
    def _lacks_cython(self) -> bool:
        return bool(_IMPORTS_CYTHON.search(self.code)) and "Cython" not in self.python.packages

    def _wants_ninja(self) -> bool:
        sources = dependencies.paths_under(self.tree, self.folder, Kind.C)
        count = sum(not self.tree.c_source(path).is_header for path in sources)
        return count >= _SOURCES_WORTH_NINJA and not self.python.executable.with_name("ninja").exists()

    def _targets(self) -> list[str]:
        asked = list(self.settings.target)
        if unknown := [target for target in asked if target not in TARGETS]:
            raise CudamendError(
                f"a setup.py has no target {unknown[0]!r}", f"The targets are {', '.join(TARGETS)}."
            )
        in_place = any(setup_script.expects_in_place(self.tree.source(path)) for path in self.scripts)
        # With PyTorch, the lack of that command is reported instead.
        no_wheel = not self.uses_torch and not ("setuptools" in self.code and self._has_wheel_command)
        return asked or ["inplace" if in_place or no_wheel else "wheel"]

    @property
    def _has_wheel_command(self) -> bool:
        packages = self.python.packages
        return (
            "wheel" in packages
            or packages.get("setuptools", _SETUPTOOLS_WITH_WHEEL) >= _SETUPTOOLS_WITH_WHEEL
        )

    def _commands(self, target: str) -> list[tuple[str, list[str]]]:
        """Each with its title, and without the interpreter."""
        if target == "install":
            # With either of these on, pip could fetch a second PyTorch or replace the user's.
            flags = ["--no-deps", "--no-build-isolation", "--verbose"]
            return [("pip install", ["-m", "pip", "install", *flags, "."])]
        arguments = ["build_ext", "--inplace"] if target == "inplace" else ["bdist_wheel"]
        return [
            (f"{name} {arguments[0]}", [name, *arguments]) for name in map(posixpath.basename, self.scripts)
        ]

    def _outputs(self, target: str) -> list[str]:
        if target == "wheel":
            tag = "cp" + "".join(map(str, self.python.packages["python"]))
            return [posixpath.join(glob.escape(self.folder), f"dist/*-{tag}-*.whl")]
        paths = dependencies.paths_under(self.tree, self.folder, Kind.PYTHON, Kind.C)
        folders = {glob.escape(posixpath.dirname(path)) for path in paths} if target == "inplace" else set()
        return [posixpath.join(folder, f"*{self.python.module_suffix}") for folder in sorted(folders)]

    def _environment(self, job: Job) -> dict[str, str]:
        toolchain, inherited = job.toolchain, job.toolchain.environment()
        switches = {
            name for path in self.scripts for name in setup_script.cuda_switches(self.tree.source(path))
        }
        environment = {name: os.environ.get(name, "1") for name in sorted(switches)} | {
            "MAX_JOBS": str(job.jobs),
            "TORCH_CUDA_ARCH_LIST": ";".join(arch.dotted for arch in toolchain.archs) + "+PTX",
            "CUDAMEND_BASE": str(self.tree.root / self.folder),
            "CUDAHOME": str(toolchain.root),
        }
        if job.exported:
            return environment | dict(self.settings.set)
        # Last, for a ninja that pip installed: a conda environment's compilers must not come first.
        added = {"PATH": [self.python.executable.parent]}
        if self._lacks_cython:
            added["PYTHONPATH"] = [toolchain.root / view.MODULES]
        if self.uses_torch and (torch := self.python.torch):
            added["CPLUS_INCLUDE_PATH"] = torch.cuda_folders("include")
            # Ahead of the toolkit's, so that the extension loads the very libraries that PyTorch does.
            run_paths = [torch.home / "lib", *torch.cuda_folders("lib")]
            flags = shlex.join(word for folder in run_paths for word in ("-Xlinker", f"-rpath={folder}"))
            environment["LDFLAGS"] = f"{flags} {inherited.get('LDFLAGS', '')}".strip()
        for name, folders in added.items():
            if entries := list(filter(None, [inherited.get(name), *map(str, folders)])):
                environment[name] = os.pathsep.join(entries)
        return environment | dict(self.settings.set)


class SetupCommandBuilder(SetuptoolsBuilder):
    """The user's own command, such as `python setup.py install --cuda_ext`, with an extension's toolchain."""

    def __init__(self, tree: SourceTree, script: str, command: Sequence[str], settings: Settings) -> None:
        if not settings.python and re.fullmatch(r"python[\d.]*", Path(command[0]).name):
            settings = replace(settings, python=Path(command[0]))
        super().__init__(tree, posixpath.dirname(script), replace(settings, target=("inplace",)))
        self.command = command

    def plan(self, job: Job) -> Plan:
        plan = super().plan(job)
        environment = dict(plan.steps[0].environment)
        # Here `python` and `pip` must mean the user's environment, even one of conda.
        if not job.exported and "PATH" not in self.settings.set:
            launchers, *others, own = environment["PATH"].split(os.pathsep)
            environment["PATH"] = os.pathsep.join([launchers, own, *others])
        return replace(
            plan, steps=[Step(shlex.join(self.command), self.command, self.tree.root, environment)]
        )


def _toolkit_release(built_with: Version, settings: Settings) -> Version:
    """PyTorch accepts any toolkit of its major release. Its own minor is best, but not worth a download."""
    installed = [one.version for one in find_toolkits() if one.nvcc and one.version[0] == built_with[0]]
    is_at_hand = built_with in (installed or INSTALLABLE_CUDA)
    return built_with if is_at_hand and not settings.cuda_home else built_with[:1]
