"""Calls of Pillow, SciPy, Matplotlib and OpenCV whose default or result has changed."""

import ast
from collections.abc import Iterator

from cudamend.facts.python_releases import BICUBIC_RESIZE, MODE_SHAPE
from cudamend.rules.python_edits import (
    Edits,
    add_argument,
    hit_at,
    method_as_function,
    operand,
    python_rule,
    reference,
    rename_attribute,
    replace,
    with_defaults,
)
from cudamend.rules.python_guards import defined_in_tree, is_guarded
from cudamend.rules.python_source import import_module
from cudamend.rules.rule import Hit
from cudamend.rules.written_for import CHANGED_MEANING, keeping_meaning
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, argument, called_name, keyword, literal, omits

_CODE = "python-library-api"
_IMAGE_MAKERS = ("PIL.Image.open", "PIL.Image.new", "PIL.Image.fromarray", "PIL.Image.frombytes")
_IMAGE_METHODS = ("convert", "crop", "copy", "rotate", "transpose", "resize", "filter")
_ROTATIONS = {"from_dcm": "from_matrix", "as_dcm": "as_matrix"}


@python_rule(CHANGED_MEANING, words=["resize"])
def find_default_filters(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call, method in code.method_calls("resize"):
        if omits(call, 1, "resample") and _is_image(code, method.value):
            what = "resize without a filter is bicubic, not nearest,"
            edits = nearest_filter(source, code, call)
            yield from keeping_meaning(source.tree, BICUBIC_RESIZE, code.span(call).start, what, *edits)


def nearest_filter(source: Source, code: PythonCode, call: ast.Call) -> Edits:
    name, module = reference(code, call, "PIL.Image.NEAREST") or ("0", "")
    edit = add_argument(code, call, f"resample={name}")
    return (edit, *(import_module(source, module, edit.start) if module else ()))


@python_rule(CHANGED_MEANING, words=["scipy"])
def find_mode_shapes(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("scipy.stats.mode"):
        if omits(call, 3, "keepdims"):
            edit = with_defaults(code, call, "keepdims=True")
            what = "mode drops the axis that it reduces"
            yield from keeping_meaning(source.tree, MODE_SHAPE, code.span(call).start, what, edit)


@python_rule(_CODE, words=_ROTATIONS)
def find_rotation_names(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for use in code.nodes(ast.Attribute):
        if use.attr in _ROTATIONS and not (
            is_guarded(source, code, use) or defined_in_tree(source, use.attr)
        ):
            edit = replace(
                code,
                use,
                f'{COMPAT}.member({code.text_of(use.value)}, "{use.attr}", "{_ROTATIONS[use.attr]}")',
            )
            yield hit_at(code, use, f"SciPy calls {use.attr} {_ROTATIONS[use.attr]} now", edit)


@python_rule(_CODE, words=["tostring_rgb", "gca"])
def find_figure_methods(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call, method in code.method_calls("tostring_rgb"):
        edit = method_as_function(code, call, method, f"{COMPAT}.tostring_rgb")
        yield hit_at(code, call, "Matplotlib's canvas has no tostring_rgb", edit)
    for call, method in code.method_calls("gca"):
        if keyword(call, "projection") and not defined_in_tree(source, "gca"):
            edit = rename_attribute(code, method, "add_subplot")
            start = code.text.index("(", edit.end) + 1
            edit = edit._replace(end=start, text="add_subplot(111, ")
            yield hit_at(
                code, call, "Matplotlib's gca no longer makes axes of a projection", edit, review=True
            )


@python_rule(_CODE, words=["findContours"])
def find_three_results(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("cv2.findContours"):
        statement = code.parent(call)
        results = getattr(statement.targets[0], "elts", ()) if isinstance(statement, ast.Assign) else ()
        is_probed = any(isinstance(outer, ast.Try) for outer in code.ancestors(call))
        if len(results) == 3 and not (is_probed or is_guarded(source, code, call)):
            edit = replace(code, call, f"((None,) + {code.text_of(call)})[-3:]")
            yield hit_at(code, call, "OpenCV 4 no longer returns the image ahead of the contours", edit)


@python_rule(_CODE, words=["fromarray"])
def find_signed_pixels(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("PIL.Image.fromarray"):
        pixels, mode = argument(call, 0, "obj"), literal(argument(call, 1, "mode"))
        if pixels and mode in ("RGB", "RGBA") and _holds_signed_bytes(code, pixels):
            edit = replace(code, pixels, f'{operand(code, pixels)}.view("uint8")')
            yield hit_at(code, call, "Pillow no longer takes signed bytes for a colour image", edit)


def _holds_signed_bytes(code: PythonCode, node: ast.expr) -> bool:
    node = code.origin(node)
    if not isinstance(node, ast.Call):
        return False
    position = {"astype": 0, "array": 1, "asarray": 1}.get(called_name(node))
    kind = None if position is None else argument(node, position, "dtype")
    return kind is not None and code.qualified(kind) in ("numpy.byte", "numpy.int8")


def _is_image(code: PythonCode, node: ast.expr) -> bool:
    node = code.origin(node)
    if not isinstance(node, ast.Call):
        return False
    if isinstance(node.func, ast.Attribute) and node.func.attr in _IMAGE_METHODS:
        return _is_image(code, node.func.value)
    return code.qualified(node.func) in _IMAGE_MAKERS
