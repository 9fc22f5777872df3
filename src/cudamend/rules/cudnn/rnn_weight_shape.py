"""The shape that cuDNN reports for an RNN weight, which 7.1 changed."""

import re
from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import adapted, library_calls
from cudamend.rules.cudnn.era import ASK_FOR_RELEASE, predates
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_CALLS = ("cudnnGetRNNLinLayerMatrixParams", "cudnnGetRNNLinLayerBiasParams")
_READER = "cudnnGetFilterNdDescriptor"


@rule("cudnn-rnn-weight-shape", Kind.C, words=_CALLS)
def find_weight_shapes(source: CSource, target: Target) -> Iterator[Hit]:
    call = next(library_calls(source, _CALLS), None)
    if not call or target.cudnn < (7, 1) or not source.tree.uses([_READER]):
        return
    is_old = predates(source.tree, (7, 1))
    message = "a weight's shape was {count, 1, 1} before cuDNN 7.1, and is {1, rows, columns} since"
    if is_old:
        yield adapted(source, call.start, message, "rnn_flat_weights")
    elif is_old is None and not _only_multiplies(source):
        yield Hit(call.start, f"{message}; {ASK_FOR_RELEASE}")


def _only_multiplies(source: CSource) -> bool:
    """Whether the file reads single dimensions only to multiply all three, which gives the same count."""
    readers = [call for call in library_calls(source, [_READER]) if call.arguments]
    for array in {source.code[slice(*call.arguments[-1])] for call in readers}:
        if not array.isidentifier():
            return False
        first, second, third = (rf"\b{array}\s*\[\s*{index}\s*\]" for index in range(3))
        rest = re.sub(rf"{first}\s*\*\s*{second}\s*\*\s*{third}", "", source.code)
        if re.search(rf"(?:{first}|{second})(?!\s*=[^=])", rest):
            return False
    return bool(readers)
