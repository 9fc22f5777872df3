"""Calls of the early ATen that have a successor."""

import re
from collections.abc import Iterator

from cudamend.rules.extensions import has_extension
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.declarations import expression_start
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen
from cudamend.tree.index import CSource

_CODE = "torch-aten-api"
_CONTEXT_CALLS = {
    "getCurrentCUDAStream": "getCurrentCUDAStream",
    "getCurrentCUDAStreamOnDevice": "getCurrentCUDAStream",
    "getCurrentCUDABlasHandle": "getCurrentCUDABlasHandle",
    "getCurrentCUDASparseHandle": "getCurrentCUDASparseHandle",
    "getCurrentDeviceProperties": "getCurrentDeviceProperties",
    "getDeviceProperties": "getDeviceProperties",
}
_CONTEXT = r"(?:::)?(?:(?:at|torch)\s*::\s*)?globalContext\s*\(\s*\)\s*\.\s*$"
_BRINGS_STREAMS = (
    r"THC/THC(?!Atomics|DeviceUtils)|(ATen|c10)/(native/)?cud(a|nn)/(?!Atomic|DeviceUtils)|.*cudamend_torch"
)
_FACTORIES = ("zeros", "ones", "empty", "rand", "randn", "tensor")
_TYPE = (
    r"(?:(?P<owner>\.|->)\s*type\s*\(\s*\)|\b(?:at|torch)\s*::\s*(?:CPU|CUDA)\s*\([\w\s:]+\))"
    r"(?P<converted>\s*\.\s*toScalarType\s*\([\w\s:]+\))?\s*"
)
_C_TYPES = {"Float": "float", "Double": "double", "Long": "int64_t", "Int": "int", "Byte": "uint8_t"}
_ACCESSORS = {f"toC{name}": f"item<{kind}>" for name, kind in _C_TYPES.items()} | {
    f"to{name}Data": f"data_ptr<{kind}>" for name, kind in _C_TYPES.items()
}
_ROUNDINGS = {"ATenCeilDiv": "at::ceil_div", "ATenRoundUp": "at::round_up"}


@rule(_CODE, Kind.C, words=["globalContext"])
def find_context_calls(source: CSource, target: Target) -> Iterator[Hit]:
    for name in source.words(_CONTEXT_CALLS) if target.torch >= (1,) else ():
        if context := re.search(_CONTEXT, source.before(name.start())):
            start, successor = name.start() - len(context[0]), f"at::cuda::{_CONTEXT_CALLS[name[0]]}"
            edits = (Edit(start, name.end(), successor),)
            yield Hit(start, f"{name[0]} is now {successor}", edits, includes=("<ATen/cuda/CUDAContext.h>",))


@rule(_CODE, Kind.C, words=["getCurrentCUDAStream"])
def find_undeclared_streams(source: CSource, target: Target) -> Iterator[Hit]:
    """`ATen/ATen.h` and `torch/torch.h` once declared the streams too."""
    use = re.search(r"\bat::cuda::getCurrentCUDAStream\b", source.code)
    if use and target.torch >= (1,) and not source.is_header:
        seen = headers_seen(source, use.start())
        has_aten = any(name.startswith(("ATen/", "torch/")) for name in seen)
        if has_aten and not any(re.match(_BRINGS_STREAMS, name) for name in seen):
            yield Hit(
                use.start(), "no header declares the current stream", includes=("<ATen/cuda/CUDAContext.h>",)
            )


@rule(_CODE, Kind.C, words=_FACTORIES)
def find_typed_factories(source: CSource, target: Target) -> Iterator[Hit]:
    """`x.type().zeros(sizes)` and `at::zeros(x.type(), sizes)`."""
    if target.torch < (1,) or not has_extension(source.tree):
        return
    for call in filter(None, map(source.call_at, source.words(_FACTORIES))):
        before, spans = source.before(call.start), call.arguments
        factory = "empty" if call.name == "tensor" else call.name
        message = f"{call.name} takes its sizes first, and then the tensor's options"
        if len(spans) < 2 and (owner := re.search(rf"{_TYPE}(?P<dot>\.\s*)$", before)):
            end = call.start - len(owner["dot"])
            start = expression_start(source.code, end)
            sizes = source.text[slice(*spans[0])] if spans else "{0}"
            made = f"at::{factory}({sizes}, {_options(source, start, end)})"
            yield Hit(start, message, (Edit(start, call.parentheses.end, made),))
        elif (
            len(spans) == 2
            and re.search(r"\b(?:at|torch)\s*::\s*$", before)
            and re.search(rf"{_TYPE}\Z", source.code[slice(*spans[0])])
        ):
            edits = (
                Edit(*spans[0], source.text[slice(*spans[1])]),
                Edit(*spans[1], _options(source, *spans[0])),
            )
            yield Hit(call.start, message, edits)


def _options(source: CSource, start: int, end: int) -> str:
    """Other types convert to options by themselves."""
    return re.sub(r"\btype(?=\s*\(\s*\)\Z)", "options", source.text[start:end].strip())


@rule(_CODE, Kind.C, words=_ACCESSORS)
def find_accessors(source: CSource, target: Target) -> Iterator[Hit]:
    for name in source.words(_ACCESSORS) if target.torch >= (1, 2) and has_extension(source.tree) else ():
        if re.search(r"(?:\.|->)\s*$", source.before(name.start())) and not source.tree.defines(name[0]):
            successor = _ACCESSORS[name[0]]
            yield Hit(name.start(), f"{name[0]} is now {successor}", (Edit(*name.span(), successor),))


@rule(_CODE, Kind.C, words=_ROUNDINGS)
def find_roundings(source: CSource, target: Target) -> Iterator[Hit]:
    for name in source.words(_ROUNDINGS) if target.torch >= (1, 11) else ():
        if not source.tree.defines(name[0]):
            qualifier = re.search(r"(?:(?:::)?at\s*::\s*)?cuda\s*::\s*$", source.before(name.start()))
            start = name.start() - len(qualifier[0] if qualifier else "")
            edits = (Edit(start, name.end(), _ROUNDINGS[name[0]]),)
            yield Hit(
                start, f"{name[0]} is now {_ROUNDINGS[name[0]]}", edits, includes=("<ATen/ceil_div.h>",)
            )


@rule(_CODE, Kind.C, words=["RegisterOperators"])
def find_registrations(source: CSource, target: Target) -> Iterator[Hit]:
    """The class of this name in `torch::jit` now takes a list of operators, and no name with a function."""
    pattern = r'\btorch::(jit::)RegisterOperators\b(?=(?:\s+\w+)?\s*\(\s*(?:"|\)\s*\.\s*op\b))'
    for match in re.finditer(pattern, source.code) if target.torch >= (1, 4) else ():
        message = "custom operators are registered through torch::RegisterOperators"
        yield Hit(match.start(), message, (Edit(*match.span(1), ""),))
