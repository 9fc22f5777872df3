"""Whether a tree was written before a release changed what some code means."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from cudamend.errors import CudamendError
from cudamend.facts.python_api import TITLES
from cudamend.facts.python_releases import TORCH_RELEASES, Change
from cudamend.rules.python_source import bare_code
from cudamend.rules.rule import Edit, Hit, Safety
from cudamend.storage import STATE_FOLDER
from cudamend.tree.files import Kind
from cudamend.tree.history import last_python_change
from cudamend.tree.index import SourceTree
from cudamend.tree.stated_releases import Clue, exactly, stated_releases
from cudamend.versions import dotted, padded

CHANGED_MEANING = "python-changed-meaning"

# Words that no code could use before a release of PyTorch.
_INTRODUCED = {
    "GradScaler": (1, 6),
    "custom_fwd": (1, 6),
    "set_to_none": (1, 7),
    "rounding_mode": (1, 8),
    "inference_mode": (1, 9),
    "use_reentrant": (1, 11),
    "scaled_dot_product_attention": (2, 0),
}


class Verdict(NamedTuple):
    is_older: bool | None
    """None where the tree does not say, or contradicts itself."""
    source: str = ""


def written_before(tree: SourceTree, change: Change) -> Verdict:
    return tree.remember(_judge, change)


def keeping_meaning(tree: SourceTree, change: Change, offset: int, what: str, *edits: Edit) -> Iterator[Hit]:
    """A hit for code that still runs and means something else. It edits only a tree known to be older."""
    verdict = written_before(tree, change)
    if verdict.is_older is not False:
        safety: Safety = "safe" if verdict.source == "--written-for" else "review"
        yield Hit(offset, explained(what, change, verdict), edits if verdict.is_older else (), safety=safety)


def explained(what: str, change: Change, verdict: Verdict) -> str:
    since = f"{what} since {TITLES[change.library]} {dotted(change.release)}"
    if verdict.is_older:
        return f"{since}, and the tree is older (by {verdict.source})"
    return f"{since}; say which release the tree was written for, with --written-for {change.library}=VERSION"


def stated_verdict(tree: SourceTree, change: Change) -> Verdict:
    """What the user, the pins and the README say of the library itself."""
    if named := tree.target.written_for.get(change.library):
        return _vote([exactly(change.library, named, "--written-for")], change)
    return _vote([clue for clue in tree.remember(_stated) if clue.library == change.library], change)


def _judge(tree: SourceTree, change: Change) -> Verdict:
    named = tree.target.written_for
    if change.library in named:
        return stated_verdict(tree, change)
    # Nobody writes for a release that is not out yet, so this outranks a pin that a robot has raised.
    changed = tree.remember(_last_change)
    if changed and changed < change.date:
        return Verdict(True, f"its last commit to Python files, of {changed}")
    clues = [*tree.remember(_stated), *tree.remember(_from_code)]
    if own := [clue for clue in clues if clue.library == change.library and _side(clue, change) is not None]:
        return _vote(own, change)
    if "torch" in named:
        clues = [exactly("torch", named["torch"], "its PyTorch")]
    return _vote([clue for clue in clues if clue.library == "torch"], change)


def _vote(clues: list[Clue], change: Change) -> Verdict:
    sources = {side: clue.source for clue in reversed(clues) if (side := _side(clue, change)) is not None}
    return Verdict(*sources.popitem()) if len(sources) == 1 else Verdict(None)


def _side(clue: Clue, change: Change) -> bool | None:
    """True for before the change, False for after it."""
    if clue.library == change.library:
        if clue.high and padded(clue.high) <= padded(change.release):
            return True
        return False if padded(clue.low) >= padded(change.release) else None
    # A release of PyTorch dates the tree: from its own day to that of its successor.
    if clue.high and _torch_day(clue.high) <= change.date:
        return True
    return False if clue.low and _torch_day(clue.low) > change.date else None


def _torch_day(release: tuple[int, ...]) -> date:
    return next((day for known, day in TORCH_RELEASES.items() if known >= release[:2]), date.max)


def _stated(tree: SourceTree) -> list[Clue]:
    try:
        return list(stated_releases(tree.root))
    except OSError:
        return []


def _last_change(tree: SourceTree) -> date | None:
    return last_python_change(tree.root)


def _from_code(tree: SourceTree) -> list[Clue]:
    clues = [
        Clue("torch", _INTRODUCED[use[0]], None, f"{use[0]} in {path}")
        for path in tree.paths_with(_INTRODUCED, Kind.PYTHON)
        for use in tree.source(path).words(_INTRODUCED)
        if bare_code(tree.source(path)).startswith(use[0], use.start())
    ]
    texts = _before_the_port(tree, ["create_extension", "AT_CHECK", "TORCH_CHECK"])
    if any(b"torch.utils.ffi" in text for text in texts):
        clues.append(Clue("torch", (), (1, 0), "its use of torch.utils.ffi"))
    if any(b"AT_CHECK(" in text for text in texts) and not any(b"TORCH_CHECK" in text for text in texts):
        clues.append(Clue("torch", (), (1, 5), "its use of AT_CHECK"))
    return clues


def _before_the_port(tree: SourceTree, words: list[str]) -> list[bytes]:
    """The files that may have held one of `words`, as they were before cudamend changed any."""
    originals: dict[str, bytes | None] = {}
    if (tree.root / STATE_FOLDER).exists():
        from cudamend.patch import journal

        with suppress(CudamendError):
            originals = journal.originals(tree.root)
    for path in {*tree.paths_with(words, Kind.PYTHON, Kind.C), *tree.changes} - originals.keys():
        with suppress(OSError):
            originals[path] = (tree.root / path).read_bytes()
    return [text for text in originals.values() if text]
