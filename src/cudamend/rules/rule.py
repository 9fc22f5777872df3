"""What a rule is, and what it returns."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from cudamend.registry import import_all
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source

Safety = Literal["safe", "review"]


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Hit:
    """One place that will break. With no edit, part or include it is only reported."""

    offset: int
    message: str
    edits: tuple[Edit, ...] = ()
    parts: tuple[str, ...] = ()
    """Parts of compatibility headers that the place needs, such as `cudnn/algorithm_query`."""
    includes: tuple[str, ...] = ()
    """Headers that the file must include before the place, such as `<cstdint>`."""
    safety: Safety = "safe"
    rewrite: Callable[[], tuple[Edit, ...]] | None = None
    """In place of `edits` that are slow to work out, so that only `fix` pays for them. It may find none."""
    files: tuple[tuple[str, bytes], ...] = ()
    """Generated files that the place needs, by path, such as a Python module named `cudamend_*.py`."""


@dataclass(frozen=True)
class Rule:
    code: str
    kinds: tuple[Kind, ...]
    words: frozenset[str] | None
    find: Callable[[Any, Target], Iterable[Hit]]


_S = TypeVar("_S", bound=Source)
_Finder = Callable[[_S, Target], Iterable[Hit]]
_RULES: list[Rule] = []


def rule(code: str, *kinds: Kind, words: Collection[str] | None) -> Callable[[_Finder[_S]], _Finder[_S]]:
    """Registers a finder for the problem `code`.

    It sees only files of `kinds` that hold one of `words`; None opens every such file.
    Files in which a compiler reported an error are always opened.
    """

    def register(find: _Finder[_S]) -> _Finder[_S]:
        _RULES.append(Rule(code, kinds, None if words is None else frozenset(words), find))
        return find

    return register


@cache
def all_rules() -> tuple[Rule, ...]:
    import_all("cudamend.rules")
    return tuple(sorted(_RULES, key=lambda one: one.code))
