"""The problems that cudamend knows. `problems/CODE.toml` is the page of one problem."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PAGES = Path(__file__).parent / "problems"


@dataclass(frozen=True)
class Problem:
    code: str
    title: str
    cause: str
    """The broad category that `explain` reports."""
    why: str
    remedy: str
    fix: str = ""
    """What `cudamend fix` changes, how safe that is, and what it leaves alone."""
    example: str = ""
    """A diff of a typical fix."""
    silent: bool = False
    """The code compiles as it is, and computes something else."""
    renames: bool = False
    """Its fix gives something another name, and so must reach every file at once."""


def codes() -> list[str]:
    return sorted(page.stem for page in _PAGES.glob("*.toml"))


@cache
def problem(code: str) -> Problem:
    fields = tomllib.loads((_PAGES / f"{code}.toml").read_text(encoding="utf-8"))
    example = fields.pop("example", "").strip("\n")
    silent, renames = fields.pop("silent", False), fields.pop("renames", False)
    prose = {name: " ".join(text.split()) for name, text in fields.items()}
    return Problem(code=code, example=example, silent=silent, renames=renames, **prose)
