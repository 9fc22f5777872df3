"""Convolutions that compile as they are, and still need the header: to stay FP32, or to be tuned."""

from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import CONVOLUTIONS, FUSED_CONVOLUTION, MATH_SETTER, adapted, library_calls
from cudamend.rules.cudnn.era import ASK_FOR_RELEASE, predates
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_CONVOLVING = (*CONVOLUTIONS, FUSED_CONVOLUTION)


def _slips_into_tf32(source: CSource, target: Target) -> bool:
    return target.cudnn >= (8,) and not target.tf32 and not source.tree.uses([MATH_SETTER])


@rule("cudnn-tf32-default", Kind.C, words=_CONVOLVING)
def find_default_math(source: CSource, target: Target) -> Iterator[Hit]:
    call = next(library_calls(source, _CONVOLVING), None)
    if call and _slips_into_tf32(source, target):
        message = "since cuDNN 8, a convolution with no math type rounds floats to TF32 on Ampere and later"
        yield adapted(source, call.start, message, "convolution")


@rule("cudnn-tf32-default", Kind.C, words=[MATH_SETTER])
def find_own_math(source: CSource, target: Target) -> Iterator[Hit]:
    call = next(library_calls(source, [MATH_SETTER]), None)
    if not call or target.cudnn < (8,) or target.tf32 or not source.tree.uses(_CONVOLVING):
        return
    message = (
        "CUDNN_DEFAULT_MATH and CUDNN_TENSOR_OP_MATH kept floats in FP32 up to cuDNN 7, and now allow TF32"
    )
    is_old = predates(source.tree, (8,))
    if is_old:
        yield adapted(source, call.start, message, "convolution")
    elif is_old is None:
        yield Hit(call.start, f"{message}; {ASK_FOR_RELEASE}")


@rule("cudnn-untuned", Kind.C, words=CONVOLUTIONS)
def find_untuned(source: CSource, target: Target) -> Iterator[Hit]:
    call = next(library_calls(source, CONVOLUTIONS), None) if target.tune else None
    if call and not _slips_into_tf32(source, target):
        yield adapted(
            source, call.start, "--tune needs convolutions to go through the adapters", "convolution"
        )
