"""Errors that old code raises on today's libraries, and the port of the line that raised each."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cudamend.facts import python_releases as releases
from cudamend.patch import journal
from cudamend.rules.python.yaml_loader import FULL_LOADER
from cudamend.rules.python_edits import (
    add_argument,
    method_as_function,
    rename_attribute,
    replace,
    wrap,
)
from cudamend.rules.python_source import import_module
from cudamend.rules.torch.old_habits import OLD_METHODS
from cudamend.rules.torch.tensor_types import as_bool, contiguous, mask_of
from cudamend.rules.written_for import written_before
from cudamend.tree.python_code import (
    COMPAT,
    argument,
    called_name,
    is_plain,
    is_ported,
    keyword,
    literal,
    omits,
    receiver,
)
from cudamend.watch import ports
from cudamend.watch.ports import Change, Port, wrapped
from cudamend.watch.site import Site

_TORCH, _LIBRARY, _PYTHON2 = "torch-python-api", "python-library-api", "python2-source"
_TENSOR_METHODS = OLD_METHODS | {
    name: name for name in ["eig", "solve", "lstsq", "qr", "cholesky", "rfft", "irfft", "fft", "ifft"]
}
_RUNS_CODE = "the file that is loaded there can run code, as it could on the old release"


class KnownError(NamedTuple):
    pattern: re.Pattern[str]
    code: str
    what: str
    port: Port
    change: releases.Change | None
    """In a tree known to be newer than this, the error is its own, and a port would hide it."""


KNOWN_ERRORS: list[KnownError] = []


def _error(
    pattern: str, code: str, what: str, change: releases.Change | None = None
) -> Callable[[Port], Port]:
    def register(port: Port) -> Port:
        KNOWN_ERRORS.append(KnownError(re.compile(pattern), code, what, port, change))
        return port

    return register


@_error(
    r"Weights only load failed|Cannot use ``weights_only=True``",
    "torch-checkpoint-load",
    "torch.load reads only tensors",
)
def _checkpoints(site: Site) -> Iterator[Change]:
    for call in site.nodes(ast.Call, lambda call: not keyword(call, "weights_only")):
        if site.code.qualified(call.func) == "torch.load":
            yield Change((replace(site.code, call.func, f"{COMPAT}.torch_load"),))
        elif called_name(call) == "torch_load" and is_ported(call) and not keyword(call, "trusted"):
            yield Change((add_argument(site.code, call, "trusted=True"),), trust=_RUNS_CODE)


@_error(
    r"the `-` operator, (with|on) (a|two) bool tensor",
    _TORCH,
    "the result of a comparison is no longer a number",
)
def _mask_differences(site: Site) -> Iterator[Change]:
    yield from ports.operators(site, "mask_math", ast.Sub)
    for node in site.nodes(
        ast.UnaryOp, lambda node: isinstance(node.op, ast.USub) and not literal(node.operand)
    ):
        yield from wrapped(site, node.operand, "mask_as_number")


@_error(
    r"does not support bool|not implemented for 'Bool'",
    _TORCH,
    "the result of a comparison is no longer a number",
)
def _masks_as_numbers(site: Site) -> Iterator[Change]:
    for call in site.calls("argmax", "argmin", "topk", "sort", "argsort", "max", "min", "abs"):
        tensor = (
            argument(call, 0, "input")
            if site.code.qualified(call.func)
            else receiver(call, called_name(call))
        )
        yield from wrapped(site, tensor, "mask_as_number")


@_error(
    r"only supports boolean masks|expected BoolTensor for mask|expected mask dtype to be Bool",
    _TORCH,
    "a mask can no longer be uint8",
)
def _byte_masks(site: Site) -> Iterator[Change]:
    for call in site.calls():
        if (mask := mask_of(site.code, call)) and not isinstance(mask, ast.Compare):
            yield Change((as_bool(site.code, mask),))


@_error(
    r"result type Float can't be cast to the desired output type",
    _TORCH,
    "an integer tensor cannot hold this result",
    releases.TRUE_DIVISION,
)
def _results_in_place(site: Site) -> Iterator[Change]:
    yield from ports.integer_divisions(site)
    # `*= 0.5` multiplied by zero, which only a tree that is surely this old can have lived with.
    is_old = written_before(site.source.tree, releases.TYPE_PROMOTION).is_older
    yield from ports.operators(site, "integer_math", ast.Add, ast.Sub, ast.Mult) if is_old else ()
    for call in site.calls("mul_", "add_", "sub_") if is_old else ():
        yield from (change for number in call.args for change in wrapped(site, number, "whole"))


@_error(
    r"result type Float can't be cast",
    _TORCH,
    "an integer tensor cannot take a float bound",
    releases.CLAMP_PROMOTION,
)
def _bounds_in_place(site: Site) -> Iterator[Change]:
    for call in site.calls("clamp_"):
        for number in [*call.args, *(given.value for given in call.keywords)]:
            yield from wrapped(site, number, "whole")


@_error(
    r"view size is not compatible with input tensor's size and stride",
    _TORCH,
    "a result now keeps its input's strides",
)
def _views(site: Site) -> Iterator[Change]:
    for _, method in site.methods("view", "view_as"):
        if called_name(method.value) != "contiguous":
            yield Change((contiguous(site.code, method),))


@_error(r"invalid index of a 0-dim tensor", _TORCH, "a single number can no longer be indexed")
def _indexed_numbers(site: Site) -> Iterator[Change]:
    for node in site.nodes(
        ast.Subscript, lambda node: literal(node.slice) == 0 and isinstance(node.ctx, ast.Load)
    ):
        yield Change((replace(site.code, node, f"{COMPAT}.first({site.code.text_of(node.value)})"),))


@_error(
    r"Using a target size .* Please ensure they have the same size",
    _TORCH,
    "a loss now wants a target of its input's shape",
)
def _targets(site: Site) -> Iterator[Change]:
    calls = [call for call in site.calls() if len(call.args) >= 2 and is_plain(call)]
    calls = [call for call in calls if not set(calls).intersection(site.code.ancestors(call))]
    for call in calls if len(calls) == 1 else ():
        first, second = call.args[:2]
        yield Change(
            (
                replace(site.code, first, f"*{COMPAT}.same_shape({site.code.text_of(first)}"),
                replace(site.code, second, f"{site.code.text_of(second)})"),
            )
        )


@_error(r"'NoneType'|not NoneType", _TORCH, "zero_grad now leaves None", releases.GRADIENTS_TO_NONE)
def _absent_gradients(site: Site) -> Iterator[Change]:
    uses = [
        use for use in site.code.nodes(ast.Attribute) if use.attr == "grad" and use.end_lineno == site.line
    ]
    return ports.zero_gradients(site) if uses else iter(())


@_error(r"and is now removed|'Tensor' object has no attribute", _TORCH, "a tensor no longer has this method")
def _tensor_methods(site: Site) -> Iterator[Change]:
    return (
        ports.as_function(site, call, _TENSOR_METHODS[method.attr])
        for call, method in site.methods(*_TENSOR_METHODS)
    )


@_error(r"stft requires the return_complex", _TORCH, "stft now wants return_complex")
def _transforms(site: Site) -> Iterator[Change]:
    return (ports.as_function(site, call, "stft") for call in site.calls("stft"))


@_error(r"object has no attribute 'next'", _PYTHON2, "an iterator has no next method")
def _next_methods(site: Site) -> Iterator[Change]:
    return (
        Change((method_as_function(site.code, call, method, "next"),))
        for call, method in site.methods("next")
    )


@_error(
    r"object has no attribute '(getsize|textsize)'", _LIBRARY, "Pillow 10 no longer measures text this way"
)
def _text_sizes(site: Site) -> Iterator[Change]:
    return (
        ports.as_function(site, call, method.attr) for call, method in site.methods("getsize", "textsize")
    )


@_error(r"'numpy.ndarray' object has no attribute 'tostring'", _LIBRARY, "tostring is called tobytes now")
def _tostring(site: Site) -> Iterator[Change]:
    return (
        Change((rename_attribute(site.code, method, "tobytes"),)) for _, method in site.methods("tostring")
    )


@_error(
    r"'(numpy\.)?float\d*' object cannot be interpreted as an integer"
    r"|or a single integer, got '(np\.float|-?\d+\.)",
    _LIBRARY,
    "NumPy no longer takes a float for a count",
    releases.STRICT_INDICES,
)
def _float_counts(site: Site) -> Iterator[Change]:
    for call in site.calls("linspace", "logspace"):
        yield from wrapped(site, argument(call, 2, "num"), "whole")
    for call in site.calls("zeros", "ones", "empty", "full"):
        if site.code.qualified(call.func).startswith("numpy."):
            yield from wrapped(site, argument(call, 0, "shape"), "whole")
    for call in site.calls():
        if site.code.qualified(call.func).startswith("numpy.random.") and (size := keyword(call, "size")):
            yield from wrapped(site, size.value, "whole")
    for call, _ in site.methods("reshape"):
        yield from (
            change for side in call.args if not literal(side) for change in wrapped(site, side, "whole")
        )


@_error(
    r"only integers, slices .*numpy\.newaxis|slice indices must be integers",
    _LIBRARY,
    "NumPy no longer takes a float, or a list of slices, for an index",
    releases.STRICT_INDICES,
)
def _indices(site: Site) -> Iterator[Change]:
    for node in site.nodes(ast.Subscript):
        for item in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
            is_slice = isinstance(item, ast.Slice)
            for part in (item.lower, item.upper, item.step) if isinstance(item, ast.Slice) else (item,):
                if not isinstance(part, ast.Constant) or isinstance(part.value, float):
                    yield from wrapped(
                        site, part, "index" if item is node.slice and not is_slice else "whole"
                    )


@_error(
    r"The requested array has an inhomogeneous shape",
    _LIBRARY,
    "rows of different lengths no longer give an array of objects",
    releases.NO_RAGGED_ARRAYS,
)
def _ragged_arrays(site: Site) -> Iterator[Change]:
    for call in site.calls():
        name = site.code.qualified(call.func)
        if name in ("numpy.array", "numpy.asarray") and omits(call, 1, "dtype"):
            yield from wrapped(site, argument(call, 0, "object"), "ragged")
        elif name == "numpy.save":
            yield from wrapped(site, argument(call, 1, "arr"), "ragged")


@_error(
    r"Python integer -?\d+ out of bounds for u?int",
    _LIBRARY,
    "a small integer type no longer grows to hold a Python integer",
    releases.WEAK_SCALARS,
)
def _large_integers(site: Site) -> Iterator[Change]:
    return ports.operators(site, "numpy_math", *ports.ARITHMETIC, ast.FloorDiv, ast.Mod)


@_error(
    r"only 0-dimensional arrays can be converted to Python scalars",
    _LIBRARY,
    "an array of one element is no longer a number",
)
def _single_elements(site: Site) -> Iterator[Change]:
    for call in site.calls():
        if site.code.builtin(call.func) in ("float", "int") or site.code.qualified(call.func).startswith(
            "math."
        ):
            yield from (change for value in call.args for change in wrapped(site, value, "scalar"))


@_error(r"allow_pickle=False|contains pickled \(object\) data", _LIBRARY, "NumPy no longer loads objects")
def _pickled_arrays(site: Site) -> Iterator[Change]:
    # An archive fails only where a member is read.
    archives = [site.code.origin(node.value) for node in site.nodes(ast.Subscript)]
    for call in site.code.calls("numpy.load"):
        if call in (*site.calls(), *archives) and omits(call, 2, "allow_pickle"):
            yield Change((add_argument(site.code, call, "allow_pickle=True"),), trust=_RUNS_CODE)


@_error(
    r"could not determine a constructor for the tag 'tag:yaml.org,2002:python/",
    "python-yaml-loader",
    "this loader builds no Python objects",
)
def _yaml_tags(site: Site) -> Iterator[Change]:
    code = site.code
    for call in site.calls("load", "load_all", "safe_load", "safe_load_all"):
        loader = argument(call, 1, "Loader")
        if loader and code.text_of(loader) == FULL_LOADER:
            edit = replace(code, loader, "yaml.Loader")
            yield Change((edit, *import_module(site.source, "yaml", edit.start)), trust=_RUNS_CODE)
        elif (
            code.qualified(call.func).startswith("yaml.safe_")
            and _was_load(site)
            and isinstance(call.func, ast.Attribute)
        ):
            name = rename_attribute(code, call.func, call.func.attr.removeprefix("safe_"))
            yield Change((name, add_argument(code, call, f"Loader={FULL_LOADER}")))


def _was_load(site: Site) -> bool:
    """A `safe_load` that the authors wrote is theirs to keep."""
    original = journal.originals(site.source.tree.root).get(site.source.path)
    return original is not None and b"safe_load" not in original


@_error(
    r"UnicodeDecodeError|Unpickling a python object failed|a bytes-like object is required, not 'str'",
    _PYTHON2,
    "Python 3 keeps text and bytes apart",
)
def _text_and_bytes(site: Site) -> Iterator[Change]:
    for call in site.nodes(ast.Call, lambda call: not keyword(call, "encoding")):
        name = site.code.qualified(call.func)
        if (
            name in ("pickle.load", "cPickle.load", "_pickle.load")
            and len(call.args) == 1
            and not call.keywords
        ):
            yield Change((replace(site.code, call.func, f"{COMPAT}.pickle_load"),))
        elif name == "numpy.load" or (called_name(call) == "torch_load" and is_ported(call)):
            yield Change((add_argument(site.code, call, 'encoding="latin1"'),))
    yield from (
        ports.as_function(site, call, "write") for call, _ in site.methods("write") if len(call.args) == 1
    )


@_error(r"'str' object has no attribute 'decode'", _PYTHON2, "Python 3 has decoded this text already")
def _decoded_text(site: Site) -> Iterator[Change]:
    return (
        ports.as_function(site, call, "decode") for call, _ in site.methods("decode") if not call.keywords
    )


@_error(
    r"'(o?dict_(keys|values|items)|map|zip|filter)' object is not subscriptable",
    _PYTHON2,
    "this was a list in Python 2",
)
def _indexed_views(site: Site) -> Iterator[Change]:
    for node in site.nodes(ast.Subscript):
        maker = site.code.origin(node.value)
        if called_name(maker) in ("keys", "values", "items", "map", "zip", "filter"):
            yield Change((wrap(site.code, maker, "list"),))
