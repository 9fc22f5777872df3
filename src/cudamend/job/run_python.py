"""The Python environment as `run` needs it, with no build at hand."""

from pathlib import Path

from cudamend.frameworks.framework import all_frameworks
from cudamend.job.loop import build_package
from cudamend.job.outcome import Observer
from cudamend.job.tree_python import NO_MODULE, TreePython
from cudamend.machine.interpreter import read_interpreter
from cudamend.machine.survey import survey
from cudamend.packages.environment import Environment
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


def supply_for(root: Path, observer: Observer, output: str) -> bool:
    """Installs what the tracebacks of a run miss, if the tree has an environment. Returns whether it did."""
    record = NO_MODULE.search(output) and Environment.of(root).record()
    if not (record and (base := read_interpreter(Path(record.base)))):
        return False
    planner = Planner(root, load_settings(root, {}), (), survey())
    return TreePython(planner, observer, build_package).add_for(PythonNeed(planner.tree, base), output)
