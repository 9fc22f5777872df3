"""Builds on Windows itself, by porting the tree and running the script that would be exported."""

import os
from dataclasses import replace
from pathlib import Path

from cudamend.export import files
from cudamend.export.planning import Planned
from cudamend.export.recipe import Patch
from cudamend.job.outcome import Observer, Outcome
from cudamend.job.runner import Runner
from cudamend.patch import journal
from cudamend.storage import STATE_FOLDER, locked_tree, state_path
from cudamend.systems.system import Step

SCRIPT = "build.cmd"
_PRODUCTS = (".exe", ".dll", ".pyd", ".lib", ".whl")


def build(root: Path, planned: Planned, outcome: Outcome, observer: Observer) -> None:
    """Fills in `outcome`. The binaries are listed, and not inspected: `verify` reads only ELF."""
    with locked_tree(root):
        before = _products(root)
        outcome.changed = journal.apply(root, planned.plan.port.files)
        ported = replace(planned, recipe=replace(planned.recipe, patch=Patch()))
        files.write(state_path(root, SCRIPT), files.Format.BATCH, ported, root)
        runner = Runner(root, observer)
        step = Step("build", ["cmd", "/d", "/c", rf"{STATE_FOLDER}\{SCRIPT}"], root)
        outcome.log, outcome.failures = runner.log, runner.run(step, os.environ)
    built = tuple(f"{folder}/" for folder in planned.recipe.cmake_folders)
    outcome.artifacts = [
        path
        for path, written in _products(root).items()
        if path.startswith(built) or before.get(path) != written
    ]


def _products(root: Path) -> dict[str, int]:
    found = (
        path
        for path in sorted(root.rglob("*"))
        if path.suffix in _PRODUCTS and "CMakeFiles" not in path.parts
    )
    return {path.relative_to(root).as_posix(): path.stat().st_mtime_ns for path in found if path.is_file()}
