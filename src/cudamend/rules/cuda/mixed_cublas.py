"""cuBLAS's two interfaces in one translation unit."""

from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, includers, is_in_tree
from cudamend.tree.index import CSource
from cudamend.tree.preprocessor import Include

_CODE = "cuda-mixed-cublas"
_OLD, _NEW = "cublas.h", "cublas_v2.h"
# All else that cublas.h declares, cublas_v2.h renamed to the calls that take a handle.
_HELPERS = (
    "cublasStatus", "cublasInit", "cublasShutdown", "cublasGetError", "cublasAlloc", "cublasFree",
    "cublasSetKernelStream",
)  # fmt: skip


@rule(_CODE, Kind.C, words=["cublas"])
def find_old_header(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (12,) or _OLD not in source.text or is_in_tree(source, _OLD):
        return
    for include in (one for one in source.includes if one.name == _OLD):
        if _is_a_choice(source, include):
            continue
        mixing = [_NEW in headers_seen(unit) for unit in _units(source)]
        start = source.text.index(_OLD, include.line.start)
        message = f"{_OLD} and {_NEW} no longer go into one file"
        if mixing and all(mixing):
            yield Hit(start, message, (Edit(start, start + len(_OLD), _NEW),), safety="review")
        elif any(mixing):
            yield Hit(start, f"{message}, and other files that include this one need {_OLD}")


@rule(_CODE, Kind.C, words=_HELPERS)
def find_lost_helpers(source: CSource, _target: Target) -> Iterator[Hit]:
    uses = list(source.uses(_HELPERS))
    units = [headers_seen(unit) for unit in _units(source)] if uses else []
    if units and all(_NEW in seen and _OLD not in seen for seen in units):
        for use in uses:
            yield Hit(use.start(), f"{_NEW} does not declare {use[0]}", parts=("cublas/helpers",))


def _is_a_choice(source: CSource, old: Include) -> bool:
    """Whether the file takes one header or the other, by an `#if`."""
    branches = [source.branches_around(one.line.start) for one in source.includes if one.name == _NEW]
    own = source.branches_around(old.line.start)
    return any(set(own) - set(other) and set(other) - set(own) for other in branches)


def _units(source: CSource) -> list[CSource]:
    """The files that are compiled with `source` in them."""
    reached, pending = {source.path: source}, [source]
    while pending:
        new = {one.path: one for one, _ in includers(pending.pop()) if one.path not in reached}
        reached |= new
        pending += new.values()
    return [one for one in reached.values() if not one.is_header]
