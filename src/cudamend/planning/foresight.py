"""A tree's own Python as it will be, for plans that install nothing."""

from dataclasses import replace
from pathlib import Path

from cudamend.errors import NoFitError
from cudamend.frameworks.framework import all_frameworks
from cudamend.machine.frameworks import TensorFlow, Torch
from cudamend.machine.interpreter import Interpreter, read_interpreter
from cudamend.packages.environment import Environment
from cudamend.planning.planner import Planner
from cudamend.planning.python_needs import SETUPTOOLS_WITH_WHEEL, PythonNeed
from cudamend.planning.torch_choice import torch_for
from cudamend.tree.requirement_files import Wanted
from cudamend.versions import dotted

_BUILD_TOOLS = {"setuptools": SETUPTOOLS_WITH_WHEEL, "wheel": (0,), "pip": (0,), "Cython": (3,)}
_NEWEST_TENSORFLOW = (2, 22)


def frameworks_of(python: Interpreter) -> str:
    torch = python.torch
    return f"{torch} for CUDA {torch and torch.cuda}, {python.tensorflow}"


class Foresight:
    def __init__(self, planner: Planner) -> None:
        self.planner, self.root, self.environment = planner, planner.root, Environment.of(planner.root)

    def last_base(self) -> Path | None:
        record = self.environment.record()
        return Path(record.base) if record else None

    def made_for(self, need: PythonNeed) -> Interpreter | None:
        """None also where its PyTorch is no longer the right one: much in it is compiled for that."""
        record, base = self.environment.record(), need.base
        if not record or Path(record.base) != base.executable or record.framework != frameworks_of(base):
            return None
        made = read_interpreter(self.environment.python)
        if made and made.torch and not base.torch and need.is_built_against_them:
            return made if self._newest("torch").admits(dotted(made.torch.version)) else None
        return made

    def interpreter(self, need: PythonNeed) -> Interpreter:
        python = self.made_for(need) or replace(need.base, executable=self.environment.python)
        python = replace(python, packages=_BUILD_TOOLS | python.packages)
        for wanted in self.frameworks_to_install(need):
            home = self.environment.folder / wanted.name
            if wanted.name == "torch":
                build = torch_for(self.planner.machine, self.planner.archs, self.planner.settings)
                python = replace(python, torch=Torch(build.newest, build.cuda, home))
            else:
                python = replace(python, tensorflow=TensorFlow(_NEWEST_TENSORFLOW, home))
        return python

    def provide(self, need: PythonNeed) -> None:
        pass

    def frameworks_to_install(self, need: PythonNeed) -> list[Wanted]:
        python = self.made_for(need) or need.base
        kinds = (kind for kind in all_frameworks() if kind.module in need.frameworks)
        try:
            return [self._newest(kind.module) for kind in kinds if not kind.is_in(python)]
        except NoFitError:
            if need.is_built_against_them:
                raise
            return []

    def _newest(self, module: str) -> Wanted:
        planner = self.planner
        if module == "torch":
            return Wanted(module, torch_for(planner.machine, planner.archs, planner.settings).releases)
        return Wanted(module, ">=2.9", ("and-cuda",) if planner.machine.gpus else ())
