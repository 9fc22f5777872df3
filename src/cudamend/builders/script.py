"""Builds with a shell script of the tree, or with a command that the user gave."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from cudamend.builders import conventions
from cudamend.builders.builder import Job, Needs, Plan, Step
from cudamend.settings import Settings
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree


class ScriptBuilder:
    system = "script"

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        self.tree, self.path, self.settings = tree, path, settings
        self.folder = posixpath.dirname(path)

    def needs(self) -> Needs:
        code = self.tree.source(self.path).code
        runs_make = re.search(r"(?<![\w./-])make\s", code)
        makefiles = dependencies.paths_under(self.tree, self.folder, Kind.MAKE) if runs_make else []
        return needs_of_commands(
            "\n".join([code, *(self.tree.source(one).code for one in makefiles)]), self.settings
        )

    def plan(self, job: Job) -> Plan:
        name, text = posixpath.basename(self.path), self.tree.source(self.path).text
        mended = conventions.TOOLKIT_PATH.sub(lambda _: str(job.toolchain.root), text.replace("\r\n", "\n"))
        # The script keeps its name as $0, and the machine's paths stay out of the tree.
        arguments = ["bash", name] if mended == text else ["bash", "-c", _as_text(mended), f"./{name}"]
        environment = dict(self.settings.set)
        step = Step(
            name,
            [*arguments, *self.settings.target],
            self.tree.root / self.folder,
            environment,
            hides_errors=True,
        )
        return Plan([step], switches=environment)


class CommandBuilder:
    system = "command"
    folder = ""

    def __init__(self, tree: SourceTree, command: Sequence[str], settings: Settings) -> None:
        self.tree, self.command, self.settings = tree, command, settings

    def needs(self) -> Needs:
        scripts = [
            path
            for word in self.command
            if self.tree.kinds.get(path := posixpath.normpath(word)) is Kind.SHELL
        ]
        return needs_of_commands(
            "\n".join([" ".join(self.command), *(self.tree.source(path).code for path in scripts)]),
            self.settings,
        )

    def plan(self, job: Job) -> Plan:
        environment = {"MAKEFLAGS": f"-j{job.jobs}", **self.settings.set}
        return Plan(
            [Step(shlex.join(self.command), self.command, self.tree.root, environment)],
            switches=self.settings.set,
        )


def needs_of_commands(text: str, settings: Settings) -> Needs:
    names = conventions.with_blas(dependencies.named_in_commands(text), conventions.chosen_blas(settings))
    words = text.split()
    defines = frozenset(word[2:].partition("=")[0] for word in words if word.startswith("-D"))
    return Needs(names, defines, {tool: () for tool in ("make", "cmake", "ninja") if tool in words})


def _as_text(source: str) -> str:
    return source.encode("latin-1").decode(errors="surrogateescape").removeprefix("\ufeff")
