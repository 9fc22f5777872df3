"""Turns what went wrong in a round into the faults that mends answer."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from cudamend import catalogue
from cudamend.job.outcome import Failure
from cudamend.launch.commands import Command
from cudamend.mends.mend import Fault
from cudamend.rules import engine
from cudamend.storage import STATE_FOLDER
from cudamend.tree.files import Kind
from cudamend.tree.index import CompiledLines, SourceTree

_MISSING_RETURN = re.compile(
    r"^([^:\n]+):(\d+):\d+: warning: no return statement in function returning.*", re.M
)


def of_failure(root: Path, failure: Failure) -> list[Fault]:
    explanation, command = failure.explanation, failure.command
    sources = tuple(filter(None, (in_tree(root, path) for path in (command.sources if command else ()))))
    places = _lines(root, command.directory if command else failure.step.folder, explanation.error_texts)
    fault = partial(Fault, explanation=explanation, sources=sources, places=places, command=command)
    general = [fault("build-unported-source"), fault("build-unmet-dependency")]
    return [*(fault(found.code, found.details) for found in explanation.diagnoses), *general]


def of_warnings(root: Path, commands: Iterable[Command]) -> Iterator[Fault]:
    """Such code builds, and then crashes."""
    for command in commands:
        said = {(match[1], int(match[2])): match[0] for match in _MISSING_RETURN.finditer(command.stderr)}
        if places := _lines(root, command.directory, said):
            yield Fault("host-missing-return", places=places)


def quietly_wrong(tree: SourceTree, selection: engine.Selection, paths: Collection[str]) -> list[str]:
    """Those of `paths` that compile as they are, and compute something else until they are ported."""
    sources = {path for path in paths if tree.kinds.get(path) is Kind.C and (tree.root / path).is_file()}
    codes = filter(selection.takes, catalogue.codes() if sources else ())
    silent = [code for code in codes if catalogue.problem(code).silent]
    findings = engine.check(tree, engine.Selection(silent, within=sources.__contains__)) if silent else []
    return sorted({finding.path for finding in findings if finding.fix})


def read_by(root: Path, commands: Iterable[Command]) -> set[str]:
    paths = {path for command in commands for path in command.inputs}
    return {name for path in paths if (name := in_tree(root, path))}


def in_tree(root: Path, path: Path) -> str | None:
    is_source = path.is_relative_to(root) and STATE_FOLDER not in path.relative_to(root).parts
    return path.relative_to(root).as_posix() if is_source and path.is_file() else None


def _lines(root: Path, directory: Path, said: Mapping[tuple[str, int], str]) -> CompiledLines:
    """A compiler names files from the folder in which it ran."""
    lines: dict[str, dict[int, str]] = {}
    for (name, number), text in said.items():
        if path := in_tree(root, Path(os.path.realpath(directory / name))):
            lines.setdefault(path, {})[number] = text
    return lines
