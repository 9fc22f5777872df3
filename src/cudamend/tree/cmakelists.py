"""Reads which options a CMake project offers and what it looks for, without running CMake."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cudamend.tree.files import Kind
from cudamend.tree.lexer import blank_script
from cudamend.tree.makefile import Reader
from cudamend.tree.statements import cmake_commands
from cudamend.versions import Version, find_version

_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*"|[()]|(?:\\.|[^\s()"])+', re.S)
_TRUE, _FALSE = ("1", "ON", "YES", "TRUE", "Y"), ("0", "OFF", "NO", "FALSE", "N", "")
_PLATFORM = {"UNIX": "ON", "WIN32": "OFF", "MSVC": "OFF", "APPLE": "OFF", "ANDROID": "OFF"}
_CURRENT_FOLDER = re.compile(r"\$\{CMAKE_CURRENT_(SOURCE|LIST)_DIR\}/?")
_TOP_FOLDER = re.compile(r"\$\{\w+_SOURCE_DIR\}/?")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_MAX_DEPTH = 16
_MAX_VALUES = 64


class Call(NamedTuple):
    name: str
    arguments: list[str]
    certain: bool
    """Every condition around it is known to hold."""


@dataclass
class CMakeProject:
    minimum: Version = ()
    options: dict[str, str] = field(default_factory=dict)
    """Options and cache variables, with their defaults."""
    compared: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The strings that conditions compare each variable to."""
    mentioned: set[str] = field(default_factory=set)
    defines: set[str] = field(default_factory=set)
    files: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    """The commands that are not ruled out, in order."""
    variables: dict[str, list[str]] = field(default_factory=dict)
    """The words that each variable may hold."""

    @property
    def live_text(self) -> str:
        return "\n".join(f"{call.name}({' '.join(call.arguments)})" for call in self.calls)

    def expansions(self, word: str, depth: int = 3) -> list[str]:
        """What `word` may stand for. Variables that the project does not set stay as they are."""
        use = next((one for one in _VARIABLE.finditer(word) if self.variables.get(one[1])), None)
        if not (use and depth):
            return [word]
        words = (word.replace(use[0], value) for value in self.variables[use[1]][:_MAX_VALUES])
        return [one for word in words for one in self.expansions(word, depth - 1)][:_MAX_VALUES]


def is_true(value: str) -> bool:
    return value.upper() not in _FALSE and not value.endswith("NOTFOUND")


def read_cmake(folder: str, read: Reader, cache: Mapping[str, str]) -> CMakeProject:
    """Follows every branch that `cache` and the options' defaults do not rule out."""
    evaluation = _Evaluation(folder, read, cache)
    evaluation.run(posixpath.join(folder, "CMakeLists.txt"), folder, 0)
    return evaluation.project


class _Branch(NamedTuple):
    conditions: tuple[bool | None, ...]
    """Those of the earlier branches of its `if`, then its own."""

    @property
    def is_possible(self) -> bool:
        return True not in self.conditions[:-1] and self.conditions[-1] is not False

    @property
    def is_certain(self) -> bool:
        return self.is_possible and None not in self.conditions


class _Evaluation:
    def __init__(self, top: str, read: Reader, cache: Mapping[str, str]) -> None:
        self.top, self.read = top, read
        self.known = {**_PLATFORM, **cache}
        self.project = CMakeProject()

    def run(self, path: str, folder: str, depth: int, *, certain: bool = True) -> None:
        path = posixpath.normpath(path)
        if path in self.project.files or depth > _MAX_DEPTH or (text := self.read(path)) is None:
            return
        self.project.files.append(path)
        open_branches: list[_Branch] = []
        for name, arguments in _commands(text):
            self.project.mentioned.update(re.findall(r"[A-Za-z_]\w*", " ".join(arguments)), [name])
            if name in ("if", "elseif", "else"):
                earlier = open_branches.pop().conditions if name != "if" and open_branches else ()
                holds = True if name == "else" else self._condition(arguments)
                open_branches.append(_Branch((*earlier, holds)))
            elif name in ("function", "macro"):
                open_branches.append(_Branch((None,)))  # Nothing may ever call it.
            elif name in ("endif", "endfunction", "endmacro"):
                del open_branches[-1:]
            elif arguments and all(branch.is_possible for branch in open_branches):
                call = Call(name, arguments, certain and all(branch.is_certain for branch in open_branches))
                self.project.calls.append(call)
                if name in ("include", "add_subdirectory"):
                    for argument in dict.fromkeys([arguments[0], *self.project.expansions(arguments[0])]):
                        self._descend(call, argument, folder, depth)
                else:
                    self._assign(call)
                    self._command(name, arguments)

    def _descend(self, call: Call, argument: str, folder: str, depth: int) -> None:
        path = self._located(argument, folder)
        if call.name == "add_subdirectory":
            self.run(posixpath.join(path, "CMakeLists.txt"), path, depth + 1, certain=call.certain)
        else:
            homes = [posixpath.join(self.top, home) for home in ("cmake", "cmake/Modules")]
            homes += [
                self._located(one, folder) for one in self.project.variables.get("CMAKE_MODULE_PATH", ())
            ]
            for candidate in (path, *(posixpath.join(home, f"{argument}.cmake") for home in homes)):
                self.run(candidate, folder, depth + 1, certain=call.certain)

    def _located(self, argument: str, folder: str) -> str:
        relative = _CURRENT_FOLDER.sub("", argument)
        return posixpath.join(
            self.top if _TOP_FOLDER.match(relative) else folder, _TOP_FOLDER.sub("", relative)
        )

    def _assign(self, call: Call) -> None:
        appends = call.name == "list" and call.arguments[0] == "APPEND"
        if (appends and call.arguments[1:]) or call.name in ("set", "foreach"):
            name, *values = call.arguments[appends:]
            values = values[: values.index("CACHE")] if "CACHE" in values else values
            old = self.project.variables.get(name, [])
            # What a doubtful branch sets joins what the variable held before.
            kept = old if appends or not call.certain or f"${{{name}}}" in "".join(values) else []
            new = [one for one in values if f"${{{name}}}" not in one]
            self.project.variables[name] = list(dict.fromkeys([*kept, *new]))

    def _command(self, name: str, arguments: list[str]) -> None:
        project, first = self.project, arguments[0]
        project.defines.update(re.findall(r"(?<!\S)-D\s*(\w+)", " ".join(arguments)))
        if name == "cmake_minimum_required":
            project.minimum = max(project.minimum, find_version(" ".join(arguments)) or ())
        elif name.endswith("option") or (name == "set" and "CACHE" in arguments):
            values = (
                arguments[1:2]
                if name == "set"
                else [one for one in arguments[1:] if one.upper() in _TRUE + _FALSE[:-1]]
            )
            project.options.setdefault(first, values[0] if values else "OFF" if len(arguments) < 3 else "${}")
            if "$" not in project.options[first]:
                self.known.setdefault(first, project.options[first])
        elif name.endswith("compile_definitions"):
            project.defines.update(one.partition("=")[0] for one in arguments)

    def _condition(self, words: list[str]) -> bool | None:
        if ")" in words and "(" in words[: (end := words.index(")"))]:
            start = end - 1 - words[end - 1 :: -1].index("(")
            inner = {True: "TRUE", False: "FALSE", None: "?"}[self._condition(words[start + 1 : end])]
            return self._condition([*words[:start], inner, *words[end + 1 :]])
        if words in (["TRUE"], ["FALSE"]):
            return words == ["TRUE"]
        for joint, decisive in (("OR", True), ("AND", False)):
            if joint in words:
                at = words.index(joint)
                sides = self._condition(words[:at]), self._condition(words[at + 1 :])
                return decisive if decisive in sides else None if None in sides else not decisive
        if words[:1] == ["NOT"]:
            holds = self._condition(words[1:])
            return None if holds is None else not holds
        name = words[0].removeprefix("${").removesuffix("}") if words else ""
        if len(words) == 3 and words[1] == "STREQUAL":
            self.project.compared[name].append(words[2])
            return self.known[name] == words[2] if name in self.known else None
        if len(words) == 1 and name not in self.known and re.fullmatch(r"(USE|WITH|ENABLE)_\w+", name):
            return None if name in self.project.options else False
        return is_true(self.known[name]) if len(words) == 1 and name in self.known else None


def _commands(text: str) -> Iterator[tuple[str, list[str]]]:
    for statement in cmake_commands(blank_script(text, Kind.CMAKE)):
        words = _ARGUMENT.findall(statement.code.partition("(")[2][:-1])
        yield statement.command, [word.strip('"') for word in words]
