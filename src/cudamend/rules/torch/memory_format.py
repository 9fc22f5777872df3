"""Copies of a transposed tensor, which were contiguous until PyTorch 1.5."""

import re
from collections.abc import Iterator

from cudamend.rules.extensions import has_extension
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_REORDERED = r"\.\s*(?:transpose|permute|t)\s*\([^()]*\)"
_COPY = (
    r"\b(?P<copy>\w+)\s*=\s*(?P<call>(?:at|torch)::(?:zeros|ones|empty)_like\s*\(\s*"
    rf"(?P<model>\w+(?:{_REORDERED})?)\s*\)|(?P<original>\w+(?:{_REORDERED})?)\.clone\(\s*\))\s*;"
)


@rule("torch-memory-format", Kind.C, words=("zeros_like", "ones_like", "empty_like", "clone"))
def find_strided_copies(source: CSource, target: Target) -> Iterator[Hit]:
    if target.torch < (1, 5) or not has_extension(source.tree):
        return
    for match in re.finditer(_COPY, source.code):
        function = blocks_of(source).function_around(match.start())
        model, copy = match["model"] or match["original"], match["copy"]
        if not function or not _is_reordered(model, source.code[function.start : match.start()]):
            continue
        later = set(re.findall(rf"\b{copy}\s*\.\s*(\w+)", source.code[match.end() : function.end]))
        if later & {"view", "data", "data_ptr"} and not later & {"contiguous", "stride", "strides"}:
            yield Hit(
                match.start("call"),
                f"since PyTorch 1.5, {copy} gets the strides of a transposed tensor and is not contiguous",
                (Edit(match.end("call"), match.end("call"), ".contiguous()"),),
                safety="safe" if "view" in later else "review",
            )


def _is_reordered(tensor: str, earlier: str) -> bool:
    """Whether the last thing that happened to `tensor` was a change in the order of its dimensions."""
    if not tensor.isidentifier():
        return True
    changes = re.findall(rf"\b{tensor}\s*(?:=(?!=)([^;]*)|\.\s*(?:transpose_|t_)\s*\()", earlier)
    return any(not value or re.search(rf"{_REORDERED}\s*\Z", value) for value in changes[-1:])
