"""Calls of NumPy that it once accepted."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import (
    add_argument,
    hit_at,
    python_rule,
    rename_attribute,
    replace,
    wrap,
)
from cudamend.rules.python_guards import defined_in_tree, is_guarded
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, argument, keyword, last_name, literal, omits

_CODE = "python-library-api"
_ROUNDING = ("numpy.round", "numpy.around", "numpy.rint", "numpy.ceil", "numpy.floor")


@python_rule(_CODE, words=["linspace", "logspace"])
def find_float_counts(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("numpy.linspace", "numpy.logspace"):
        if (count := argument(call, 2, "num")) and _is_float(code, count):
            yield hit_at(
                code, count, "NumPy 1.18 stopped taking a float for a count", wrap(code, count, "int")
            )


@python_rule(_CODE, words=["fromstring"])
def find_binary_fromstring(_source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call in code.calls("numpy.fromstring") if target.library("numpy") >= (2,) else ():
        if omits(call, 3, "sep"):
            edit = replace(code, call.func, f"{COMPAT}.fromstring")
            yield hit_at(code, call, "fromstring no longer reads binary data", edit)


@python_rule(_CODE, words=["numpy"])
def find_refused_copies(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call in code.calls("numpy.array") if target.library("numpy") >= (2,) else ():
        given = keyword(call, "copy")
        if given and literal(given.value) in (False, 0) and not is_guarded(source, code, call):
            edit = replace(code, given.value, f"{COMPAT}.copy_if_needed()")
            yield hit_at(code, given, "since NumPy 2, copy=False raises where a copy is needed", edit)


@python_rule(_CODE, words=["tostring"])
def find_tostring(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call, method in code.method_calls("tostring"):
        if not (call.args or is_guarded(source, code, call) or defined_in_tree(source, "tostring")):
            yield hit_at(
                code, call, "tostring is called tobytes now", rename_attribute(code, method, "tobytes")
            )


@python_rule(_CODE, words=["item"])
def find_pickled_objects(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("numpy.load"):
        if last_name(code.parent(call)) == "item" and omits(call, 2, "allow_pickle"):
            message = "NumPy loads no objects; allow_pickle restores the old trust, so the file can run code"
            yield hit_at(code, call, message, add_argument(code, call, "allow_pickle=True"), review=True)


def _is_float(code: PythonCode, node: ast.expr) -> bool:
    node = code.origin(node)
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Div) or _is_float(code, node.left) or _is_float(code, node.right)
    return isinstance(literal(node), float) or (
        isinstance(node, ast.Call) and code.qualified(node.func) in _ROUNDING
    )
