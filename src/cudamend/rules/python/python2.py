"""Python 2 in a `setup.py` that compiles CUDA, and in the package around an extension module."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.rules.extensions import is_binding
from cudamend.rules.python_source import alternatives, bare_code, from_imports
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.source import Source

PRINT = re.compile(r"(?m)^[ \t]*print([ \t]+)(?![\s(=>])([^\r\n]*[^\s\\,])[ \t]*\r?$")
_ITERATION = re.compile(r"\.(iter)(?:items|keys|values)\(\)(?!\.next\b)")
_FIRST_ITEM = re.compile(r"(?<![\w.])([\w.]*\w)\.iter(items|keys|values)\(\)\.next\(\)")
_INDEXED_VIEW = re.compile(r"(?<![\w.])\w[\w.]*\.(?:items|keys|values)\(\)(?=\[)")
_EXCEPT = re.compile(r"(?m)^[ \t]*except\s+(?:[\w.]+|\([\w., ]+\))(\s*,\s*)\w+\s*:")
_QUOTIENT = re.compile(r"(?m)^[ \t]+(\w+) *= *[\w.()]+ *(/) *[\w.()]+[ \t]*\r?$")
_IMPORT = re.compile(r"(?m)^(?:import (\w+)[ \t]*\r?$|from (\w+) import\b)")
_ITERTOOLS = {
    "izip_longest": "from itertools import zip_longest as {}",
    "izip": "{} = zip",
    "imap": "{} = map",
    "ifilter": "{} = filter",
}


@rule("build-setup-python2", Kind.PYTHON, words=["nvcc"])
def find_in_setup(source: Source, _target: Target) -> Iterator[Hit]:
    if posixpath.basename(source.path).startswith("setup"):
        yield from _old_forms(source)


@rule("python2-binding", Kind.PYTHON, words=None)
def find_in_binding(source: Source, target: Target) -> Iterator[Hit]:
    if target.library("python") >= (3,) and is_binding(source):
        yield from _old_forms(source)
        yield from _itertools_imports(source)
        yield from _counts_from_division(source)
        yield from _sibling_imports(source)


def _old_forms(source: Source) -> Iterator[Hit]:
    code = bare_code(source)
    for statement in PRINT.finditer(code):
        if sum(map(statement[2].count, "([{")) == sum(map(statement[2].count, ")]}")):
            edits = (Edit(*statement.span(1), "("), Edit(statement.end(2), statement.end(2), ")"))
            yield Hit(statement.start(2), "print is a function in Python 3", edits)
    for call in _ITERATION.finditer(code):
        if not _defines(source, call[0][1:-2]):
            yield Hit(call.start(), f"Python 3 has no {call[0][1:]}", (Edit(*call.span(1), ""),))
    for call in _FIRST_ITEM.finditer(code):
        edit = Edit(*call.span(), f"next(iter({call[1]}.{call[2]}()))")
        yield Hit(call.start(), f"Python 3 has no iter{call[2]}() and no next method", (edit,))
    for call in _INDEXED_VIEW.finditer(code):
        edit = Edit(*call.span(), f"list({call[0]})")
        yield Hit(call.start(), "a dictionary's view has no index in Python 3", (edit,))
    for clause in _EXCEPT.finditer(code):
        yield Hit(clause.start(1), "Python 3 names an exception with `as`", (Edit(*clause.span(1), " as "),))
    for call in () if _defines(source, "xrange") else re.finditer(r"(?<![\w.])xrange(?=\()", code):
        yield Hit(call.start(), "xrange is range in Python 3", (Edit(*call.span(), "range"),))


def _defines(source: Source, name: str) -> bool:
    return bool(re.search(rf"\b(?:def |import\b.*){name}\b|\b{name} *=[^=]", bare_code(source)))


def _itertools_imports(source: Source) -> Iterator[Hit]:
    for statement in from_imports(source):
        start = statement.span.start
        old = [_ITERTOOLS[name].format(local) for name, local in statement.names if name in _ITERTOOLS]
        if statement.module == "itertools" and old and not alternatives(source, start):
            kept = [f"{name} as {local}" for name, local in statement.names if name not in _ITERTOOLS]
            fallback = [*old, *(f"from itertools import {name}" for name in kept)]
            original = source.text[slice(*statement.span)]
            lines = ["try:", f"    {original}", "except ImportError:", *(f"    {one}" for one in fallback)]
            edit = Edit(*statement.span, (source.newline(start) + source.indent(start)).join(lines))
            yield Hit(start, "Python 3 dropped the i from the lazy functions of itertools", (edit,))


def _counts_from_division(source: Source) -> Iterator[Hit]:
    """`range` has never taken a fraction, so a quotient that goes straight to it was a whole division."""
    code = bare_code(source)
    for quotient in _QUOTIENT.finditer(code):
        name = quotient[1]
        following = re.compile(rf"\bdef\b|(range\()?\b{name}\b(\))?").search(code, quotient.end())
        if following and following[1] and following[2]:
            yield Hit(quotient.start(2), "`/` gives a float in Python 3", (Edit(*quotient.span(2), "//"),))


def _sibling_imports(source: Source) -> Iterator[Hit]:
    folder, name = posixpath.split(source.path)
    if name != "__init__.py" or re.search(r"absolute_import|sys\.path", source.code):
        return
    for statement in _IMPORT.finditer(bare_code(source)):
        module, start = statement[1] or statement[2], statement.start()
        if posixpath.join(folder, f"{module}.py") in source.tree.kinds:
            edit = Edit(start, start, "from . ") if statement[1] else Edit(*statement.span(2), f".{module}")
            message = f"Python 3 does not look for {module} in the package itself"
            yield Hit(start, message, (edit,), safety="review")
