"""The RNN API of cuDNN 5 to 8."""

from collections.abc import Iterator

from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_OPTIONS = ("MatrixMathType", "BiasMode", "PaddingMode", "ProjectionLayers")
_PASSES = ("ForwardInference", "ForwardTraining", "BackwardData", "BackwardWeights")
_NAMES_BY_PART = {
    "rnn_descriptor": ["cudnnSetRNNDescriptor", "cudnnSetRNNDescriptor_v5", "cudnnSetRNNDescriptor_v6"],
    "rnn_options": [
        *(f"cudnn{verb}RNN{option}" for verb in ("Set", "Get") for option in _OPTIONS),
        *("cudnnRNNSetClip", "cudnnRNNGetClip", "cudnnRNNPaddingMode_t"),
        *("cudnnGetRNNDescriptor", "cudnnGetRNNDescriptor_v6"),
    ],
    "rnn_weights": [
        "cudnnGetRNNParamsSize",
        "cudnnGetRNNLinLayerMatrixParams",
        "cudnnGetRNNLinLayerBiasParams",
    ],
    "rnn_sizes": ["cudnnGetRNNWorkspaceSize", "cudnnGetRNNTrainingReserveSize"],
    "rnn_packed": [f"cudnnRNN{name}" for name in _PASSES],
    "rnn_padded": [f"cudnnRNN{name}Ex" for name in _PASSES],
    "rnn_plan": [
        "cudnnPersistentRNNPlan_t",
        *(f"cudnn{verb}PersistentRNNPlan" for verb in ("Create", "Set", "Destroy")),
    ],
}
PARTS = {name: f"cudnn/{part}" for part, names in _NAMES_BY_PART.items() for name in names}
_GONE_IN_8 = frozenset({"cudnnSetRNNDescriptor", "cudnnSetRNNDescriptor_v5", "cudnnGetRNNDescriptor"})


@rule("cudnn-legacy-rnn", Kind.C, words=PARTS)
def find_legacy_rnn(source: CSource, target: Target) -> Iterator[Hit]:
    major = target.cudnn[0]
    for use in source.uses(PARTS):
        name = use[0]
        removal = 8 if name in _GONE_IN_8 else 9
        if major >= removal:
            message = f"{name} was removed in cuDNN {removal}"
        elif major == 8 and name == "cudnnSetRNNDescriptor_v6" and not _allows_tf32(source, target):
            message = "a float RNN runs in TF32 by default since cuDNN 8"
        elif major == 7 and name == "cudnnSetRNNDescriptor" and (call := source.call_at(use)):
            if source.arity(call) != 8:
                continue
            message = f"{name} takes a handle and an algorithm since cuDNN 7"
        else:
            continue
        yield Hit(use.start(), message, parts=(PARTS[name],))


def _allows_tf32(source: CSource, target: Target) -> bool:
    """A tree that names CUDNN_FMA_MATH knows about TF32, and decides for itself."""
    return target.tf32 or bool(source.tree.paths_with(["CUDNN_FMA_MATH"]))
