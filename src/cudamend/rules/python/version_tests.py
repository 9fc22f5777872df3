"""Tests on the text of a version, which read "0.29" as 0.2 and "2.14" as 2.1."""

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from cudamend.facts.python_releases import TORCH_2
from cudamend.rules.python_edits import hit_at, operator_span, python_rule, replace
from cudamend.rules.rule import Hit
from cudamend.rules.written_for import keeping_meaning
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, called_name, literal, receiver
from cudamend.versions import Version, dotted, find_version

_LIBRARIES = {
    "torch.__version__": "torch",
    "torchvision.__version__": "torchvision",
    "numpy.__version__": "numpy",
    "scipy.__version__": "scipy",
    "PIL.__version__": "pillow",
    "sys.version": "python",
}
_ORDERS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class _Reading(NamedTuple):
    """What an expression makes of a version."""

    version: ast.expr
    release: Version
    value: str | float
    is_cut: bool = False


@python_rule("python-version-test", words=["__version__", "sys"])
def find_misread_versions(_source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    if "__version__" not in code.text and "sys.version[" not in code.text:
        return
    for test in code.nodes(ast.Compare):
        order, bound = _ORDERS.get(type(test.ops[0])), literal(test.comparators[0])
        reading = _read(code, test.left, target) if order and len(test.ops) == 1 else None
        if not (order and reading and isinstance(bound, str | float)) or type(bound) is not type(
            reading.value
        ):
            continue
        meant = find_version(str(bound)) or ()
        meant = meant[:2] if reading.is_cut else meant
        # PyTorch's own version compares as a release does.
        if code.qualified(code.origin(test.left)) == "torch.__version__" or not meant:
            continue
        if order(reading.value, bound) != order(reading.release[: len(meant)], meant):
            sign = code.text[slice(*operator_span(code, test.left, test.comparators[0]))]
            ported = f"{COMPAT}.release({code.text_of(reading.version)})[:{len(meant)}] {sign} {meant}"
            message = f"this test reads release {dotted(reading.release[:2])} as {reading.value!r}"
            yield hit_at(code, test, message, replace(code, test, ported))


@python_rule("python-version-test", words=["__version__"])
def find_tests_for_torch_1(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    """Code that tells 1.x from 0.4 by the first digit takes 2.x for 0.4."""
    tests: list[tuple[ast.expr, _Reading | None, str]] = [
        (call, _read(code, text, target), ">=")
        for call in code.nodes(ast.Call)
        if (text := receiver(call, "startswith")) and call.args and literal(call.args[0]) in ("1", "1.")
    ]
    for test in code.nodes(ast.Compare):
        if literal(test.comparators[0]) in ("1", 1) and isinstance(test.ops[0], ast.Eq | ast.NotEq):
            sign = ">=" if isinstance(test.ops[0], ast.Eq) else "<"
            tests.append((test, _read(code, test.left, target), sign))
    for node, reading, sign in tests:
        if reading and code.qualified(reading.version) == "torch.__version__" and target.torch >= (2,):
            ported = f"{COMPAT}.release({code.text_of(reading.version)}) {sign} (1,)"
            edit = replace(code, node, f"({ported})" if isinstance(node, ast.Call) else ported)
            what = "a test for PyTorch 1 takes the branch for 0.4"
            yield from keeping_meaning(source.tree, TORCH_2, edit.start, what, edit)


def _read(code: PythonCode, node: ast.expr, target: Target) -> _Reading | None:
    node = code.origin(node)
    if library := _LIBRARIES.get(code.qualified(node)):
        release = (*target.library(library), 0, 0)[:3]
        return _Reading(node, release, dotted(release))
    if (
        isinstance(node, ast.Call)
        and code.builtin(node.func) in ("float", "int", "str")
        and len(node.args) == 1
    ):
        inner = _read(code, node.args[0], target)
        if inner and called_name(node) != "str":
            return inner._replace(value=float(inner.value)) if str(inner.value).count(".") < 2 else None
        return inner
    if not isinstance(node, ast.Subscript):
        return None
    if literal(node.slice) == 0:
        inner = _read(code, receiver(node.value, "split") or node.value, target)
        return inner and inner._replace(value=str(inner.value)[0])
    if isinstance(node.slice, ast.Slice) and not literal(node.slice.lower):
        inner, end = _read(code, node.value, target), literal(node.slice.upper)
        if inner and isinstance(end, int):
            return inner._replace(value=str(inner.value)[:end], is_cut=end <= len("1.10"))
    return None
