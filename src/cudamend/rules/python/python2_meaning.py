"""Code that runs on both Pythons, and means something else on each."""

import ast
from collections.abc import Iterator

from cudamend.rules.python.python2_age import age, code_for, python2_rule
from cudamend.rules.python_edits import (
    Edits,
    Operation,
    hit_at,
    operands,
    operator_as_function,
    operator_span,
    replace,
    wrap,
)
from cudamend.rules.rule import Edit, Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, argument, called_name, last_name, literal

_WHOLE_FUNCTIONS = ("len", "int", "ord")
_FLOAT_FUNCTIONS = """float float32 float64 double sqrt exp log log2 log10 sin cos tan mean std var norm time
    rand randn uniform ceil floor"""
_FLOAT_NAMES = ("math.pi", "math.e", "numpy.pi", "numpy.e")
# These take any iterable, and go through all of it at once.
_CONSUMERS = """list tuple set frozenset dict sorted sum min max any all join extend update OrderedDict
    enumerate zip map filter iter reduce Counter"""
_PICKLES = ("pickle", "cPickle")


@python2_rule(words=None)
def find_divisions(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    nodes: list[Operation] = [*code.nodes(ast.BinOp), *code.nodes(ast.AugAssign)]
    divisions = [node for node in nodes if isinstance(node.op, ast.Div)]
    if not divisions or code.has_future("division") or not (written := age(source)).is_python2:
        return
    for division in divisions:
        if not any(_is_float(code, side) for side in operands(division)):
            message = "`/` between integers gave an integer in Python 2"
            yield hit_at(
                code, division, message, *_old_division(code, division), review=not written.is_certain
            )


@python2_rule(words=["round"])
def find_rounding(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.builtin_calls("round"):
        if (written := age(source)).is_python2:
            edit = replace(code, call.func, f"{COMPAT}.old_round")
            yield hit_at(
                code, call, "Python 3 rounds a half to the even side", edit, review=not written.is_certain
            )


@python2_rule(words=["map", "filter", "zip", "range", "keys", "values", "items"])
def find_lists(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    views = [call for call, _ in code.method_calls("keys", "values", "items") if not call.args]
    for call in [*code.builtin_calls("map", "filter", "zip", "range"), *views]:
        is_indexed = isinstance(code.parent(call), ast.Subscript) and call in views
        is_builds_own = code_for(source) != "python2-source"
        if not _is_only_iterated(code, call) and ((is_indexed and is_builds_own) or age(source).is_python2):
            yield hit_at(code, call, f"{called_name(call)} gave a list in Python 2", wrap(code, call, "list"))


@python2_rule(words=_PICKLES)
def find_pickles_as_text(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls(*(f"{module}.{name}" for module in _PICKLES for name in ("load", "dump"))):
        if not age(source).is_python2 or (call.keywords and called_name(call) == "load"):
            continue
        if called_name(call) == "load":
            edit = replace(code, call.func, f"{COMPAT}.pickle_load")
            yield hit_at(
                code, call, "Python 3 reads a pickle of Python 2 only as bytes, and if told how", edit
            )
        elif (mode := _mode(code, argument(call, 1, "file"))) and literal(mode) in ("w", "a", "w+"):
            edit = replace(code, mode, f"{code.text_of(mode)[:-1]}b{code.text_of(mode)[-1]}")
            yield hit_at(code, call, "Python 3 writes a pickle only to a binary file", edit)


def _old_division(code: PythonCode, division: Operation) -> Edits:
    left, right = operands(division)
    is_count = called_name(code.parent(division)) in ("range", "xrange")
    if is_count or (_is_whole(code, left) and _is_whole(code, right)):
        start, _ = operator_span(code, left, right)
        return (Edit(start, start + 1, "//"),)
    function = "old_div" if isinstance(division, ast.BinOp) else "old_idiv"
    return operator_as_function(code, division, f"{COMPAT}.{function}")


def _is_whole(code: PythonCode, node: ast.expr) -> bool:
    node = code.origin(node)
    if isinstance(node, ast.BinOp) and isinstance(
        node.op, ast.Add | ast.Sub | ast.Mult | ast.FloorDiv | ast.Mod
    ):
        return _is_whole(code, node.left) and _is_whole(code, node.right)
    if isinstance(node, ast.Subscript):
        return last_name(node.value) == "shape" and not isinstance(node.slice, ast.Slice)
    return type(literal(node)) is int or (
        isinstance(node, ast.Call) and code.builtin(node.func) in _WHOLE_FUNCTIONS
    )


def _is_float(code: PythonCode, node: ast.expr) -> bool:
    node = code.origin(node)
    if isinstance(node, ast.BinOp):
        return _is_float(code, node.left) or _is_float(code, node.right)
    if isinstance(node, ast.UnaryOp):
        return _is_float(code, node.operand)
    if isinstance(node, ast.Call) and called_name(node) == "astype" and node.args:
        return "float" in code.text_of(node.args[0])
    is_named = called_name(node) in _FLOAT_FUNCTIONS.split() or code.qualified(node) in _FLOAT_NAMES
    return is_named or isinstance(literal(node), float)


def _is_only_iterated(code: PythonCode, call: ast.Call) -> bool:
    outer = code.parent(call)
    if isinstance(outer, ast.For) and isinstance(call.func, ast.Attribute):
        return not _changes(code, outer, call.func.value)
    if isinstance(outer, ast.Assign):
        return all(isinstance(target, ast.Tuple | ast.List) for target in outer.targets)
    if isinstance(outer, ast.Compare):
        return isinstance(outer.ops[0], ast.In | ast.NotIn) and outer.left is not call
    # A range is a sequence still, and serves wherever nothing is added to it or moved in it.
    if called_name(call) == "range" and isinstance(outer, ast.Call | ast.Subscript):
        return True
    if called_name(outer) == "len":
        return isinstance(call.func, ast.Attribute)
    return (
        isinstance(outer, ast.For | ast.comprehension | ast.Starred)
        or called_name(outer) in _CONSUMERS.split()
    )


def _changes(code: PythonCode, loop: ast.For, dictionary: ast.expr) -> bool:
    """Whether the loop takes keys out of the dictionary that it goes through."""
    name = code.text_of(dictionary)
    return any(
        code.text_of(node.value) == name
        for node in ast.walk(loop)
        if (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Del))
        or (isinstance(node, ast.Attribute) and node.attr == "pop")
    )


def _mode(code: PythonCode, file: ast.expr | None) -> ast.expr | None:
    """The mode with which `file` was opened."""
    opened = code.origin(file) if file else None
    if isinstance(opened, ast.Name):
        blocks = [outer for outer in code.ancestors(opened) if isinstance(outer, ast.With)]
        items = [item for block in blocks for item in block.items if item.optional_vars]
        opened = next(
            (item.context_expr for item in items if last_name(item.optional_vars or item) == opened.id), None
        )
    return (
        argument(opened, 1, "mode")
        if isinstance(opened, ast.Call) and called_name(opened) == "open"
        else None
    )
