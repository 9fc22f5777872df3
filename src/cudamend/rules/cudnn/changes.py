"""The calls that kept their name and changed their arguments."""

import re
from typing import NamedTuple

from cudamend.tree.index import CSource


class Change(NamedTuple):
    old_arity: int
    release: int
    part: str
    what: str


_FORMAT = "takes a tensor format"
_NAN = "takes a NaN option"
_COMPUTE_TYPE = "takes a compute type"
_WORKSPACE = "takes an algorithm and a workspace"
_DESCRIPTOR = "takes a descriptor in place of a mode"

CHANGES = {
    "cudnnSetFilter4dDescriptor": Change(6, 5, "old_filter", _FORMAT),
    "cudnnGetFilter4dDescriptor": Change(6, 5, "old_filter", _FORMAT),
    "cudnnSetFilterNdDescriptor": Change(4, 5, "old_filter", _FORMAT),
    "cudnnGetFilterNdDescriptor": Change(5, 5, "old_filter", _FORMAT),
    "cudnnSetPooling2dDescriptor": Change(8, 5, "old_pooling", _NAN),
    "cudnnGetPooling2dDescriptor": Change(8, 5, "old_pooling", _NAN),
    "cudnnSetPoolingNdDescriptor": Change(6, 5, "old_pooling", _NAN),
    "cudnnGetPoolingNdDescriptor": Change(7, 5, "old_pooling", _NAN),
    "cudnnSetConvolution2dDescriptor": Change(8, 6, "old_convolution", _COMPUTE_TYPE),
    "cudnnGetConvolution2dDescriptor": Change(8, 6, "old_convolution", _COMPUTE_TYPE),
    "cudnnSetConvolutionNdDescriptor": Change(6, 4, "old_convolution", _COMPUTE_TYPE),
    "cudnnGetConvolutionNdDescriptor": Change(7, 4, "old_convolution", _COMPUTE_TYPE),
    "cudnnConvolutionBackwardData": Change(10, 4, "old_backward", _WORKSPACE),
    "cudnnConvolutionBackwardFilter": Change(10, 4, "old_backward", _WORKSPACE),
    "cudnnAddTensor": Change(8, 4, "old_add", "takes no mode"),
    "cudnnActivationForward": Change(8, 5, "old_activation", _DESCRIPTOR),
    "cudnnActivationBackward": Change(12, 5, "old_activation", _DESCRIPTOR),
}


def is_dropped(source: CSource, offset: int) -> bool:
    """Whether the name is the argument of a version macro that expands to nothing on the target."""
    wrapper = re.search(r"(\w+)\s*\(\s*$", source.before(offset))
    macros = source.tree.macros_named(wrapper[1]) if wrapper else ()
    return bool(macros) and all(macro.parameters and not macro.body for macro in macros)
