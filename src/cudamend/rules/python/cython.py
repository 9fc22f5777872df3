"""Cython modules from before Cython 3 and NumPy 2."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.rules.python.successors import removed, successor
from cudamend.rules.python_source import bare_code
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree

_CODE = "python-old-cython"
# No parser of Python reads Cython, so these rules go by patterns.
_PRINT = re.compile(r"(?m)^[ \t]*print[ \t]+(?![\s(=])")
_DECLARED_NAME = re.compile(r"[ \t]+(?!(?:if|else|and|or|for|in|is|not)\b)\w")
_SAME_TYPES = {"int_t": "npy_long", "uint_t": "npy_ulong", "long_t": "longlong_t", "ulong_t": "ulonglong_t"}
_AGE = re.compile(rf"{_PRINT.pattern}|\bxrange\(|\b(?:np|numpy)\.(?:int|float|{'|'.join(_SAME_TYPES)})\b")
_OLD_BUILTIN = re.compile(r"(?<![\w.])long\(")
_DIVISION = re.compile(r"(?<!/)/(?!/)")
_FUNCTION = re.compile(r"(?m)^[ \t]*(?:c?p?def)\b[^=\n]*\(.*:[ \t\r]*$")
# The value holds no call, so that it may be read twice.
_CONVERSION = re.compile(
    r"(?m)^[ \t]*(?P<name>\w+)[ \t]*=[ \t]*(?P<call>str\((?P<value>[\w.]+(?:\[[^()\n]*\])?)\))[ \t\r]*$"
)
_SOURCES_LINE = re.compile(r"(?m)^#[ \t]*distutils:[ \t]*sources[ \t]*=[ \t]*([^\s,]+)[ \t\r]*\n")
# The interpreter's line and the encoding count only in the first two lines.
_PREAMBLE = re.compile(r"(?:\xef\xbb\xbf)?(?:#!.*\n)?(?:#.*\n(?=#.*coding[:=]))?(?:#.*coding[:=].*\n)?")


@rule(_CODE, Kind.CYTHON, words=_SAME_TYPES)
def find_removed_types(source: Source, target: Target) -> Iterator[Hit]:
    for use in _numpy_names(source) if target.library("numpy") >= (2,) else ():
        if same := _SAME_TYPES.get(use[2]):
            message = f"NumPy 2 has no {use[0]}; {use[1]}.{same} is the same type"
            yield Hit(use.start(), message, (Edit(*use.span(2), same),))


@rule("numpy-alias", Kind.CYTHON, words=["numpy"])
def find_aliases(source: Source, target: Target) -> Iterator[Hit]:
    for use in _numpy_names(source):
        heir = successor(f"numpy.{use[2]}") if removed(f"numpy.{use[2]}", target) else None
        module, _, name = (
            heir.name.partition(".") if heir and not (heir.is_recent or heir.rest) else ("", "", "")
        )
        # In a declaration the alias still compiles, and `float` would mean single precision.
        if module in ("builtins", "numpy") and not _DECLARED_NAME.match(use.string, use.end()):
            text = name if module == "builtins" else f"{use[1]}.{name}"
            yield Hit(use.start(), f"{use[0]} is gone; it stood for {text}", (Edit(*use.span(), text),))


@rule(_CODE, Kind.CYTHON, words=None)
def find_unstated_level(source: Source, _target: Target) -> Iterator[Hit]:
    if not source.path.endswith(".pyx") or "language_level" in source.text:
        return
    code, preamble = bare_code(source), _PREAMBLE.match(source.text)
    depends = _PRINT.search(code) or _DIVISION.search(code) or _OLD_BUILTIN.search(code)
    if depends and preamble and source.tree.remember(_relies_on_level_2):
        start = preamble.end()
        edit = Edit(start, start, f"# cython: language_level=2{source.newline(start)}")
        message = "Cython 3 reads this as Python 3, unless the file says otherwise"
        yield Hit(depends.start(), message, (edit,), safety="review")


@rule(_CODE, Kind.CYTHON, words=["bytes"])
def find_text_kept_as_bytes(source: Source, _target: Target) -> Iterator[Hit]:
    code = bare_code(source)
    for use in _CONVERSION.finditer(code):
        function = code[_last_function_start(code, use.start()) : use.start()]
        if re.search(rf"\bcdef[ \t]+bytes[ \t]+{use['name']}\b", function):
            value = source.text[use.start("value") : use.end("value")]
            text = f"{value} if isinstance({value}, bytes) else str({value}).encode()"
            yield Hit(use.start("call"), "str() no longer gives bytes", (Edit(*use.span("call"), text),))


@rule(_CODE, Kind.CYTHON, words=["distutils"])
def find_moved_sources(source: Source, _target: Target) -> Iterator[Hit]:
    """Old Cython's `build_ext` ignored these lines, so vendored modules kept the paths of their origin."""
    tree, folder = source.tree, posixpath.dirname(source.path)
    for line in _SOURCES_LINE.finditer(source.text):
        name, tail = posixpath.basename(line[1]), posixpath.normpath(line[1]).replace("../", "")
        is_there = any(f"/{path}".endswith(f"/{tail}") for path in tree.kinds)
        scripts = (tree.source(path).text for path in tree.paths_with(["Extension"], Kind.PYTHON))
        if (
            not is_there
            and posixpath.join(folder, name) in tree.kinds
            and any(name in text for text in scripts)
        ):
            message = f"Cython 3 compiles {line[1]}, which is not there; the build script names its own copy"
            yield Hit(line.start(), message, (Edit(*line.span(), ""),), safety="review")


def _last_function_start(code: str, before: int) -> int:
    return max((head.start() for head in _FUNCTION.finditer(code, 0, before)), default=0)


def _numpy_names(source: Source) -> Iterator[re.Match[str]]:
    """Each `module.name` that is read from NumPy, under whatever name the file imports it."""
    code = bare_code(source)
    modules = {alias or "numpy" for alias in re.findall(r"\bc?import\b.*?\bnumpy\b(?:\s+as\s+(\w+))?", code)}
    if modules:
        yield from re.finditer(rf"(?<![\w.])({'|'.join(modules)})\.(\w+)(?!\w|\s*=[^=])", code)


def _relies_on_level_2(tree: SourceTree) -> bool:
    if tree.paths_with(["language_level"], Kind.PYTHON, Kind.CMAKE, Kind.MAKE):
        return False
    return any(_AGE.search(bare_code(tree.source(path))) for path in tree.paths(Kind.CYTHON))
