"""Batch normalisation's running statistic, which cuDNN 5 changed from an inverse deviation to a variance."""

from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import adapted, library_calls
from cudamend.rules.cudnn.era import ASK_FOR_RELEASE, predates
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.c_text import Call
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_TRAINING = "cudnnBatchNormalizationForwardTraining"
_CALLS = (_TRAINING, "cudnnBatchNormalizationForwardInference")
# The running statistic, counted from the end of the training call's arguments.
_STATISTIC = -4


@rule("cudnn-bn-statistic", Kind.C, words=_CALLS)
def find_running_statistic(source: CSource, target: Target) -> Iterator[Hit]:
    calls = [call for call in library_calls(source, _CALLS) if _has_statistic(source, call)]
    if not calls or target.cudnn < (5,):
        return
    is_old = predates(source.tree, (5,))
    message = "the running statistic was 1/sqrt(variance + epsilon) in cuDNN 4, and is the variance since 5"
    for call in calls:
        if is_old:
            kept = f"{message}; the old one is kept, so check that your saved models come from cuDNN 4"
            yield adapted(source, call.start, kept, "old_batch_norm", safety="review")
        elif is_old is None:
            yield Hit(call.start, f"{message}; {ASK_FOR_RELEASE}")


def _has_statistic(source: CSource, call: Call) -> bool:
    if call.name != _TRAINING or len(call.arguments) < -_STATISTIC:
        return True
    return source.code[slice(*call.arguments[_STATISTIC])] not in ("NULL", "nullptr", "0")
