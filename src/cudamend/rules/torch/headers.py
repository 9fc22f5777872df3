"""ATen headers that moved."""

from collections.abc import Iterator

from cudamend.rules.includes import has_include, removal
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import is_in_tree
from cudamend.tree.index import CSource
from cudamend.tree.preprocessor import Include
from cudamend.versions import Version

# The successor, and the first release in which only the successor is found.
MOVED: dict[str, tuple[str, Version]] = {
    "ATen/Error.h": ("c10/util/Exception.h", (1, 0)),
    "ATen/core/Error.h": ("c10/util/Exception.h", (1, 0)),
    "ATen/optional.h": ("c10/util/Optional.h", (1, 0)),
    "ATen/Half.h": ("c10/util/Half.h", (1, 1)),
    "ATen/core/Half.h": ("c10/util/Half.h", (1, 1)),
    "ATen/cuda/CUDAHalf.cuh": ("c10/util/Half.h", (1, 0)),
    "ATen/cuda/CUDATypeConversion.cuh": ("c10/util/Half.h", (1, 0)),
    "ATen/cuda/CUDAGuard.h": ("c10/cuda/CUDAGuard.h", (1, 1)),
    "ATen/cuda/CUDAStream.h": ("c10/cuda/CUDAStream.h", (1, 1)),
    "ATen/Type.h": ("ATen/ATen.h", (1, 2)),
    "ATen/CUDAGenerator.h": ("ATen/cuda/CUDAGeneratorImpl.h", (1, 11)),
    "ATen/CUDAGeneratorImpl.h": ("ATen/cuda/CUDAGeneratorImpl.h", (1, 11)),
    "ATen/SparseTensorUtils.h": ("ATen/native/SparseTensorUtils.h", (2, 1)),
}


@rule("torch-aten-api", Kind.C, words=["ATen"])
def find_moved_headers(source: CSource, target: Target) -> Iterator[Hit]:
    for include in source.includes:
        successor, release = MOVED.get(include.name, ("", ()))
        if successor and target.torch >= release and not is_in_tree(source, include.name):
            edit = replace_include(source, include, successor)
            yield Hit(include.line.start, f"{include.name} gave way to {successor}", (edit,))


def replace_include(source: CSource, include: Include, successor: str, *, is_supplied: bool = False) -> Edit:
    """Names `successor` instead, or drops the line where the file gets that header another way."""
    start = source.text.index(include.name, include.line.start)
    line = source.line_span(start)
    if line.start and include.line == line and (is_supplied or has_include(source, successor, line.start)):
        return removal(source, include)
    return Edit(start - 1, start + len(include.name) + 1, f"<{successor}>")
