"""The releases that a tree's pins and README name."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cudamend.tree.python_code import PythonCode, parse
from cudamend.versions import Version, find_version

_FILES = re.compile(
    r"(readme|install\w*)(\.(md|rst|txt))?|.*requirements.*\.txt|(env|conda).*\.ya?ml|.*_env\w*\.ya?ml"
    r"|pyproject\.toml|setup\.(py|cfg)|pipfile|dockerfile.*",
    re.IGNORECASE,
)
_FOLDERS = ("docker", "docs", "requirements")
_MAX_BYTES = 2**20
_SPELLINGS = {"pytorch": "torch", "pytorch-cpu": "torch", "pytorch-nightly": "torch"}
_NUMBER = r"\d{1,2}(?:\.\d{1,2}){0,2}(?!\d)"
_STATEMENT = re.compile(
    r"(?<![\w.-])(?P<library>pytorch-(?:cpu|nightly)|(?:py)?torch|pillow|numpy|scipy|python)"
    # The end of a link or of emphasis, and words that say nothing.
    r"(?:\]\([^)\s]*\))?[ *`\"']*(?:version|:: )?[ (:]*(?P<sign>[<>=~]=?|≥|-)?[ *`\"']*v?"
    rf"(?P<numbers>{_NUMBER}(?:(?: ?[,/~-] ?| (?:or|and|to) )v?\d\.{_NUMBER})*)"
    r"(?P<open>(?:\.x)?\)? ?(?:\+(?!cu|cpu)|(?:or|and) (?:above|higher|later|newer|greater|up)))?"
    rf"(?:, ?<(?P<cap>{_NUMBER}))?",
    re.IGNORECASE,
)
# "Does not work with PyTorch 1.5" and "for PyTorch 0.4, see the other branch" are about other releases.
_ASIDE = re.compile(r"\b(?:not|no longer|branch|\w+n't)\b", re.IGNORECASE)


class Clue(NamedTuple):
    """The tree was written for a release of `library` from `low` on, and before `high`."""

    library: str
    low: Version
    high: Version | None
    source: str


def exactly(library: str, release: Version, source: str) -> Clue:
    *leading, last = release[:2]
    return Clue(library, release[:2], (*leading, last + 1), source)


def stated_releases(root: Path) -> Iterator[Clue]:
    for path in _files(root):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        for line in _strings(path) if path.suffix == ".py" else text.splitlines():
            if not _ASIDE.search(line):
                for statement in _STATEMENT.finditer(line):
                    yield from _clues(statement, path.relative_to(root).as_posix())


def _files(root: Path) -> list[Path]:
    folders = [root, *(root / name for name in _FOLDERS if not (root / name).is_symlink())]
    named = [
        path
        for folder in folders
        for path in folder.glob("*")
        if _FILES.fullmatch(path.name) or folder.name == "requirements"
    ]
    plain = [path for path in named if path.is_file() and not path.is_symlink()]
    return sorted(path for path in plain if path.stat().st_size < _MAX_BYTES)


def _strings(script: Path) -> list[str]:
    code = parse(script.read_bytes().decode("latin-1"))
    constants = code.nodes(ast.Constant) if isinstance(code, PythonCode) else []
    return [constant.value for constant in constants if isinstance(constant.value, str)]


def _clues(statement: re.Match[str], source: str) -> Iterator[Clue]:
    library = _SPELLINGS.get(statement["library"].lower(), statement["library"].lower())
    for number in re.findall(_NUMBER, statement["numbers"]):
        release, sign = find_version(number) or (), statement["sign"] or ""
        # `python3 train.py` and `python 2_train.py` are commands.
        if len(release) == 1 and not (library == "python" and re.search(r"Python ?[23]\b", statement[0])):
            continue
        if sign == "<":
            yield Clue(library, (), release, source)
        elif sign == "<=":
            yield exactly(library, release, source)._replace(low=())
        elif sign in (">", ">=", "≥") or statement["open"]:
            yield Clue(library, release, find_version(statement["cap"] or ""), source)
        else:
            yield exactly(library, release, source)
