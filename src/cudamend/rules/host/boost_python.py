"""Boost.Python's library, which carries the interpreter's version in its name since Boost 1.67."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.conditions import flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.statements import Statement, statements

_CODE = "boost-python-suffix"
_MESSAGE = "Boost 1.67 added the Python version to the name of this library"
_LIBRARY = r"(?<![\w/-])(?:-l)?boost_python(3?(?:-py\d+)?)(?![\w.$-])"
_OLD_PYTHON = r"(?<![\w/-])(?:-l)?python(2\.7|3\.[0-7]m?)(?![\w.-])"
# `python` with no version needs Boost_PYTHON_VERSION, from which Boost's own CMake files add the suffix.
_COMPONENT = re.compile(r"(?i:find_package)\s*\(\s*Boost\s[^)]*?\b(python3?|python-py\d+)[\s)]")
_PYTHON_VERSIONS = {
    r"PythonInterp\b": "${PYTHON_VERSION_MAJOR}${PYTHON_VERSION_MINOR}",
    r"Python3\b": "${Python3_VERSION_MAJOR}${Python3_VERSION_MINOR}",
    r"Python\b": "${Python_VERSION_MAJOR}${Python_VERSION_MINOR}",
}


@rule(_CODE, Kind.MAKE, words=("boost_python", "boost_python3", "lboost_python", "lboost_python3"))
def find_make_libraries(source: Source, target: Target) -> Iterator[Hit]:
    for library, statement in flags_matching(source, _LIBRARY, target) if _is_suffixed(target) else ():
        edits = [Edit(*library.span(1), _ask_python("py_version_nodot"))]
        for python in re.finditer(_OLD_PYTHON, statement.code):
            start, end = (statement.start + offset for offset in python.span(1))
            edits.append(Edit(start, end, _ask_python("LDVERSION")))
        yield Hit(library.start(), _MESSAGE, edits=tuple(edits), safety="review")


@rule(_CODE, Kind.CMAKE, words=("Boost",))
def find_cmake_components(source: Source, target: Target) -> Iterator[Hit]:
    for statement in statements(source) if _is_suffixed(target) else ():
        component = _COMPONENT.match(statement.code)
        if component and component[1] != "python":
            start, end = (statement.start + offset for offset in component.span(1))
            if version := _found_version(source, statement):
                yield Hit(start, _MESSAGE, edits=(Edit(start, end, f"python{version}"),), safety="review")
            else:
                yield Hit(start, f"{_MESSAGE}; name your version, as in python312")


def _is_suffixed(target: Target) -> bool:
    return target.library("boost") >= (1, 67) and target.library("python") >= (3,)


def _ask_python(variable: str) -> str:
    return f"""$(shell python3 -c "import sysconfig; print(sysconfig.get_config_var('{variable}'))")"""


def _found_version(source: Source, statement: Statement) -> str | None:
    earlier = source.code[: statement.start]
    found = (
        text for name, text in _PYTHON_VERSIONS.items() if re.search(rf"(?i:package)\s*\(\s*{name}", earlier)
    )
    return next(found, None)
