"""The helper headers of the CUDA samples, which the toolkit no longer ships."""

from collections.abc import Iterator

from cudamend.rules.includes import removal
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import is_in_tree
from cudamend.tree.index import CSource

# One family for each header, since a file that takes one may define the names of another itself.
_ARGUMENTS, _STOPWATCH = "helper_string/arguments", "helper_timer/stopwatch"
_PARTS = {
    "helper_cuda.h": ("helper_cuda/checks", _ARGUMENTS),
    "helper_functions.h": (_ARGUMENTS, _STOPWATCH),
    "helper_math.h": ("helper_math/vectors",),
    "helper_string.h": (_ARGUMENTS,),
    "helper_timer.h": (_STOPWATCH,),
}
# Standard headers that came with them, and that their users seldom include again.
_BROUGHT_ALONG = {"helper_functions.h": ("<algorithm>", "<cassert>", "<cmath>", "<iostream>", "<vector>")}


@rule("cuda-sample-helpers", Kind.C, words=[name.removesuffix(".h") for name in _PARTS])
def find_sample_helpers(source: CSource, target: Target) -> Iterator[Hit]:
    for include in source.includes if target.cuda >= (11, 6) else ():
        if include.name in _PARTS and not is_in_tree(source, include.name):
            yield Hit(
                include.line.start,
                f"{include.name} belongs to the CUDA samples, which left the toolkit in 11.6",
                edits=(removal(source, include),),
                parts=_PARTS[include.name],
                includes=_BROUGHT_ALONG.get(include.name, ()),
            )
