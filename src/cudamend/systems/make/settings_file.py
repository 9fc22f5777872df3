"""Writes the settings file that a Makefile includes, from the template that the tree ships."""

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from cudamend.tree.lexer import BOM
from cudamend.tree.makefile import ASSIGNMENT

_LOGICAL_LINE = re.compile(r"(?:\\\r?\n|[^\n])*\n?")
_TEMPLATE_WORD = re.compile(r"example|template|sample|default|dist|\.in$", re.I)
_PLAIN_LINUX = re.compile(r"standard|default|linux|ubuntu|openblas|gcc", re.I)
_ELSEWHERE = re.compile(r"mac|osx|darwin|win|cpu|jetson|\.(md|txt|bak|orig)$", re.I)


def find_template(root: Path, path: str) -> str | None:
    """`make.inc.example` beside `make.inc`, or the plainest file of a folder such as `make.inc-examples`."""
    folder, name = posixpath.split(path)
    if path.startswith(("/", "..")) or not (root / folder).is_dir():
        return None
    stem = Path(name).stem
    siblings = [entry for entry in (root / folder).iterdir() if entry.name != name and stem in entry.name]
    siblings = [entry for entry in siblings if name in entry.name or _TEMPLATE_WORD.search(entry.name)]
    files = [
        file
        for entry in siblings
        for file in (entry.iterdir() if entry.is_dir() else [entry])
        if file.is_file()
    ]
    candidates = [file.relative_to(root).as_posix() for file in files if not _ELSEWHERE.search(file.name)]

    def rank(candidate: str) -> tuple[object, ...]:
        # Among templates for several releases of a distribution or of CUDA, the newest is nearest.
        releases = [-int(number) for number in re.findall(r"\d+", posixpath.basename(candidate))]
        general = not releases and candidate.count("/") == path.count("/")
        return (
            not _TEMPLATE_WORD.search(candidate),
            not general,
            not _PLAIN_LINUX.search(candidate),
            releases,
            len(candidate),
            candidate,
        )

    return min(candidates, key=rank, default=None)


def escaped(value: str) -> str:
    """`value` as text that make will not expand."""
    return value.replace("$", "$$")


def filled_in(template: str, values: Mapping[str, str]) -> bytes:
    """Each value replaces the template's assignment, or its commented example, or else goes last."""
    template = template.removeprefix(BOM).replace("\r\n", "\n")
    lines = [line for line in _LOGICAL_LINE.findall(template.rstrip("\n") + "\n") if line]
    for name, value in values.items():
        text = os.fsencode(value).decode("latin-1").replace("#", r"\#")
        new = f"{name} := {text}".rstrip() + ("$()\n" if text.endswith("\\") else "\n")
        active = [at for at, line in enumerate(lines) if _assigns(line, name)]
        examples = [
            at for at, line in enumerate(lines) if line.startswith("#") and _assigns(line.lstrip("# "), name)
        ]
        for at in active or examples[:1]:
            lines[at] = new
        if not (active or examples):
            lines.append(new)
    return "".join(lines).encode("latin-1")


def _assigns(line: str, name: str) -> bool:
    match = ASSIGNMENT.match(line)
    return bool(match and match[1] == name and match[2] != "+=")
