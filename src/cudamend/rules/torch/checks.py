"""Assertion macros that PyTorch renamed."""

import re
from collections.abc import Iterator

from cudamend.rules.extensions import has_extension
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.torch.projects import pytorch_uses
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, tree_includes
from cudamend.tree.index import CSource

_SUCCESSORS = {
    "AT_CHECK": "TORCH_CHECK(",
    "AT_WARN": "TORCH_WARN(",
    "AT_INDEX_ERROR": "TORCH_CHECK_INDEX(false, ",
}
_COMPARISONS = [
    f"{check}_{kind}"
    for check in ("CHECK", "DCHECK")
    for kind in ("EQ", "NE", "LT", "LE", "GT", "GE", "NOTNULL")
]


@rule("torch-at-check", Kind.C, words=_SUCCESSORS)
def find_at_checks(source: CSource, target: Target) -> Iterator[Hit]:
    if target.torch < (1, 5):
        return
    for use in pytorch_uses(source, _SUCCESSORS):
        if _is_fallback(source, use.start()):
            continue
        successor, _, first_argument = _SUCCESSORS[use[0]].partition("(")
        edits = [Edit(*use.span(), successor)]
        if first_argument and (call := source.call_at(use)):
            edits.append(Edit(call.parentheses.start + 1, call.parentheses.start + 1, first_argument))
        yield Hit(
            use.start(), f"{use[0]} was removed in PyTorch 1.5; {successor} does the same", tuple(edits)
        )


def _is_fallback(source: CSource, offset: int) -> bool:
    """Whether the place is compiled only where the new macros are missing."""
    for branch in source.branches_around(offset):
        test = re.fullmatch(
            r"(ifndef|if ?! ?defined|ifdef|if defined)[ (]*TORCH_(?:CHECK|WARN)\w*[ )]*", branch.opening
        )
        if test and (test[1] in ("ifdef", "if defined")) == (branch.condition == "else"):
            return True
    return False


@rule("torch-at-check", Kind.C, words=_COMPARISONS)
def find_comparisons(source: CSource, target: Target) -> Iterator[Hit]:
    """glog has macros of the same names, and PyTorch lent its own to whoever included it."""
    tree = source.tree
    if target.torch < (1, 13) or not has_extension(tree) or tree_includes(tree, "glog", "glog/"):
        return
    if any(name.startswith(("torch/", "ATen/", "c10/")) for name in headers_seen(source)):
        for call in source.calls(_COMPARISONS):
            message = f"PyTorch 1.13 renamed {call.name} to TORCH_{call.name}"
            yield Hit(call.start, message, (Edit(call.start, call.start, "TORCH_"),))
