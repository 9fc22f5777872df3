"""Gets what a later build will need from the network. Ports nothing, and runs nothing of the tree."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend import state
from cudamend.errors import CudamendError, NoFitError
from cudamend.inputs import git
from cudamend.inputs.download import download
from cudamend.inputs.sources import Repository
from cudamend.job.loop import build_package
from cudamend.job.outcome import Observer, Packages
from cudamend.job.tree_python import TreePython
from cudamend.machine.survey import Machine
from cudamend.planning import requirements
from cudamend.planning.planner import Planner
from cudamend.planning.project import Project
from cudamend.settings import Settings
from cudamend.state import Lessons
from cudamend.storage import locked_tree, state_path
from cudamend.toolchain import provision
from cudamend.toolchain.provision import Provision
from cudamend.tree.downloads import Download

_SUFFIX = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.I)


@dataclass(frozen=True)
class Fetched:
    provision: Provision
    downloads: list[str]
    missing: list[Download]
    packages: Packages


def fetched_folder(root: Path) -> Path:
    """Holds the build's own downloads, in the form that `--downloads` takes."""
    return state_path(root, "fetched")


def fetch(
    root: Path, settings: Settings, command: Sequence[str], machine: Machine, observer: Observer
) -> Fetched:
    planner, lessons = Planner(root, settings, command, machine), state.load(root).lessons
    python = planner.own_python = TreePython(planner, observer, build_package)
    project = planner.read(lessons)
    if project.python_need and project.frameworks:
        # Its framework decides the toolchain.
        python.provide(project.python_need)
        project = planner.read(lessons)
    # First, since it usually holds the plan's own toolchain too, and so saves a second question.
    _reserve(planner, project, lessons, observer)
    plan = planner.plan(lessons, lambda request, pins: provision.provide(request, machine, observer, pins), 1)
    observer.chose(plan.provision, plan.request, planner.why_archs)
    wanted = {found.name: found for builder in project.builders for found in builder.downloads()}
    missing = list(_fetch_downloads(root, list(wanted.values()), observer))
    fetched = sorted(wanted.keys() - {found.name for found in missing})
    return Fetched(plan.provision, fetched, missing, python.packages)


def _reserve(planner: Planner, project: Project, lessons: Lessons, observer: Observer) -> None:
    """Offline, a build cannot add what it turns out to use, and a node may lack this machine's compiler."""
    sure = project.needs.libraries
    for libraries in dict.fromkeys([sure | project.needs.doubtful, sure]):
        needs = replace(project.needs, libraries=libraries)
        request = requirements.request_for(planner.tree, needs, planner.settings, planner.archs, lessons)
        try:
            return provision.reserve(replace(request, own_compiler=True), planner.machine, observer)
        except NoFitError as obstacle:
            left_out = ", ".join(sorted(libraries - sure)) or "a compiler of its own"
            observer.note(f"the offline build will have to do without {left_out}: {obstacle}")
    return None


def _fetch_downloads(root: Path, wanted: Sequence[Download], observer: Observer) -> Iterator[Download]:
    """Yields those that stay missing."""
    folder = fetched_folder(root)
    absent = [found for found in wanted if not (folder / _file_name(found)).exists()]
    if absent and not observer.agrees("Fetch", ", ".join(f"{found.name} ({found.url})" for found in absent)):
        raise CudamendError("the build's own downloads were not fetched", "Add --yes to fetch them.")
    for found in absent:
        try:
            with locked_tree(root), observer.running(f"fetch {found.name}"):
                folder.mkdir(exist_ok=True)
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    _bring(found, Path(scratch) / "draft")
                    (Path(scratch) / "draft").rename(folder / _file_name(found))
        except CudamendError as error:
            observer.note(f"{found.name} was not fetched: {error}")
            yield found


def _bring(found: Download, place: Path) -> None:
    if found.is_git:
        git.clone(Repository(found.url, found.name, found.tag.removeprefix("origin/")), place)
        git.run(place, "submodule", "--quiet", "update", "--init", "--recursive")
        return
    if found.way == "project":
        raise CudamendError("CMake takes no local copy of an ExternalProject's archive")
    download(found.url, place)
    if found.checksum:
        algorithm, pinned = found.checksum
        with place.open("rb") as file:
            if hashlib.file_digest(file, algorithm).hexdigest() != pinned:
                raise CudamendError(f"its {algorithm} is not the one that the tree pins")


def _file_name(found: Download) -> str:
    name = re.sub(r"[^\w+-]", "_", found.name)
    suffix = _SUFFIX.search(found.url)
    return name if found.is_git else name + (suffix[0] if suffix else ".tar.gz")
