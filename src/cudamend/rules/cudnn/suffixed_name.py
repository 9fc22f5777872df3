"""Names such as `cudnnAddTensor_v3`, which lived while a call changed its arguments."""

from collections.abc import Iterator

from cudamend.rules.cudnn.adapters import adapted
from cudamend.rules.cudnn.changes import CHANGES, is_dropped
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

# A call that changed in release N went by _v(N-2) with its old arguments and by _v(N-1) with its
# new ones. Release N+1 dropped both.
OLD_ARGUMENTS = {f"{name}_v{change.release - 2}": name for name, change in CHANGES.items()}
PLAIN_NAMES = OLD_ARGUMENTS | {f"{name}_v{change.release - 1}": name for name, change in CHANGES.items()}
_AVERAGE = "CUDNN_POOLING_AVERAGE"


@rule("cudnn-suffixed-name", Kind.C, words=(*PLAIN_NAMES, _AVERAGE))
def find_suffixed_names(source: CSource, target: Target) -> Iterator[Hit]:
    for use in source.uses(PLAIN_NAMES):
        plain = PLAIN_NAMES[use[0]]
        change = CHANGES[plain]
        if target.cudnn >= (change.release + 1,) and not is_dropped(source, use.start()):
            parts = [change.part] if use[0] in OLD_ARGUMENTS else []
            message = f"{use[0]} was removed in cuDNN {change.release + 1}; {plain} succeeds it"
            yield adapted(source, use.start(), message, "suffixed_names", *parts)
    for use in source.uses([_AVERAGE] if target.cudnn >= (2,) else []):
        message = f"{_AVERAGE} is called {_AVERAGE}_COUNT_INCLUDE_PADDING since cuDNN 2"
        yield adapted(source, use.start(), message, "pooling_average")
