"""A compiler that a build file calls by its full path, where no variable can lead to another."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.makefile import ASSIGNMENT
from cudamend.tree.statements import statement_at, statements

_CODE = "build-fixed-compiler"
_MESSAGE = "the build calls a compiler by its full path, which passes the toolchain by"
_NVCC = re.compile(r"(?<![\w./-])/(?:usr/local|opt)/cuda[\w.-]*(?=/+bin/nvcc\b)")
_HOST = re.compile(r"(?<![\w./=-])/usr/bin/(?=(?:gcc|g\+\+|cc|c\+\+|nvcc)\s)")
_CMAKE_SETTING = re.compile(
    r"set\s*\(\s*(?:CMAKE_(?:C|CXX|CUDA)_COMPILER|CUDA_NVCC_EXECUTABLE|CUDA_TOOLKIT_ROOT_DIR|CUDAToolkit_ROOT)"
    r'\s+("/[^"]*"|/[^\s)]*)\s*\)',
    re.I,
)
_CMAKE_OTHER_MAKER = re.compile(
    r'(?i:set)\s*\(\s*CMAKE_(?:C|CXX)_COMPILER\s+("?(?:clang(?:\+\+)?|icc|icpc)(?:-[\d.]+)?"?)\s*\)'
)


@rule(_CODE, Kind.MAKE, Kind.SHELL, words=("bin",))
def find_fixed_calls(source: Source, target: Target) -> Iterator[Hit]:
    if not target.has_launcher or (source.kind is Kind.SHELL and not _is_run_by_another(source)):
        return
    for path in (*_NVCC.finditer(source.code), *_HOST.finditer(source.code)):
        statement = statement_at(source, path.start())
        assignment = ASSIGNMENT.match(statement.code) if statement and source.kind is Kind.MAKE else None
        # make's command line replaces a variable that begins with the compiler.
        if assignment and assignment[3].lstrip().startswith(path[0]) and source.indent(path.start()) != "\t":
            continue
        usual = f"$(or $(CUDA_HOME),{path[0]})" if source.kind is Kind.MAKE else f"${{CUDA_HOME:-{path[0]}}}"
        edit = Edit(*path.span(), usual if path.re is _NVCC else "")
        yield Hit(path.start(), _MESSAGE, edits=(edit,), safety="review")


@rule(_CODE, Kind.CMAKE, words=("usr", "opt", "home"))
def find_fixed_settings(source: Source, target: Target) -> Iterator[Hit]:
    """As a cache entry, the path stays the default and yields to `-D`."""
    for statement in statements(source) if target.has_launcher else ():
        if setting := _CMAKE_SETTING.fullmatch(statement.code):
            end = statement.start + setting.end(1)
            yield Hit(statement.start, _MESSAGE, edits=(Edit(end, end, ' CACHE PATH ""'),), safety="review")


@rule(_CODE, Kind.CMAKE, words=("clang", "icc", "icpc"))
def find_other_makers(source: Source, target: Target) -> Iterator[Hit]:
    for statement in statements(source) if target.has_launcher else ():
        if setting := _CMAKE_OTHER_MAKER.fullmatch(statement.code):
            end = statement.start + setting.end(1)
            message = "the build names a compiler that is not the toolchain's"
            yield Hit(statement.start, message, edits=(Edit(end, end, ' CACHE STRING ""'),), safety="review")


def _is_run_by_another(script: Source) -> bool:
    """A script that cudamend starts itself has its paths replaced in memory."""
    name = posixpath.basename(script.path)
    others = script.tree.paths_with(re.findall(r"\w+", name)[:1], Kind.MAKE, Kind.SHELL, Kind.PYTHON)
    return any(name in script.tree.source(path).code for path in others if path != script.path)
