"""What a mend is, and how a round's mends are chosen. A mend is a module here with one `@mend` function."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cudamend.explain.model import Explanation
from cudamend.launch.commands import Command
from cudamend.planning.plan import Plan
from cudamend.registry import import_all
from cudamend.rules.engine import Selection
from cudamend.state import Lessons
from cudamend.tree.index import CompiledLines, SourceTree

EDIT, LESSON, LAST_RESORT = 10, 20, 30
"""Of the mends for one failure, those of the lowest order are tried first. A last resort goes alone."""


@dataclass(frozen=True)
class Fault:
    """One problem of one failure."""

    code: str
    details: Mapping[str, str] = field(default_factory=dict)
    explanation: Explanation = field(default_factory=Explanation)
    sources: tuple[str, ...] = ()
    """The tree's files that the failed command compiled."""
    places: CompiledLines = field(default_factory=dict)
    """Where in the tree it stands."""
    names: tuple[str, ...] = ()
    """The symbols or files that a check misses."""
    command: Command | None = None


@dataclass(frozen=True)
class Situation:
    tree: SourceTree
    selection: Selection
    plan: Plan
    started: float
    """When the round began."""
    failures: int
    overwritten: Collection[str] = ()
    """Files whose port the build took back."""
    note: Callable[[str], None] = lambda _text: None
    log: Path | None = None


@dataclass(frozen=True)
class Mend:
    subject: str
    """With the fault's code, it tells this mend from others. Each is tried once."""
    action: str
    lessons: Lessons = field(default_factory=Lessons)
    reported: CompiledLines = field(default_factory=dict)
    """Places that the rules get to see as live code."""
    jobs: int | None = None
    afresh: bool = False
    """Caches are cleared, and everything is made again."""
    set_aside: tuple[Path, ...] = ()


Mender = Callable[[Fault, Situation], Iterable[Mend]]
_MENDERS: list[tuple[int, tuple[str, ...], Mender]] = []


def mend(*codes: str, order: int = LESSON) -> Callable[[Mender], Mender]:
    def register(mender: Mender) -> Mender:
        _MENDERS.append((order, codes, mender))
        return mender

    return register


def all_menders() -> list[tuple[int, tuple[str, ...], Mender]]:
    import_all("cudamend.mends")
    return sorted(_MENDERS, key=lambda entry: (entry[0], entry[2].__module__))


def choose_mends(
    failures: Iterable[Sequence[Fault]], situation: Situation, tried: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Mend]:
    """The best untried answer to each failure, by code and subject."""
    chosen: dict[tuple[str, str], Mend] = {}
    last_resorts: dict[tuple[str, str], Mend] = {}
    for faults in failures:
        for order, codes, mender in all_menders():
            asked = (fault for fault in faults if fault.code in codes)
            answers = {
                (fault.code, found.subject): found for fault in asked for found in mender(fault, situation)
            }
            if untried := {key: answer for key, answer in answers.items() if key not in tried}:
                (chosen if order < LAST_RESORT else last_resorts).update(untried)
                break
    return chosen or dict(list(last_resorts.items())[:1])
