"""What a framework adds to any build system. A framework is a module here with one `@framework` class."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from cudamend.launch.policy import Policy
from cudamend.machine.interpreter import Interpreter
from cudamend.registry import import_all
from cudamend.systems.system import Builder, Job, Needs
from cudamend.toolchain.toolchain import Toolchain


class Framework:
    """A framework as one interpreter has it, for the builds that use it."""

    title: ClassVar[str]
    module: ClassVar[str]
    """Imported ahead of what was built, as its users do."""
    loader: ClassVar[str] = ""
    """Python that loads the library at `path`, if that is no module and links `library`."""
    library: ClassVar[str] = ""

    def __init__(self, python: Interpreter, builders: Sequence[Builder]) -> None:
        self.python, self.builders = python, builders
        self.tree, self.settings = builders[0].tree, builders[0].settings

    @classmethod
    def detect(cls, builder: Builder) -> bool:
        raise NotImplementedError

    @classmethod
    def is_in(cls, python: Interpreter) -> bool:
        raise NotImplementedError

    def needs(self, *, exported: bool) -> Needs:
        return Needs()

    def policy(self) -> Policy:
        """It names this machine's folders, so exported scripts go without."""
        return Policy()

    def environment(self, job: Job) -> dict[str, str]:
        return {}

    def prepare(self, toolchain: Toolchain) -> None:
        """Writes what `policy` refers to."""


_F = TypeVar("_F", bound=type[Framework])
_FRAMEWORKS: list[type[Framework]] = []


def framework(kind: _F) -> _F:
    _FRAMEWORKS.append(kind)
    return kind


def all_frameworks() -> list[type[Framework]]:
    import_all("cudamend.frameworks")
    return sorted(_FRAMEWORKS, key=lambda kind: kind.module)
