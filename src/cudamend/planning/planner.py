"""Makes the plan for a build, a dry run or an export. Writes nothing and runs nothing of the tree."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cudamend import porting, state
from cudamend.errors import NoFitError
from cudamend.launch import policy
from cudamend.machine.interpreter import Interpreter, read_interpreter
from cudamend.machine.survey import Machine
from cudamend.planning import requirements
from cudamend.planning.plan import Plan
from cudamend.planning.project import Project, read_project
from cudamend.planning.python_needs import OwnPython
from cudamend.planning.scope import scope_of
from cudamend.rules import engine
from cudamend.settings import Settings
from cudamend.state import Lessons
from cudamend.storage import cache_home
from cudamend.systems import conventions
from cudamend.systems.system import Builder, Job, Procedure
from cudamend.toolchain import record
from cudamend.toolchain.provision import Provision
from cudamend.toolchain.request import Request
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies, roles
from cudamend.tree.index import SourceTree
from cudamend.versions import dotted

Supplier = Callable[[Request, Sequence[str]], Provision]
"""Installs a toolchain, foresees it, or describes it to a script. It gets the last build's packages too."""

_FLAG_VARIABLES = ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "NVCCFLAGS", "NVCC_FLAGS", "CUDAFLAGS")


class Planner:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        command: Sequence[str],
        machine: Machine,
        *,
        exported: bool = False,
        remote_python: Interpreter | None = None,
    ) -> None:
        self.root, self.command, self.machine = root, command, machine
        self.settings = replace(settings, is_elsewhere=machine.is_elsewhere)
        self.exported, self._remote_python = exported, remote_python
        self.record = None if machine.is_elsewhere else record.load(root)
        # Another machine's toolkit cannot be read, and the target is settled only with the toolchain.
        named = Settings(platform=machine.platform) if exported else settings
        self.tree = SourceTree(root, porting.porting_target(root, named))
        self.tree.written_by_build = frozenset(state.load(root).lessons.generated)
        self.selection = engine.Selection(settings.select, settings.ignore)
        self.archs, self.why_archs = requirements.choose_archs(self.settings, machine, self.record)
        self.own_python: OwnPython | None = None
        self._binding_python: Interpreter | None = None

    def read(self, lessons: Lessons) -> Project:
        settings = replace(self.settings, set={**lessons.switches, **self.settings.set}, goals=lessons.goals)
        windows = self.machine.platform == "windows"
        return read_project(
            self.tree,
            settings,
            self.command,
            windows=windows,
            exported=self.exported,
            remote_python=self._remote_python,
            own=self.own_python,
            binding_python=self._binding_python,
        )

    def plan(self, lessons: Lessons, supply: Supplier, jobs: int, *, afresh: bool = False) -> Plan:
        """`afresh` has everything made again."""
        project, last = self.read(lessons), state.load(self.root)
        # A binding is built for the toolchain's Python. Otherwise the environment decides the toolchain.
        libraries = dependencies.with_python(project.needs.libraries | set(lessons.libraries))
        has_binding = "python" in libraries and not project.frameworks
        project = project if has_binding else self._with_own_python(project, lessons)
        # A script that no build has gone before cannot learn, so it gets all that it may need.
        is_blind = self.exported and not last.artifacts
        needs = project.needs
        needs = replace(needs, libraries=needs.libraries | needs.doubtful) if is_blind else needs
        needs = replace(needs, toolkit=True) if self.exported else needs
        request = requirements.request_for(self.tree, needs, self.settings, self.archs, lessons)
        request, provision = self._provide(request, supply)
        if has_binding and self.own_python:
            python = provision.toolchain.python
            self._binding_python = read_interpreter(python.executable) if python else None
            project = self._with_own_python(self.read(lessons), lessons)
            needs = replace(needs, library_versions=project.needs.library_versions)
        target = requirements.target_for(provision.toolchain, needs, self.settings)
        if not self.exported:
            cmake = requirements.cmake_in_use(provision.toolchain, needs)
            target = replace(target, libraries={**target.libraries, **cmake})
        self.tree.retarget(
            replace(target, platform=self.machine.platform, has_launcher=self.machine.platform == "linux")
        )
        within = None if is_blind else scope_of(self.tree, project.builders, lessons)
        port = engine.port(self.tree, replace(self.selection, within=within))
        # Steps come from the ported build files, as they will on the next run.
        project = self.read(lessons) if port.files else project
        job = Job(provision.toolchain, jobs, rebuild=self.exported, exported=self.exported)
        procedures = [self._procedure(project, builder, job) for builder in project.builders]
        fingerprint = self._fingerprint(provision.toolchain, project, procedures)
        is_known = policy.generation_of(self.root) and not _differs(last.fingerprint, fingerprint)
        if not job.rebuild and (afresh or not is_known):
            job = replace(job, rebuild=True)
            procedures = [self._procedure(project, builder, job) for builder in project.builders]
        return Plan(project, lessons, request, provision, port, job, procedures, fingerprint)

    def _with_own_python(self, project: Project, lessons: Lessons) -> Project:
        if not (self.own_python and project.python_need):
            return project
        self.own_python.provide(project.python_need)
        return self.read(lessons)

    def _provide(self, request: Request, supply: Supplier) -> tuple[Request, Provision]:
        """Keeps to the last build's releases, unless the user named others or they no longer fit."""
        last, pins = self.record, self.record.packages if self.record else []
        if last and not (request.cuda or request.cudnn or request.cuda_home) and request.archs == last.archs:
            same = replace(
                request, cuda=last.cuda, cudnn=last.cudnn and last.cudnn[:2], cuda_reason="the last build"
            )
            with suppress(NoFitError):
                return request, supply(same, pins)
        return request, supply(request, [] if self.exported else pins)

    def _procedure(self, project: Project, builder: Builder, job: Job) -> Procedure:
        procedure, added = builder.steps(job), dict[str, str]()
        for framework in (kind for kind in project.frameworks if builder in kind.builders):
            # Build files ask `python` where the framework is.
            added |= conventions.python_first(
                job, builder.python or framework.python
            ) | framework.environment(job)
        is_optional = builder in project.optional
        steps = [
            replace(step, environment=added | dict(step.environment), optional=step.optional or is_optional)
            for step in procedure.steps
        ]
        return replace(procedure, steps=steps)

    def _fingerprint(
        self, toolchain: Toolchain, project: Project, procedures: Sequence[Procedure]
    ) -> dict[str, str]:
        switches = {f"{name}={value}" for part in procedures for name, value in part.switches.items()}
        untracked = [builder for builder in project.builders if not builder.follows_its_files]
        files = {path for builder in untracked for path in builder.files} - set(self.tree.written_by_build)
        instructions = "".join(
            roles.text_of(self.tree, path) for path in sorted(files) if (self.root / path).is_file()
        )
        return {
            "cuda": dotted(toolchain.cuda),
            "cudnn": dotted(toolchain.cudnn or ()),
            "compiler": f"{'conda-forge' if toolchain.isolated else 'system'} gcc {dotted(toolchain.gcc)}",
            # Programs have folders of the cache as their run paths.
            "cache": str(cache_home()),
            "architectures": " ".join(map(str, toolchain.archs)),
            "switches": " ".join(sorted(switches)),
            "plain": str(self.settings.plain),
            "flags": " ".join(os.environ.get(name, "") for name in _FLAG_VARIABLES),
            "instructions": hashlib.sha256(instructions.encode()).hexdigest()[:12],
            **{name: dotted(version) for name, version in toolchain.library_versions.items()},
        }


def _differs(old: Mapping[str, str], new: Mapping[str, str]) -> bool:
    """A library that only one side has leaves the objects of the other valid."""
    return not old or any(old[name] != new[name] for name in old.keys() & new.keys())
