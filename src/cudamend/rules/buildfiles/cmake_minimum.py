"""Minimum versions and old policies that CMake 4 refuses."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.script_edits import cmake_choice
from cudamend.target import Target
from cudamend.tree.conditions import blocks_around
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.statements import Statement, statements
from cudamend.versions import find_version

_CODE = "build-cmake-minimum"
_OLDEST = (3, 5)
_LAST_REMOVED_POLICY = 65
_POLICY_COMMANDS = ("cmake_minimum_required", "cmake_policy")
_VERSION = re.compile(r'\(\s*VERSION\s+"?(?P<min>\d+(?:\.\d+)*)(?P<max>\.\.\.[\w.${}]+)?')
_OLD_POLICY = re.compile(r"\(\s*SET\s+CMP(\d+)\s+OLD\b")


@rule(_CODE, Kind.CMAKE, words=("VERSION", "OLD"))
def find_old_policies(source: Source, target: Target) -> Iterator[Hit]:
    if target.library("cmake") < (4,):
        return
    for statement in statements(source):
        if statement.command not in _POLICY_COMMANDS or _tests_cmake(source, statement):
            continue
        if (version := _VERSION.search(statement.code)) and "$" not in version[0]:
            if (find_version(version["max"] or version["min"]) or _OLDEST) < _OLDEST:
                # CMake before 3.12 reads a range as its lower end, so the old minimum still holds.
                edit = Edit(statement.start + version.end("min"), statement.start + version.end(), "...3.5")
                message = (
                    f"CMake 4 refuses the policies of CMake {version['min']}; the oldest it has are 3.5's"
                )
                yield Hit(statement.start, message, edits=(edit,))
        elif (policy := _OLD_POLICY.search(statement.code)) and int(policy[1]) <= _LAST_REMOVED_POLICY:
            text = source.text[statement.start : statement.end]
            edit = cmake_choice(source, statement, "CMAKE_VERSION VERSION_LESS 4.0", text)
            message = f"CMake 4 has only the NEW behaviour of policy CMP{policy[1]}"
            yield Hit(statement.start, message, edits=(edit,), safety="review")


def _tests_cmake(source: Source, statement: Statement) -> bool:
    return any(
        re.search(r"CMAKE_(?:MAJOR_)?VERSION\W+(?:VERSION_)?LESS", block.header.code)
        for block in blocks_around(source, statement.start)
    )
