"""Reads what a Makefile would do, without running make or any command in it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from cudamend.tree.files import Kind
from cudamend.tree.lexer import blank_script

UNKNOWN = "\0"
"""Stands in a value for what only running a command could tell."""

ASSIGNMENT = re.compile(r"[ \t]*(?:(?:export|override)\s+)*([^\s:#=+?!]+)\s*(:{0,2}=|[+?!]=)(.*)", re.S)
_DIRECTIVE = re.compile(r"\s*(else\b\s*)?(ifn?eq|ifn?def|endif|[-s]?include|define|endef)?\b\s*(.*)", re.S)
_QUOTED_PAIR = re.compile(r"""(["'])(.*?)\1\s+(["'])(.*?)\3""")
_REFERENCE = re.compile(r"\$[({]([A-Za-z_]\w*)[)}]")
_MAX_DEPTH = 24
_MAX_EXPANSIONS = 200_000

Reader = Callable[[str], str | None]


@dataclass
class Makefile:
    raw: dict[str, str] = field(default_factory=dict)
    """Each variable's last assignment, as written."""
    origins: dict[str, str] = field(default_factory=dict)
    """The file that made that assignment."""
    appended: set[str] = field(default_factory=set)
    mentioned: set[str] = field(default_factory=set)
    tested: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Variables that conditionals look at, with the values they are compared to."""
    prerequisites: dict[str, list[str]] = field(default_factory=dict)
    included: list[str] = field(default_factory=list)
    missing_includes: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    recipes: list[str] = field(default_factory=list)
    recipes_of: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    commands: list[str] = field(default_factory=list)
    """What `$(shell ...)` would run."""

    @property
    def runs_make(self) -> bool:
        return any(re.search(r"\bmake\b", line) for line in self.recipes)

    @property
    def default_goal(self) -> str | None:
        return next((goal for goal in self.prerequisites if goal[0] != "." and "%" not in goal), None)

    def rules_for(self, goals: Iterable[str]) -> dict[str, list[str]]:
        """The lines of each rule that `goals` lead to by name."""
        reached, pending = set[str](), [goal or self.default_goal or "" for goal in goals]
        while pending:
            if (goal := pending.pop()) not in reached and UNKNOWN not in goal:
                reached.add(goal)
                pending += self.prerequisites.get(goal, ())
        return {goal: self.recipes_of[goal] for goal in sorted(reached) if goal in self.recipes_of}


def read_makefile(
    path: str, read: Reader, overrides: Mapping[str, str], *, certain: bool = False
) -> Makefile:
    """`read` gives a file's text by its path in the tree, or None. `overrides` act as on a command line.

    A branch whose condition only running could tell is taken, unless `certain`.
    """
    return _Evaluation(posixpath.dirname(path), read, overrides, certain).run(path)


class _Evaluation:
    def __init__(self, folder: str, read: Reader, overrides: Mapping[str, str], certain: bool) -> None:
        self.folder, self.read, self.overrides, self.certain = folder, read, overrides, certain
        self.lines: list[tuple[list[str], str]] = []
        self.result = Makefile()
        self.variables = {"CC": "cc", "CXX": "g++", "MAKE": "make", **overrides}
        self.simple: set[str] = set()
        self.expansions = 0

    def run(self, path: str) -> Makefile:
        self._include(path, 0)
        self.result.values = {name: self._expand(text).strip() for name, text in list(self.variables.items())}
        for goals, line in self.lines:
            self.result.recipes.append(self._expand(line))
            for goal in goals:
                self.result.recipes_of[goal].append(self.result.recipes[-1])
        return self.result

    def _include(self, path: str, depth: int) -> None:
        text = self.read(path)
        if text is None or depth > _MAX_DEPTH or path in self.result.included:
            return
        self.result.included.append(path)
        code = re.sub(r"\\\r?\n\s*", " ", blank_script(text, Kind.MAKE))
        self.result.mentioned.update(_REFERENCE.findall(code))
        # For each open conditional: is this branch taken, and was an earlier one for certain?
        open_branches: list[tuple[bool, bool]] = []
        in_rule, in_define, goals = False, False, list[str]()
        for line in code.replace("\r", "").split("\n"):
            live = all(taken for taken, _ in open_branches)
            if (line.startswith("\t") and in_rule) or (in_define and line.strip() != "endef"):
                self.lines += [([] if in_define else goals, line)] if live else []
                continue
            directive = _DIRECTIVE.fullmatch(line)
            otherwise, keyword, rest = directive.groups() if directive else (None, None, line)
            if otherwise or (keyword or "").startswith("if"):
                settled = open_branches.pop()[1] if otherwise and open_branches else False
                holds = self._condition(keyword, rest.strip()) if keyword else True
                is_taken = (holds is True or (holds is None and not self.certain)) and not settled
                open_branches.append((is_taken, settled or holds is True or (holds is None and self.certain)))
            elif keyword == "endif":
                del open_branches[-1:]
            elif keyword in ("define", "endef"):
                in_define = keyword == "define"
            elif live and keyword:
                self._include_all(rest, depth, required=keyword == "include")
            elif live and (assignment := ASSIGNMENT.fullmatch(line)):
                self._assign(self._expand(assignment[1]), assignment[2], assignment[3].strip(), path)
                in_rule = False
            elif live and ":" in (expanded := self._expand(line)):
                names, _, needed = expanded.partition(":")
                goals = names.split()
                for goal in goals:
                    self.result.prerequisites.setdefault(goal, []).extend(needed.split())
                self.lines.append((goals, needed))
                in_rule = True

    def _include_all(self, names: str, depth: int, *, required: bool) -> None:
        for name in self._expand(names).split():
            path = posixpath.normpath(posixpath.join(self.folder, name))
            if UNKNOWN in name or name.endswith(".d"):
                continue
            if self.read(path) is not None:
                self._include(path, depth + 1)
            elif required or not name.startswith("/"):
                self.result.missing_includes.append(path)

    def _assign(self, name: str, operator: str, text: str, path: str) -> None:
        self.result.mentioned.add(name)
        if operator == "+=":
            self.result.appended.add(name)
        elif operator != "?=" or name not in self.result.raw:
            self.result.raw[name], self.result.origins[name] = text, path
        if name in self.overrides or (operator == "?=" and name in self.variables):
            return
        if operator.startswith(":"):
            self.simple.add(name)
        elif operator != "+=":
            self.simple.discard(name)
        value = UNKNOWN if operator == "!=" else self._expand(text) if name in self.simple else text
        self.variables[name] = f"{self.variables.get(name, '')} {value}" if operator == "+=" else value

    def _condition(self, keyword: str, rest: str) -> bool | None:
        if keyword.endswith("def"):
            self.result.tested.setdefault(rest, [])
            return bool(self.variables.get(self._expand(rest))) != ("n" in keyword)
        quoted = _QUOTED_PAIR.match(rest)
        sides = [quoted[2], quoted[4]] if quoted else _split_arguments(rest[1 : rest.rfind(")")], 2)
        if len(sides) != 2:
            return None
        for side, other in (sides, sides[::-1]):
            if "$" not in other and len(names := _REFERENCE.findall(side)) == 1:
                self.result.tested[names[0]].append(other.strip().strip("\"'"))
        left, right = (self._expand(side).strip() for side in sides)
        return None if UNKNOWN in left + right else (left == right) != ("n" in keyword)

    def _expand(self, text: str, depth: int = 0) -> str:
        pieces, position = [], 0
        while (dollar := text.find("$", position)) >= 0:
            pieces.append(text[position:dollar])
            position = _reference_end(text, dollar)
            self.expansions += 1
            if depth > _MAX_DEPTH or self.expansions > _MAX_EXPANSIONS or position - dollar < 4:
                pieces.append(UNKNOWN)
            else:
                pieces.append(self._reference(text[dollar + 2 : position - 1], depth + 1))
        return "".join([*pieces, text[position:]])[:100_000]

    def _reference(self, inner: str, depth: int) -> str:
        function, *rest = inner.split(None, 1) or [""]
        if not rest:
            name = self._expand(inner, depth)
            return UNKNOWN if ":" in name else self._expand(self.variables.get(name, ""), depth)
        arguments = _split_arguments(rest[0], 3)
        if function == "foreach" and len(arguments) == 3:
            name, words = arguments[0].strip(), self._expand(arguments[1], depth).split()
            bodies = (
                re.sub(rf"\$[({{]{re.escape(name)}[)}}]", word.replace("\\", "/"), arguments[2])
                for word in words
            )
            return " ".join(self._expand(body, depth) for body in bodies)
        if function == "if" and (switch := _REFERENCE.fullmatch(arguments[0].strip())):
            self.result.tested.setdefault(switch[1], [])
        if function == "shell":
            return self._shell(self._expand(rest[0], depth))
        first, second = (self._expand(one, depth) for one in (*arguments, "")[:2])
        if function == "if" and UNKNOWN not in first:
            return second if first.strip() else self._expand("".join(arguments[2:]), depth)
        if function == "addprefix":
            return " ".join(first.strip() + word for word in second.split())
        if function in ("strip", "sort"):
            return first.strip()
        if function == "findstring" and UNKNOWN not in first + second:
            return first if first in second else ""
        if function == "filter" and not {UNKNOWN, "%"} & set(first + second):
            return " ".join(word for word in second.split() if word in first.split())
        return f"{UNKNOWN} {second}" if function in ("filter-out", "if") else UNKNOWN

    def _shell(self, command: str) -> str:
        self.result.commands.append(command)
        if re.match(r"\s*(which|command -v) nvcc\b[^|]*$", command):
            return "nvcc"
        return "Linux" if command.split() in (["uname"], ["uname", "-s"]) else UNKNOWN


def _reference_end(text: str, dollar: int) -> int:
    opening = text[dollar + 1 : dollar + 2]
    if opening not in ("(", "{"):
        return dollar + 2
    depth = 0
    for bracket in re.compile("[()]" if opening == "(" else "[{}]").finditer(text, dollar):
        depth += 1 if bracket[0] == opening else -1
        if depth == 0:
            return bracket.end()
    return len(text)


def _split_arguments(text: str, most: int) -> list[str]:
    arguments: list[str] = []
    start = depth = 0
    for mark in re.finditer("[(){},]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and depth == 0 and len(arguments) < most - 1:
            arguments.append(text[start : mark.start()])
            start = mark.end()
    return [*arguments, text[start:]]
