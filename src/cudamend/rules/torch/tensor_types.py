"""Arithmetic on masks and integer tensors, where the function itself shows the type.

`cudamend run --mend` sees the rest as it runs.
"""

import ast
from collections.abc import Iterator

from cudamend.facts.python_releases import BOOL_MASKS, TRUE_DIVISION
from cudamend.rules.python_edits import hit_at, operand, operator_as_function, python_rule, replace
from cudamend.rules.rule import Edit, Hit
from cudamend.rules.torch.changed_defaults import is_scripted
from cudamend.rules.written_for import CHANGED_MEANING, keeping_meaning
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import (
    COMPAT,
    PythonCode,
    argument,
    called_name,
    keyword,
    last_name,
    literal,
    receiver,
)

_CODE = "torch-python-api"
MASK_METHODS = ("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_KEEPING_TYPE = """view view_as reshape expand expand_as squeeze unsqueeze contiguous clone detach cuda cpu t
    transpose permute repeat flatten triu tril fill_ zero_"""
_TYPE_BY_NAME = {
    **dict.fromkeys(("byte", "ByteTensor"), "uint8"),
    **dict.fromkeys(("long", "int", "LongTensor", "IntTensor"), "integer"),
    **dict.fromkeys(_COMPARISONS, "bool"),
}
_TYPE_BY_DTYPE = {"torch.uint8": "uint8", "torch.long": "integer", "torch.int64": "integer"}


@python_rule(_CODE, words=MASK_METHODS)
def find_byte_masks(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.nodes(ast.Call):
        if (mask := mask_of(code, call)) and _type(code, mask) == "uint8":
            yield hit_at(code, mask, f"{called_name(call)} no longer takes a uint8 mask", as_bool(code, mask))


def mask_of(code: PythonCode, call: ast.Call) -> ast.expr | None:
    position = 1 if code.qualified(call.func) else 0
    return argument(call, position, "mask") if called_name(call) in MASK_METHODS else None


def as_bool(code: PythonCode, mask: ast.expr) -> Edit:
    return replace(code, mask, f"{operand(code, mask)} != 0")


@python_rule(_CODE, words=_COMPARISONS)
def find_mask_subtractions(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for node in code.nodes(ast.BinOp) if "torch" in code.text else ():
        if isinstance(node.op, ast.Sub) and "bool" in (_type(code, node.left), _type(code, node.right)):
            edits = (
                ()
                if is_scripted(code, node)
                else operator_as_function(code, node, f"{COMPAT}.mask_math", named=True)
            )
            yield hit_at(code, node, "the result of a comparison can no longer be subtracted", *edits)


@python_rule(CHANGED_MEANING, words=["torch"])
def find_changed_operators(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for node in code.nodes(ast.BinOp):
        if (
            isinstance(node.op, ast.Div)
            and _type(code, node.left) == "integer"
            and _is_whole(code, node.right)
        ):
            edits = () if is_scripted(code, node) else operator_as_function(code, node, f"{COMPAT}.div")
            what = "`/` between integer tensors gives floats"
            yield from keeping_meaning(source.tree, TRUE_DIVISION, code.span(node).start, what, *edits)
    for inversion in code.nodes(ast.UnaryOp):
        if isinstance(inversion.op, ast.Invert) and _type(code, inversion.operand) == "uint8":
            edit = replace(code, inversion, f"{COMPAT}.invert({code.text_of(inversion.operand)})")
            what = "`~` on a uint8 mask gives 254 and 255"
            yield from keeping_meaning(source.tree, BOOL_MASKS, edit.start, what, edit)


@python_rule(_CODE, words=["topk"])
def find_views_of_transposes(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    """The accuracy function of PyTorch's ImageNet example, which many trees have copied."""
    for call, method in code.method_calls("view"):
        compared = (
            receiver(code.origin(method.value.value), "eq")
            if isinstance(method.value, ast.Subscript)
            else None
        )
        if compared and receiver(code.origin(compared), "t", "transpose"):
            message = "a comparison now keeps the strides of its transposed input, which view cannot flatten"
            yield hit_at(code, call, message, contiguous(code, method))


def contiguous(code: PythonCode, method: ast.Attribute) -> Edit:
    end = code.span(method).end
    return Edit(end - len(method.attr), end, f"contiguous().{method.attr}")


def _type(code: PythonCode, node: ast.expr) -> str:
    """One of "uint8", "integer" and "bool" for a tensor that is surely so; else empty."""
    node = code.origin(node)
    if isinstance(node, ast.Name):
        return "integer" if _is_index(code, node) else ""
    if isinstance(node, ast.Subscript):
        return _type(code, node.value)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod | ast.Sub) and _is_whole(code, node.right):
        return "integer" if _type(code, node.left) == "integer" else ""
    if not isinstance(node, ast.Call):
        return ""
    function = code.qualified(node.func)
    if not (function.startswith("torch.") or (isinstance(node.func, ast.Attribute) and not function)):
        return ""
    if dtype := keyword(node, "dtype"):
        return _TYPE_BY_DTYPE.get(code.qualified(dtype.value), "")
    inner = receiver(node, *_KEEPING_TYPE.split())
    return _type(code, inner) if inner and not function else _TYPE_BY_NAME.get(last_name(node.func), "")


def _is_index(code: PythonCode, name: ast.Name) -> bool:
    """Whether it is the second result of `topk`."""
    target = code.last_binding(name)
    pair = code.parent(target) if target else None
    if not isinstance(pair, ast.Tuple) or pair.elts[1:] != [target]:
        return False
    statement = code.parent(pair)
    return isinstance(statement, ast.Assign) and called_name(statement.value) == "topk"


def _is_whole(code: PythonCode, node: ast.expr) -> bool:
    """An integer, or one of the sizes of a tensor."""
    node = code.origin(node)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
        return _is_whole(code, node.left) and _is_whole(code, node.right)
    if isinstance(node, ast.Name) and (target := code.last_binding(node)):
        node = getattr(code.statement(target), "value", node)
    node = node.value if isinstance(node, ast.Subscript) else node
    return type(literal(node)) is int or last_name(node) == "shape" or called_name(node) in ("size", "len")
