"""`importlib.find_loader`, by which a package asks whether its extension was built."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, python_rule, replace
from cudamend.rules.python_source import import_module
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode


@python_rule("python-removed-module", words=["find_loader"])
def find_loader_tests(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call in code.calls("importlib.find_loader") if target.library("python") >= (3, 12) else ():
        edit = replace(code, call.func, "importlib.util.find_spec")
        # A spec is no loader, so it stands in only where the code asks whether there is one.
        is_test = isinstance(code.parent(call), ast.Compare | ast.If | ast.UnaryOp) and len(call.args) == 1
        edits = (edit, *import_module(source, "importlib.util", edit.start)) if is_test else ()
        yield hit_at(code, call, "importlib.find_loader was removed in Python 3.12", *edits)
