"""Runtime and driver calls that kept their names in CUDA 13 and take other arguments."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.c_text import Call
from cudamend.tree.declarations import declarations
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_CODE = "cuda-changed-arguments"
_NULL = "CUDAMEND_NULL_SINCE_13"
_LOCATION_TYPES = ("cudaMemLocation", "CUmemLocation")

# The old number of arguments, and the place of the new one.
_EDGE_DATA = {
    "GraphAddNode": (5, 3),
    "GraphAddDependencies": (4, 3),
    "GraphRemoveDependencies": (4, 3),
    "GraphGetEdges": (4, 3),
    "GraphNodeGetDependencies": (3, 2),
    "GraphNodeGetDependentNodes": (3, 2),
    "StreamGetCaptureInfo": (6, 5),
    "StreamUpdateCaptureDependencies": (4, 2),
}
_GAINED = {
    "cuCtxCreate": (3, 1),
    **{api + name: change for api in ("cuda", "cu") for name, change in _EDGE_DATA.items()},
}
# The place of the device number that became a location.
_LOCATED = {"cudaMemPrefetchAsync": 2, "cuMemPrefetchAsync": 2, "cudaMemAdvise": 3, "cuMemAdvise": 3}


@rule(_CODE, Kind.C, words=_GAINED)
def find_missing_null(source: CSource, target: Target) -> Iterator[Hit]:
    for call in source.calls(_GAINED) if target.cuda >= (13,) else ():
        count, place = _GAINED[call.name]
        if _lacks_argument(source, call, count, place):
            start = call.arguments[place].start
            message = f"{call.name} takes one more argument since CUDA 13, which may be null"
            yield Hit(call.start, message, (Edit(start, start, f"{_NULL} "),), ("cuda/null_argument",))


@rule(_CODE, Kind.C, words=_LOCATED)
def find_device_numbers(source: CSource, target: Target) -> Iterator[Hit]:
    for call in source.calls(_LOCATED) if target.cuda >= (13,) else ():
        place = _LOCATED[call.name]
        if place < len(call.arguments) <= 4 and not _is_location(source, _argument(source, call, place)):
            message = f"{call.name} takes a location in place of a device number since CUDA 13"
            yield Hit(
                call.start, message, (Edit(call.start, call.start, "cudamend_"),), ("cuda/memory_location",)
            )


def _lacks_argument(source: CSource, call: Call, count: int, place: int) -> bool:
    arity = source.arity(call)
    if arity != len(call.arguments) or _NULL in source.code[slice(*call.parentheses)]:
        return False
    if call.name == "cudaStreamUpdateCaptureDependencies":
        # Its flags have a default, so four arguments can be old or new.
        third = _argument(source, call, place) if arity == count else ""
        is_edge_data = third in ("NULL", "nullptr") or _has_type(source, third, ("cudaGraphEdgeData",))
        return arity in (count - 1, count) and not is_edge_data
    return arity == count


def _argument(source: CSource, call: Call, place: int) -> str:
    return source.code[slice(*call.arguments[place])]


def _is_location(source: CSource, argument: str) -> bool:
    return "{" in argument or _has_type(source, argument, _LOCATION_TYPES)


def _has_type(source: CSource, expression: str, types: tuple[str, ...]) -> bool:
    """Judged by the last name outside brackets, as declared here or, failing that, in another file."""
    names = re.findall(r"[A-Za-z_]\w*", re.sub(r"\[.*?\]|(?<=\w)\(.*\)", "", expression))
    if not names:
        return False
    found = declarations(source, names[-1]) or [
        one for other in source.tree.c_sources_with(types) for one in declarations(other, names[-1])
    ]
    return any(kind in types for _, kind in found)
