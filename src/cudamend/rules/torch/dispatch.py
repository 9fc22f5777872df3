"""The `AT_DISPATCH_*` macros: the type that they take, and those of them that were removed."""

import re
from collections.abc import Iterator, Mapping

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.c_text import Call
from cudamend.tree.expressions import TOKEN, Macro
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.preprocessor import Span

_CODE = "torch-dispatch-type"
_GROUPS = ("FLOATING_TYPES", "ALL_TYPES", "INTEGRAL_TYPES", "COMPLEX_TYPES", "FLOATING_AND_COMPLEX_TYPES")
_ADDED_TYPES = {"": 0, "_AND_HALF": 0, "_AND": 1, "_AND1": 1, "_AND2": 2, "_AND3": 3, "_AND4": 4}
# Each macro, with the place of its type among its arguments.
_DISPATCHERS = {
    f"AT_DISPATCH_{group}{suffix}": place
    for group in (*_GROUPS, "ALL_TYPES_AND_COMPLEX")
    for suffix, place in _ADDED_TYPES.items()
} | {"AT_DISPATCH_SWITCH": 0, "AT_DISPATCH_INDEX_TYPES": 0, "AT_DISPATCH_ALL_TYPES_AND_HALF_AND_COMPLEX": 0}
_WITH_HALF = {
    "AT_DISPATCH_ALL_TYPES_AND_HALF": "AT_DISPATCH_ALL_TYPES_AND",
    "AT_DISPATCH_ALL_TYPES_AND_HALF_AND_COMPLEX": "AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND",
}
_CASE = "AT_PRIVATE_CASE_TYPE"
_TYPE_CALL = r"(?:\.|->)\s*(type)\s*\(\s*\)[\s)]*"


@rule(_CODE, Kind.C, words=("type", "Type", "DeprecatedTypeProperties"))
def find_type_arguments(source: CSource, target: Target) -> Iterator[Hit]:
    if target.torch < (2, 6) or not source.tree.paths_with([*_DISPATCHERS, _CASE], Kind.C):
        return
    message = "dispatch takes a ScalarType since PyTorch 2.6, which scalar_type() gives"
    for argument in _type_arguments(source, source.tree.remember(_type_places)):
        code = source.code[slice(*argument)]
        if call := re.search(rf"{_TYPE_CALL}\Z", code):
            start = argument.start + call.start(1)
            yield Hit(start, message, (Edit(start, start, "scalar_"),))
        elif code.isidentifier() and _holds_type(source, code, argument.start):
            yield Hit(argument.start, message, (Edit(argument.end, argument.end, ".scalarType()"),))


def _type_arguments(source: CSource, places: Mapping[str, int]) -> Iterator[Span]:
    for name in source.words(places):
        call = source.call_at(name)
        if call and places[name[0]] < len(call.arguments):
            yield call.arguments[places[name[0]]]


def _type_places(tree: SourceTree) -> dict[str, int]:
    """The dispatchers, and the tree's macros that hand one of their arguments to one.

    Working outwards from the dispatchers reads each macro once, however the macros nest.
    """
    places, leads = dict(_DISPATCHERS), {*_DISPATCHERS, "scalar_type"}
    while leads:
        found = {
            definition.name: place
            for source in tree.c_sources_with(leads)
            for definition in source.definitions
            if definition.name not in places
            and not leads.isdisjoint(TOKEN.findall(definition.macro.body))
            and (place := _dispatched_place(definition.macro, places)) is not None
        }
        places |= found
        leads = set(found)
    return places


def _dispatched_place(macro: Macro, places: Mapping[str, int]) -> int | None:
    for place, parameter in enumerate(macro.parameters or ()):
        if not parameter.isidentifier() or re.search(rf"\b{parameter}[\s)]*\.\s*\w", macro.body):
            continue
        if re.search(rf"=\s*{parameter}\s*;.*detail\s*::\s*scalar_type\s*\(", macro.body):
            return place
        for call in re.finditer(rf"\b(\w+)\s*\((?=((?:[^(),]*,)*?)[\s(]*{parameter}[\s)]*,)", macro.body):
            if places.get(call[1]) == call[2].count(","):
                return place
    return None


def _holds_type(source: CSource, variable: str, offset: int) -> bool:
    """Whether the nearest declaration of `variable` keeps what `type()` returned."""
    declared = rf"\b(auto|\w*Type|DeprecatedTypeProperties)\b[\s&]*(?:const\b[\s&]*)?{variable}\b([^;]*)"
    for kind, rest in re.findall(declared, source.code[:offset])[-1:]:
        return bool(re.search(rf"{_TYPE_CALL}\Z", rest)) if kind == "auto" else kind.startswith("Deprecated")
    return False


@rule(_CODE, Kind.C, words=(*_WITH_HALF, _CASE))
def find_removed_macros(source: CSource, target: Target) -> Iterator[Hit]:
    for call in source.calls(_WITH_HALF) if target.torch >= (2, 6) else ():
        edit = Edit(call.start, call.parentheses.start + 1, f"{_WITH_HALF[call.name]}(at::ScalarType::Half, ")
        yield Hit(call.start, f"{call.name} gave way to {_WITH_HALF[call.name]}", (edit,))
    for call in source.calls([_CASE]) if target.torch >= (1, 13) else ():
        yield Hit(
            call.start, f"{_CASE} was removed in PyTorch 1.13", _own_case(call), ("torch/dispatch_case",)
        )


def _own_case(call: Call) -> tuple[Edit, ...]:
    # From PyTorch 1.8 on, the dispatch's name came first.
    end = call.arguments[1].start if len(call.arguments) == 4 else call.parentheses.start + 1
    return (Edit(call.start, end, "CUDAMEND_CASE_TYPE("),)
