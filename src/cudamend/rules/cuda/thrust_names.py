"""Names that Thrust removed, or that its headers no longer bring in for one another."""

import re
from collections.abc import Iterable, Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import includers, is_in_tree, visible
from cudamend.tree.index import CSource

_CODE = "cuda-thrust-removed"
_RESTORED = ("unary_function", "binary_function", "identity", "not1", "not2")
_QUALIFIED = r"(?<![\w:])(?:::)?(thrust)\s*::\s*(\w+)"

# The CUDA release that removed each header, and what to use.
_REMOVED_HEADERS = {
    "thrust/system/cuda/experimental/pinned_allocator.h": (12, "thrust::universal_host_pinned_allocator"),
    "thrust/limits.h": (13, "<cuda/std/limits>"),
    "thrust/optional.h": (13, "<cuda/std/optional>"),
    "thrust/future.h": (13, "thrust::cuda::par_nosync"),
    **{
        f"thrust/async/{name}.h": (13, f"thrust::{name} with thrust::cuda::par_nosync")
        for name in ("copy", "for_each", "reduce", "sort", "transform")
    },
}

_ITERATORS = ("constant", "counting", "discard", "permutation", "reverse", "transform", "zip")
# What each header declares besides the name that it bears.
_DECLARES = {
    "binary_search": "lower_bound upper_bound equal_range",
    "copy": "copy_if copy_n",
    "count": "count_if",
    "device_ptr": "device_pointer_cast",
    "execution_policy": "device host",
    "extrema": "min_element max_element minmax_element",
    "fill": "fill_n",
    "find": "find_if find_if_not",
    "gather": "gather_if",
    "logical": "all_of any_of none_of",
    "pair": "make_pair",
    "partition": "stable_partition partition_copy",
    "reduce": "reduce_by_key",
    "remove": "remove_if remove_copy remove_copy_if",
    "replace": "replace_if",
    "scan": "inclusive_scan exclusive_scan inclusive_scan_by_key exclusive_scan_by_key",
    "scatter": "scatter_if",
    "set_operations": "set_difference set_intersection set_union",
    "sort": "sort_by_key stable_sort stable_sort_by_key is_sorted",
    "transform_scan": "transform_inclusive_scan transform_exclusive_scan",
    "tuple": "make_tuple",
    "unique": "unique_by_key unique_copy",
    **dict.fromkeys(("adjacent_difference", "device_vector", "host_vector", "equal", "for_each"), ""),
    **dict.fromkeys(("inner_product", "merge", "reverse", "sequence", "tabulate"), ""),
    **dict.fromkeys(("transform", "transform_reduce"), ""),
    **{f"iterator/{kind}_iterator": f"make_{kind}_iterator" for kind in _ITERATORS},
}
HEADER_OF = {
    name: header for header, others in _DECLARES.items() for name in (header.split("/")[-1], *others.split())
}

# What a header still brings in, from `nvcc -M` with CUDA 13.0.
_BRINGS = {
    "functional": "tuple",
    "random": "pair",
    "iterator/zip_iterator": "tuple pair",
    "iterator/constant_iterator": "iterator/counting_iterator",
    "iterator/transform_iterator": "tuple",
    "system/cuda/execution_policy": "tuple iterator/counting_iterator iterator/discard_iterator",
    "for_each": "system/cuda/execution_policy",
    "fill": "for_each pair",
    "transform": "for_each iterator/zip_iterator",
    "sequence": "transform tabulate",
    "gather": "transform iterator/permutation_iterator",
    "device_ptr": "fill transform",
    "binary_search": "fill transform",
    "scan": "fill transform replace",
    "copy": "scan scatter iterator/permutation_iterator",
    "scatter": "copy",
    "remove": "copy",
    "reduce": "copy iterator/constant_iterator",
    "find": "reduce",
    "inner_product": "reduce",
    "transform_reduce": "reduce",
    "count": "transform_reduce iterator/transform_iterator",
    "unique": "count",
    "execution_policy": "copy merge reverse iterator/transform_iterator iterator/reverse_iterator",
    "extrema": "execution_policy transform_reduce",
    "sort": "extrema find sequence",
    "host_vector": "find equal iterator/transform_iterator iterator/reverse_iterator",
    "device_vector": "find equal device_ptr iterator/transform_iterator iterator/reverse_iterator",
}


@rule(_CODE, Kind.C, words=["thrust"])
def find_removed_thrust(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (12,) or is_in_tree(source, "thrust/version.h"):
        return
    for include in source.includes:
        release, successor = _REMOVED_HEADERS.get(include.name, (0, ""))
        if successor and target.cuda >= (release,):
            yield Hit(include.line.start, f"CUDA {release} has no {include.name}; use {successor}")
    first_uses: dict[str, re.Match[str]] = {}
    for use in re.finditer(_QUALIFIED, source.code):
        if use[2] in _RESTORED and target.cuda >= (13,):
            edits = (Edit(*use.span(1), "cudamend"),)
            yield Hit(
                use.start(), f"thrust::{use[2]} was removed in CUDA 13", edits, ("cuda/thrust_functional",)
            )
        elif use[2] in HEADER_OF:
            first_uses.setdefault(HEADER_OF[use[2]], use)
    for header in _missing(source, first_uses):
        use = first_uses[header]
        message = (
            f"thrust::{use[2]} needs <thrust/{header}.h>, which the headers included here no longer bring in"
        )
        yield Hit(use.start(), message, includes=(f"<thrust/{header}.h>",))


def provided_by(headers: Iterable[str]) -> set[str]:
    provided, pending = set(), list(headers)
    while pending:
        header = pending.pop()
        if header not in provided:
            provided.add(header)
            pending += _BRINGS.get(header, "").split()
    return provided


def _missing(source: CSource, needed: Iterable[str]) -> list[str]:
    """Nothing for a file that gets Thrust from somewhere unseen, or from each file that includes it."""
    provided = _provided_to(source) if needed else set()
    missing = [header for header in needed if provided and header not in provided]
    around = [_provided_to(includer) for includer, _ in includers(source)] if missing else []
    return [header for header in missing if not (around and all(header in one for one in around))]


def _provided_to(source: CSource) -> set[str]:
    users = visible(source, source.tree.c_sources_with(["thrust"]))
    names = (include.name for other in users for include in other.includes)
    return provided_by(name[len("thrust/") : -len(".h")] for name in names if name.startswith("thrust/"))
