"""The API of cuDNN 1, nearly all of which changed in cuDNN 2."""

from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import CONVOLUTIONS, adapted, library_calls
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

TENSOR_NAMES = (
    "cudnnTensor4dDescriptor_t",
    "cudnnCreateTensor4dDescriptor",
    "cudnnDestroyTensor4dDescriptor",
    "cudnnTransformTensor4d",
    "cudnnAddTensor4d",
    "cudnnSetPoolingDescriptor",
    "cudnnGetPoolingDescriptor",
)
CONVOLUTION_NAMES = (
    "cudnnSetFilterDescriptor",
    "cudnnGetFilterDescriptor",
    "cudnnSetConvolutionDescriptor",
    "cudnnSetConvolutionDescriptorEx",
    "cudnnGetOutputTensor4dDim",
    "cudnnConvolutionPath_t",
    "CUDNN_CONVOLUTION_FWD",
    "CUDNN_CONVOLUTION_WEIGHT_GRAD",
    "CUDNN_CONVOLUTION_DATA_GRAD",
    "cudnnAccumulateResult_t",
    "CUDNN_RESULT_ACCUMULATE",
    "CUDNN_RESULT_NO_ACCUMULATE",
)
NAMES = (*TENSOR_NAMES, *CONVOLUTION_NAMES)
ARITIES = dict.fromkeys(CONVOLUTIONS, 9) | {
    "cudnnConvolutionBackwardBias": 6,
    "cudnnPoolingForward": 6,
    "cudnnPoolingBackward": 10,
    "cudnnSoftmaxForward": 7,
    "cudnnSoftmaxBackward": 9,
    "cudnnActivationForward": 6,
    "cudnnActivationBackward": 10,
}


@rule("cudnn-version-1", Kind.C, words=(*NAMES, *ARITIES))
def find_version_1(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cudnn < (2,):
        return
    for call in library_calls(source, ARITIES):
        if source.arity(call) == ARITIES[call.name]:
            part = "version_1_convolution" if "Convolution" in call.name else "version_1"
            yield adapted(source, call.start, f"{call.name} takes alpha and beta since cuDNN 2", part)
    for use in source.uses(NAMES):
        part = "version_1" if use[0] in TENSOR_NAMES else "version_1_convolution"
        yield adapted(source, use.start(), f"{use[0]} was removed in cuDNN 2", part)
