"""Joins two records of wishes, such as the needs of two builds."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_T = TypeVar("_T", bound="DataclassInstance")


def merged(first: _T, second: _T) -> _T:
    """Numbers and truths take the greater, collections both sides, and what may be None the later value."""
    changes: dict[str, Any] = {}
    for field in fields(first):
        old, new = getattr(first, field.name), getattr(second, field.name)
        if field.default is None:
            changes[field.name] = old if new is None else new
        elif isinstance(old, int):
            changes[field.name] = max(old, new)
        elif isinstance(old, Mapping):
            changes[field.name] = {**old, **new}
        elif isinstance(old, list):
            changes[field.name] = old + new
        else:
            changes[field.name] = type(old)(dict.fromkeys([*old, *new]))
    return replace(first, **changes)
