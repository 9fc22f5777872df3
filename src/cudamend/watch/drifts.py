"""Silent changes that the watcher sees, under its names for them, and their ports."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from cudamend.facts import python_releases as releases
from cudamend.rules.python.library_calls import nearest_filter
from cudamend.rules.python_edits import operands, operator_as_function, replace
from cudamend.rules.torch.changed_defaults import RESIZERS, float_fill, rounded_scale
from cudamend.tree.python_code import COMPAT, argument, called_name, is_plain, literal, omits
from cudamend.watch import ports
from cudamend.watch.ports import Change, Port
from cudamend.watch.site import Site


class Drift(NamedTuple):
    change: releases.Change
    what: str
    port: Port


def _floor_divisions(site: Site) -> Iterator[Change]:
    for node in site.operations(ast.FloorDiv):
        yield Change(operator_as_function(site.code, node, f"{COMPAT}.floor_divide"))
    yield from (ports.as_function(site, call, "floor_divide") for call in site.calls("floor_divide"))


def _arithmetic(site: Site, function: str, *kinds: type) -> Iterator[Change]:
    yield from ports.operators(site, function, *kinds)
    symbols = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
    for call in site.calls(*symbols):
        is_method = isinstance(call.func, ast.Attribute) and not site.code.qualified(call.func)
        given = [getattr(call.func, "value", call), *call.args] if is_method else call.args
        if len(given) == 2 and not call.keywords and is_plain(call):
            left, right = map(site.code.text_of, given)
            ported = f'{COMPAT}.{function}({left}, "{symbols[called_name(call)]}", {right})'
            yield Change((replace(site.code, call, ported),))


def _mask_sums(site: Site) -> Iterator[Change]:
    return _arithmetic(site, "mask_math", ast.Add)


def _promotions(site: Site) -> Iterator[Change]:
    return _arithmetic(site, "integer_math", *ports.ARITHMETIC)


def _inversions(site: Site) -> Iterator[Change]:
    for node in site.nodes(ast.UnaryOp, lambda node: isinstance(node.op, ast.Invert)):
        yield Change((replace(site.code, node, f"{COMPAT}.invert({site.code.text_of(node.operand)})"),))


def _clamps(site: Site) -> Iterator[Change]:
    return (ports.as_function(site, call, "clamp") for call in site.calls("clamp"))


def _fills(site: Site) -> Iterator[Change]:
    return (Change((float_fill(site.code, call),)) for call in site.calls("full") if omits(call, 2, "dtype"))


def _scales(site: Site) -> Iterator[Change]:
    code = site.code
    # A layer is called far from where it was made.
    calls = [call for call in site.calls() if code.qualified(call.func) in RESIZERS]
    for call in calls or code.calls("torch.nn.Upsample"):
        factor = argument(call, RESIZERS[code.qualified(call.func)] + 1, "scale_factor")
        if factor and type(literal(factor)) is not int:
            yield Change((rounded_scale(code, call),))


def _filters(site: Site) -> Iterator[Change]:
    calls = [call for call, _ in site.methods("resize") if omits(call, 1, "resample")]
    # Other things have a `resize` too.
    for call in calls if len(calls) == 1 else ():
        yield Change(nearest_filter(site.source, site.code, call))


def _small_integers(site: Site) -> Iterator[Change]:
    for node in site.operations(*ports.ARITHMETIC):
        if not all(isinstance(side, ast.Subscript) for side in operands(node)):
            yield Change(operator_as_function(site.code, node, f"{COMPAT}.numpy_math", named=True))


DRIFTS = {
    "true-division": Drift(
        releases.TRUE_DIVISION, "`/` between integer tensors gives floats", ports.integer_divisions
    ),
    "floor-division": Drift(releases.FLOOR_DIVISION, "`//` rounds a negative tensor down", _floor_divisions),
    "mask-sum": Drift(releases.BOOL_MASKS, "the sum of two comparisons is their logical or", _mask_sums),
    "byte-inversion": Drift(releases.BOOL_MASKS, "`~` on a uint8 mask gives 254 and 255", _inversions),
    "type-promotion": Drift(
        releases.TYPE_PROMOTION, "an integer tensor with a float gives floats", _promotions
    ),
    "clamp-promotion": Drift(
        releases.CLAMP_PROMOTION, "a float bound makes an integer tensor float", _clamps
    ),
    "integer-fill": Drift(
        releases.INTEGER_FILL, "torch.full of an integer is no longer a float tensor", _fills
    ),
    "exact-scale": Drift(
        releases.EXACT_SCALE, "a scale factor is taken as given, not from the rounded size,", _scales
    ),
    "gradients-to-none": Drift(
        releases.GRADIENTS_TO_NONE, "a step passes over weights that got no gradient", ports.zero_gradients
    ),
    "bicubic-resize": Drift(
        releases.BICUBIC_RESIZE, "resize without a filter is bicubic, not nearest,", _filters
    ),
    "weak-scalars": Drift(
        releases.WEAK_SCALARS, "a small integer with a Python integer wraps around", _small_integers
    ),
}
