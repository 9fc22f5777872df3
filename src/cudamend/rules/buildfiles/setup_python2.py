"""Python 2 in a `setup.py` that compiles CUDA, which must run before anything can be built."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.lexer import blank_python_strings
from cudamend.tree.source import Source

_PRINT = re.compile(r"(?m)^[ \t]*print([ \t]+)(?![\s(=>])([^\r\n]*[^\s\\,])[ \t]*\r?$")
_ITERATION = re.compile(r"\.(iter)(?:items|keys|values)\(\)")
_EXCEPT = re.compile(r"(?m)^[ \t]*except\s+(?:[\w.]+|\([\w., ]+\))(\s*,\s*)\w+\s*:")


@rule("build-setup-python2", Kind.PYTHON, words=["nvcc"])
def find_python2(source: Source, _target: Target) -> Iterator[Hit]:
    if not posixpath.basename(source.path).startswith("setup"):
        return
    code = blank_python_strings(source.code)
    for statement in _PRINT.finditer(code):
        if sum(map(statement[2].count, "([{")) == sum(map(statement[2].count, ")]}")):
            edits = (Edit(*statement.span(1), "("), Edit(statement.end(2), statement.end(2), ")"))
            yield Hit(statement.start(2), "print is a function in Python 3", edits)
    for call in _ITERATION.finditer(code):
        yield Hit(call.start(), f"Python 3 has no {call[0][1:]}", (Edit(*call.span(1), ""),))
    for clause in _EXCEPT.finditer(code):
        yield Hit(clause.start(1), "Python 3 names an exception with `as`", (Edit(*clause.span(1), " as "),))
