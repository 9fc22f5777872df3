"""`CV_LOAD_IMAGE_COLOR` and the other C constants that OpenCV 4's C++ headers no longer bring."""

from collections.abc import Iterator

from cudamend.rules.host.opencv_names import legacy_headers, successors
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, is_compiled_as_c
from cudamend.tree.index import CSource


@rule("opencv-constant", Kind.C, words=successors())
def find_c_constants(source: CSource, target: Target) -> Iterator[Hit]:
    opencv = target.library("opencv")
    if opencv < (4,) or source.is_plain_c:
        return
    uses = list(source.uses(successors()))
    declared = legacy_headers(headers_seen(source)) if uses and opencv < (5,) else set()
    for use in uses:
        successor = successors()[use[0]]
        # A macro's body is compiled only where the macro is used.
        is_cxx = source.macro_around(use.start()) or not is_compiled_as_c(source, use.start())
        if successor.legacy_header not in declared and is_cxx:
            message = f"OpenCV {opencv[0]} does not declare {use[0]} here; it is now {successor.name}"
            yield Hit(use.start(), message, edits=(Edit(*use.span(), successor.name),))
