"""A project whose GPU code is all in its dependencies. It gets its port and its environment."""

from collections.abc import Iterator

from cudamend.facts.distributions import FRAMEWORKS
from cudamend.systems.system import Builder, Job, Needs, Offer, Procedure, system
from cudamend.tree import python_imports, roles
from cudamend.tree.index import SourceTree


@system("python")
class OnlyPythonBuilder(Builder):
    follows_its_files = True

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        # Kernels that no build was found for, or a submodule that may be empty, must not pass for built.
        if any(path.endswith(".cu") for path in tree.kinds) or roles.files_named(tree, r"\.gitmodules"):
            return
        if any(python_imports.runs_on(tree, module) for module in FRAMEWORKS):
            yield Offer(cls, python_imports.project_files(tree)[0], 90, has_gpu=False)

    def guess(self) -> Needs:
        return Needs(gpu=False)

    def steps(self, job: Job) -> Procedure:
        return Procedure([], notes=["the tree has nothing of its own to compile"], compiles=False)
