"""The Python environment of a tree that is run without having been built."""

from pathlib import Path

from cudamend.frameworks.framework import all_frameworks
from cudamend.job.loop import build_package
from cudamend.job.outcome import Observer
from cudamend.job.tree_python import TreePython
from cudamend.machine.survey import survey
from cudamend.planning.planner import Planner
from cudamend.planning.project import best_interpreter
from cudamend.planning.python_needs import PythonNeed
from cudamend.settings import load_settings
from cudamend.tree.python_imports import runs_on


def provide_python(root: Path, observer: Observer) -> None:
    planner = Planner(root, load_settings(root, {}), (), survey())
    python = TreePython(planner, observer, build_package)
    kinds = [kind for kind in all_frameworks() if runs_on(planner.tree, kind.module)][-1:]
    if not (base := best_interpreter(root, planner.settings.python, kinds, python)):
        return
    need = PythonNeed(planner.tree, base, (), tuple(kind.module for kind in kinds))
    if not python.is_of_use(need):
        return
    python.provide(need)
    python.import_from([], [])
    for pin, reason in python.packages.relaxed.items():
        observer.note(f"{pin} is relaxed: {reason}")
    for name, reason in python.packages.missing.items():
        observer.note(f"{name} is not installed: {reason}")
    if python.is_declined:
        # So that the next run asks again.
        python.environment.remove()
