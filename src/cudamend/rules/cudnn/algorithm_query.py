"""`cudnnGetConvolution*Algorithm` and their preferences, which cuDNN 8 removed."""

from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import ALGORITHM_QUERIES, adapted
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

PREFERENCES = (
    *(f"cudnnConvolution{name}Preference_t" for name in ("Fwd", "BwdData", "BwdFilter")),
    *(
        f"CUDNN_CONVOLUTION_{name}_{wish}"
        for name in ("FWD", "BWD_DATA", "BWD_FILTER")
        for wish in ("NO_WORKSPACE", "PREFER_FASTEST", "SPECIFY_WORKSPACE_LIMIT")
    ),
)
NAMES = (*ALGORITHM_QUERIES, *PREFERENCES)


@rule("cudnn-algorithm-query", Kind.C, words=NAMES)
def find_algorithm_queries(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cudnn < (8,):
        return
    reported_until = 0
    for use in source.uses(NAMES):
        # A preference among a query's arguments is part of that finding.
        if use.start() >= reported_until:
            call = source.call_at(use)
            reported_until = call.parentheses.end if call else 0
            yield adapted(source, use.start(), f"{use[0]} was removed in cuDNN 8", "algorithm_query")
