"""Builds a package that pip was asked for: one wheel, from the root."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from cudamend.errors import CudamendError
from cudamend.packages import uv
from cudamend.settings import Settings
from cudamend.systems.choose import choose
from cudamend.systems.setuptools.builder import SetuptoolsBuilder
from cudamend.systems.system import Builder
from cudamend.tree import roles
from cudamend.tree.index import SourceTree

_COMPILING = ("ext_modules", "cffi_modules", "scikit_build", "skbuild", "mesonpy")
_OPERATORS_OFF = re.compile(r"""(?:getenv|environ\.get)\(\s*["'](\w*WITH_OPS)["'],\s*["']?(?:0|False)\b""")


class BackendBuilder(SetuptoolsBuilder):
    """A package whose build is out of sight: in another module, or in another backend than setuptools."""

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        super().__init__(tree, path, settings)
        self.scripts = [path]
        self._sources = [tree.source(path)] if path in tree.kinds else []

    @property
    def text(self) -> str:
        extending = self.tree.paths_with(["cpp_extension"]) if self.path == "setup.py" else []
        return "\n".join(roles.text_of(self.tree, path) for path in dict.fromkeys([self.path, *extending]))

    def _flags(self, path: str) -> list[str]:
        return []

    def _commands(self, target: str) -> list[tuple[str, list[str]]]:
        if self.path == "setup.py":
            return super()._commands(target)
        handing_over = "import os, sys; os.execv(sys.argv[1], [*sys.argv[1:], '--python', sys.executable])"
        building = [uv.executable() or "uv", "build", "--wheel", "--no-build-isolation", "--no-config"]
        return [("uv build", ["-c", handing_over, *building])]


def package_builders(tree: SourceTree, settings: Settings) -> list[Builder]:
    path = "setup.py" if "setup.py" in tree.kinds else "pyproject.toml"
    return list(_at_the_root(tree, settings)) or [BackendBuilder(tree, path, settings)]


def compiles_for_the_gpu(tree: SourceTree) -> bool:
    names = [name for name in ("setup.py", "pyproject.toml") if name in roles.names_in(tree, "")]
    compiles = any(word in roles.text_of(tree, name) for name in names for word in _COMPILING)
    return bool(_at_the_root(tree, Settings())) or (
        compiles and any(path.endswith(".cu") for path in tree.kinds)
    )


def leaves_its_operators_out(tree: SourceTree) -> bool:
    """Whether the package is pure Python unless a variable, which nobody has set, asks for more."""
    script = tree.source("setup.py").code if "setup.py" in tree.kinds else ""
    return any(name not in os.environ for name in _OPERATORS_OFF.findall(script))


def _at_the_root(tree: SourceTree, settings: Settings) -> Sequence[Builder]:
    with suppress(CudamendError):
        return [
            found
            for found in choose(tree, settings)
            if isinstance(found, SetuptoolsBuilder) and not found.folder
        ]
    return []
