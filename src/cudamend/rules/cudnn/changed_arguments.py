"""Calls that kept their name and changed their arguments in cuDNN 4, 5 and 6."""

import re
from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import adapted, library_calls
from cudamend.rules.cudnn.changes import CHANGES
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.c_text import Call
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

ADD_MODES = (
    "cudnnAddMode_t",
    *(
        f"CUDNN_ADD_{mode}"
        for mode in ("IMAGE", "SAME_HW", "FEATURE_MAP", "SAME_CHW", "SAME_C", "FULL_TENSOR")
    ),
)


@rule("cudnn-changed-arguments", Kind.C, words=(*CHANGES, *ADD_MODES))
def find_old_arguments(source: CSource, target: Target) -> Iterator[Hit]:
    for call in library_calls(source, CHANGES):
        change = CHANGES[call.name]
        if target.cudnn < (change.release,) or source.arity(call) != change.old_arity:
            continue
        message = f"{call.name} {change.what} since cuDNN {change.release}"
        if call.name == "cudnnSetConvolution2dDescriptor":
            yield _convolution_setter(source, call, message)
        elif change.part != "old_activation" or _passes_a_mode(source, call):
            yield adapted(source, call.start, message, change.part)
    for use in source.uses(ADD_MODES if target.cudnn >= (5,) else ()):
        if not re.search(r"\bcudnnAddTensor\w*\s*\([^;]*$", source.before(use.start())):
            yield adapted(source, use.start(), f"{use[0]} was removed in cuDNN 5", "old_add")


def _convolution_setter(source: CSource, call: Call, message: str) -> Hit:
    upscales = {source.code[slice(*argument)] for argument in call.arguments[-3:-1]} - {"1"}
    if not upscales:
        return adapted(source, call.start, message, "old_convolution")
    message += ", and its upscale factors have become dilations"
    if any(upscale.isdigit() for upscale in upscales):
        return Hit(
            call.start, f"{message}: pass 1, 1 or the dilation that you mean, and add the compute type"
        )
    return adapted(
        source, call.start, f"{message}: check that they are 1", "old_convolution", safety="review"
    )


def _passes_a_mode(source: CSource, call: Call) -> bool:
    """The count of arguments is today's, so only the type of the second tells."""
    words = re.findall(r"[A-Za-z_]\w*", source.code[slice(*call.arguments[:2][-1])])
    if any(word.startswith("CUDNN_ACTIVATION_") or word == "cudnnActivationMode_t" for word in words):
        return True
    tree = source.tree
    declaration = re.compile(
        rf"\bcudnnActivation(Mode|Descriptor)_t\b[\s&*]*(?:const\s+)?{''.join(words[-1:])}\b"
    )
    if nearest := declaration.findall(source.code, 0, call.start):
        return bool(nearest[-1] == "Mode")
    declaring = tree.c_sources_with(["cudnnActivationMode_t", "cudnnActivationDescriptor_t"])
    kinds = {kind for other in declaring for kind in declaration.findall(other.code)}
    if kinds:
        return kinds == {"Mode"}
    return tree.uses(["cudnnActivationMode_t"]) and not tree.uses(["cudnnActivationDescriptor_t"])
