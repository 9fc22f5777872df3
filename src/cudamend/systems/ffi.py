"""Builds the extensions that were written for `torch.utils.ffi`, by whichever route their author took."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from cudamend.machine.interpreter import Interpreter
from cudamend.rules.ffi_scripts import ffi_scripts, scripts_named_in
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.script import ScriptBuilder
from cudamend.systems.setuptools import script
from cudamend.systems.setuptools.builder import SetuptoolsBuilder
from cudamend.systems.system import Builder, Job, Needs, Offer, Procedure, Step, system
from cudamend.toolchain import view
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

# These scripts run Python several times, and would go on after a failure.
_STOP_WITH_PYTHON = 'python() { command python "$@" || exit; }; python3() { command python3 "$@" || exit; }; '
_STOP_WITH_PYTHON += 'export -f python python3; exec "$@"'


@system("ffi")
class FfiBuilder(Builder):
    """A `build.py` by itself. It compiles the kernels that no script has compiled before it."""

    needs_python = True
    python: Interpreter

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        return (Offer(cls, path, 70, stands_alone=True) for path in ffi_scripts(tree))

    def guess(self) -> Needs:
        return _linked(self)

    def steps(self, job: Job) -> Procedure:
        name, python = posixpath.basename(self.path), str(self.python.executable)
        step = Step(
            name, [python, name], self.tree.root / self.folder, self.settings.set, _is_left_over(self.tree)
        )
        return Procedure([step], switches={"python": python, **self.settings.set})


@system("ffi")
class FfiShellBuilder(ScriptBuilder):
    """A `make.sh` that compiles kernels and runs such scripts."""

    needs_python = True
    python: Interpreter

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for offer in super().offers(tree) if ffi_scripts(tree) else ():
            if scripts := scripts_named_in(tree, offer.path):
                below = dependencies.paths_under(tree, offer.folder, Kind.SHELL)
                covered = (path for path in below if set(scripts_named_in(tree, path)) <= set(scripts))
                drives = (conventions.prefix_of(offer.folder), *scripts, *covered)
                yield Offer(cls, offer.path, 15, drives=drives, stands_alone=True)

    @property
    def files(self) -> list[str]:
        return [self.path, *scripts_named_in(self.tree, self.path)]

    def guess(self) -> Needs:
        return super().guess() | _linked(self) | Needs(tools={"cython": ()} if self._lacks_cython else {})

    def steps(self, job: Job) -> Procedure:
        procedure = super().steps(job)
        modules = [os.environ.get("PYTHONPATH"), str(job.toolchain.root / view.MODULES)]
        lent = {"PYTHONPATH": os.pathsep.join(filter(None, modules))} if self._lacks_cython else {}
        steps = [
            replace(
                step,
                arguments=["bash", "-c", _STOP_WITH_PYTHON, "bash", *step.arguments],
                environment={**({} if job.exported else lent), **step.environment},
                optional=_is_left_over(self.tree),
            )
            for step in procedure.steps
        ]
        return replace(
            procedure, steps=steps, switches={"python": str(self.python.executable), **procedure.switches}
        )

    @property
    def _lacks_cython(self) -> bool:
        has_cython = dependencies.paths_under(self.tree, self.folder, Kind.CYTHON)
        runs_setup = "setup.py" in self.tree.source(self.path).code
        return bool(has_cython) and runs_setup and "Cython" not in self.python.packages


@system("ffi")
class FfiSetupBuilder(SetuptoolsBuilder):
    """A `setup.py` that is such a script, or takes its extensions from some."""

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        super().__init__(tree, path, settings)
        self.scripts, self._uses_torch = [path], True
        self._sources = [tree.source(name) for name in self.files]
        self._code = "\n".join(source.code for source in self._sources)

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for path in tree.paths_with(["cffi_modules", "distutils_extension", "cudamend_ffi"], Kind.PYTHON):
            taken = [path] if path in ffi_scripts(tree) else scripts_named_in(tree, path)
            if taken and re.search(r"(?<!def )\bsetup\s*\(", tree.source(path).code):
                yield Offer(cls, path, 20, drives=tuple(taken), stands_alone=True)

    @classmethod
    def for_command(cls, *_arguments: object) -> None:
        return None

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([self.path, *scripts_named_in(self.tree, self.path)]))

    def guess(self) -> Needs:
        self._require_fitting()
        return _linked(self) | Needs(tools={"cython": ()} if self._lacks_cython else {})


def _is_left_over(tree: SourceTree) -> bool:
    """Whether the tree has gone on to a newer kind of extension, and may only have kept the old one."""
    return any(script.uses_torch(tree.source(path)) for path in tree.remember(script.extension_scripts))


def _linked(builder: Builder) -> Needs:
    names = dependencies.named("library", script.linked_libraries(builder.text))
    products = (
        "THCudaBlas_Sgemm",
        "THCudaBlas_Sgemv",
        "THCudaBlas_SgemmBatched",
        "THCState_getCurrentBlasHandle",
    )
    names |= {"cublas"} if builder.tree.mentions(products) else set()
    return Needs(
        conventions.with_blas(names, conventions.chosen_blas(builder.settings)), links_cudnn="cudnn" in names
    )
