"""Functions of PyTorch that have another default than they had."""

import ast
from collections.abc import Iterator

from cudamend.facts import python_releases as releases
from cudamend.rules.python_edits import add_argument, hit_at, python_rule, replace, with_defaults
from cudamend.rules.python_guards import is_guarded
from cudamend.rules.rule import Edit, Hit
from cudamend.rules.written_for import CHANGED_MEANING, keeping_meaning, written_before
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, argument, called_name, keyword, literal, omits

_FUNCTIONAL = "torch.nn.functional"
_CORNERS_POSITION = {f"{_FUNCTIONAL}.grid_sample": 4, f"{_FUNCTIONAL}.affine_grid": 2}
# With the position of `size`, which `scale_factor`, `mode` and `align_corners` follow.
RESIZERS = {f"{_FUNCTIONAL}.interpolate": 1, f"{_FUNCTIONAL}.upsample": 1, "torch.nn.Upsample": 0}


@python_rule(CHANGED_MEANING, words=["grid_sample", "affine_grid"])
def find_grids(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls(*_CORNERS_POSITION):
        name = code.qualified(call.func)
        if omits(call, _CORNERS_POSITION[name], "align_corners") and not is_guarded(source, code, call):
            function = name.rpartition(".")[2]
            edit = replace(code, call.func, f"{COMPAT}.{function}")
            edit = add_argument(code, call, "align_corners=True") if is_scripted(code, call) else edit
            what = f"{function} no longer aligns the corners"
            yield from keeping_meaning(source.tree, releases.GRID_CORNERS, code.span(call).start, what, edit)


@python_rule(CHANGED_MEANING, words=["interpolate", "upsample", "Upsample"])
def find_resizing(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    tree = source.tree
    for call in code.calls(*RESIZERS):
        first, start = RESIZERS[code.qualified(call.func)], code.span(call).start
        is_linear = "linear" in str(literal(argument(call, first + 2, "mode")))
        is_open = is_linear and omits(call, first + 3, "align_corners") and called_name(call) != "interpolate"
        # Most trees upsample and few are this old, so an unknown age is not worth a report.
        if is_open and written_before(tree, releases.UPSAMPLE_CORNERS).is_older:
            edit = with_defaults(code, call, "align_corners=True")
            what = "linear upsampling no longer aligns the corners"
            yield from keeping_meaning(tree, releases.UPSAMPLE_CORNERS, start, what, edit)
            continue
        factor = argument(call, first + 1, "scale_factor")
        if not (factor and _is_fraction(code, factor) and omits(call, first + 4, "recompute_scale_factor")):
            continue
        # Likewise, a half divides most sizes.
        if written_before(tree, releases.EXACT_SCALE).is_older or literal(factor) not in (0.5, 0.25):
            what = "a scale factor is taken as given, not from the rounded size,"
            yield from keeping_meaning(tree, releases.EXACT_SCALE, start, what, rounded_scale(code, call))


def rounded_scale(code: PythonCode, call: ast.Call) -> Edit:
    if is_scripted(code, call):
        return add_argument(code, call, "recompute_scale_factor=True")
    if code.qualified(call.func).startswith(_FUNCTIONAL):
        return replace(code, call.func, f"{COMPAT}.interpolate")
    return with_defaults(code, call, "recompute_scale_factor=True")


@python_rule(CHANGED_MEANING, words=["full"])
def find_integer_fills(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("torch.full"):
        fill = argument(call, 1, "fill_value")
        fill = code.origin(fill) if fill else None
        fill = fill.operand if isinstance(fill, ast.UnaryOp) else fill
        if type(literal(fill)) is int and omits(call, 2, "dtype") and not keyword(call, "out"):
            what = "torch.full of an integer is no longer a float tensor"
            start = code.span(call).start
            yield from keeping_meaning(
                source.tree, releases.INTEGER_FILL, start, what, float_fill(code, call)
            )


def float_fill(code: PythonCode, call: ast.Call) -> Edit:
    module = code.text_of(call.func).removesuffix("full")
    return add_argument(code, call, f"dtype={module}get_default_dtype()" if module else "dtype=float")


@python_rule("torch-python-api", words=["onnx"])
def find_onnx_exports(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call in code.calls("torch.onnx.export") if target.torch >= releases.DYNAMO_EXPORT.release else ():
        # With a keyword that it has lost, the call waits until that is gone.
        others = ("dynamo", "dynamic_shapes", "enable_onnx_checker", "strip_doc_string")
        is_open = not any(keyword(call, name) for name in others)
        if is_open and written_before(source.tree, releases.DYNAMO_EXPORT).is_older:
            message = "since PyTorch 2.9 export uses another exporter, which needs onnxscript"
            yield hit_at(code, call, message, with_defaults(code, call, "dynamo=False"))


def is_scripted(code: PythonCode, node: ast.AST) -> bool:
    """TorchScript would compile the generated module too, and cannot."""
    functions = [outer for outer in code.ancestors(node) if isinstance(outer, ast.FunctionDef)]
    marks = [code.qualified(mark) for function in functions for mark in function.decorator_list]
    return any(mark.startswith("torch.jit.script") for mark in marks)


def _is_fraction(code: PythonCode, factor: ast.expr) -> bool:
    factor = code.origin(factor)
    if isinstance(factor, ast.BinOp):
        return isinstance(factor.op, ast.Div) and literal(factor.left) == 1
    value = literal(factor)
    return isinstance(value, float) and not value.is_integer()
