"""Cython modules from before Cython 3 and NumPy 2."""

import re
from collections.abc import Iterator

from cudamend.rules.python.numpy_alias import numpy_names
from cudamend.rules.python.python2 import PRINT
from cudamend.rules.python_source import bare_code
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.source import Source

_CODE = "python-old-cython"
_SAME_TYPES = {"int_t": "npy_long", "uint_t": "npy_ulong", "long_t": "longlong_t", "ulong_t": "ulonglong_t"}
_AGE = re.compile(rf"{PRINT.pattern}|\bxrange\(|\b(?:np|numpy)\.(?:int|float|{'|'.join(_SAME_TYPES)})\b")
_DIVISION = re.compile(r"(?<!/)/(?!/)")
# The interpreter's line and the encoding count only in the first two lines.
_PREAMBLE = re.compile(r"(?:\xef\xbb\xbf)?(?:#!.*\n)?(?:#.*\n(?=#.*coding[:=]))?(?:#.*coding[:=].*\n)?")


@rule(_CODE, Kind.CYTHON, words=_SAME_TYPES)
def find_removed_types(source: Source, target: Target) -> Iterator[Hit]:
    for use in numpy_names(source) if target.library("numpy") >= (2,) else ():
        if successor := _SAME_TYPES.get(use[2]):
            message = f"NumPy 2 has no {use[0]}; {use[1]}.{successor} is the same type"
            yield Hit(use.start(), message, (Edit(*use.span(2), successor),))


@rule(_CODE, Kind.CYTHON, words=None)
def find_unstated_level(source: Source, _target: Target) -> Iterator[Hit]:
    if not source.path.endswith(".pyx") or "language_level" in source.text:
        return
    code, preamble = bare_code(source), _PREAMBLE.match(source.text)
    depends = PRINT.search(code) or _DIVISION.search(code)
    if depends and preamble and source.tree.remember(_relies_on_level_2):
        start = preamble.end()
        edit = Edit(start, start, f"# cython: language_level=2{source.newline(start)}")
        message = "Cython 3 reads this as Python 3, unless the file says otherwise"
        yield Hit(depends.start(), message, (edit,), safety="review")


def _relies_on_level_2(tree: SourceTree) -> bool:
    if tree.paths_with(["language_level"], Kind.PYTHON, Kind.CMAKE, Kind.MAKE):
        return False
    return any(_AGE.search(bare_code(tree.source(path))) for path in tree.paths(Kind.CYTHON))
