"""Builds with SCons."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.systems import conventions
from cudamend.systems.system import MENTIONS_CUDA, Builder, Job, Needs, Offer, Procedure, Step, system
from cudamend.tree import dependencies, roles
from cudamend.tree.index import SourceTree

_VARIABLE = re.compile(
    r"""(ARGUMENTS\.get|Variable|\.Add|AddOption)\s*\(\s*["']([\w-]+)["']([^\n]*(?:\n[ \t]{4,}.*)*)"""
)
# SCons gives commands a PATH of its own, on which the toolchain is not. This is read ahead of the SConstruct.
_PRELUDE = """import os, SCons.Platform.posix as platform
usual = platform.generate
def generate(env):
    usual(env)
    env["ENV"]["PATH"] = os.environ["PATH"]
platform.generate = generate
"""


@system("scons")
class SConsBuilder(Builder):
    follows_its_files = True

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for path in roles.files_named(tree, r"(?i)sconstruct(\.py)?"):
            text = "\n".join(roles.text_of(tree, file) for file in _inputs(tree, path))
            yield Offer(
                cls, path, 36, bool(MENTIONS_CUDA.search(text)), conventions.driven_from(tree, path, text)
            )

    @property
    def files(self) -> list[str]:
        return _inputs(self.tree, self.path)

    def guess(self) -> Needs:
        lists = " ".join(re.findall(r"LIBS\W*=\s*\[?[^])]*", self.text))
        named = dependencies.named("library", re.findall(r"[\w+.-]+", lists))
        named |= dependencies.named_in_commands(self.text)
        return Needs(tools={"scons": (4,)}) | conventions.library_needs(self, (), named)

    def steps(self, job: Job) -> Procedure:
        folder, values = self.tree.root / self.folder, self._switches | dict(self.settings.set)
        names = [name for _, name, _ in _VARIABLE.findall(self.text)]
        places = conventions.locations(names, job.toolchain)
        words = [f"{name}={value}" if value else name for name, value in (places | values).items()]
        scons = ["scons", "-f", "-", "-f", posixpath.basename(self.path), f"-j{job.jobs}", "-k", *words]
        arguments = ["sh", "-c", 'printf %s "$0" | "$@"', _PRELUDE, *scons, *self.settings.target]
        # SCons judges by its own signatures, and takes no notice of a file's date.
        stale = sorted(folder.glob(".sconsign*.dblite")) if job.rebuild else []
        return Procedure([Step("scons", arguments, folder)], switches=values, stale=stale)

    @property
    def _switches(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for function, name, rest in _VARIABLE.findall(self.text):
            switch = conventions.gpu_switch(name.lstrip("-").replace("-", "_"))
            compared = re.findall(r"""["'](\w+)["']""", rest)
            if switch and function == "AddOption":
                values |= {name: ""} if switch[1] and "store_true" in rest else {}
            elif switch:
                values[name] = conventions.spelled(switch[1], compared) or str(int(switch[1]))
            elif backend := conventions.gpu_backend(compared):
                values[name] = backend
        return values


def _inputs(tree: SourceTree, path: str) -> list[str]:
    below = roles.files_named(tree, r"(?i)sconscript.*")
    return [
        path,
        *(file for file in below if file.startswith(conventions.prefix_of(posixpath.dirname(path)))),
    ]
