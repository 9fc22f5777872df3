"""Gives a tree its own Python environment, and keeps that up to date."""

import hashlib
import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.facts.distributions import DROPPED_MODULES, FRAMEWORKS, distributions_of
from cudamend.job.outcome import Observer, Packages
from cudamend.job.source_wheels import PackageBuilder, SourceWheels
from cudamend.locks import taking_turns
from cudamend.machine.frameworks import TensorFlow, Torch
from cudamend.machine.interpreter import Interpreter, read_interpreter
from cudamend.machine.pip_settings import read_pip_settings
from cudamend.machine.site import Site, read_site
from cudamend.packages import exposure, uv, wheels
from cudamend.packages.choice import NOT_OFFERED, Choice
from cudamend.packages.earlier import earlier_releases
from cudamend.packages.environment import Record
from cudamend.packages.uv import Uv, UvError
from cudamend.planning import python_needs
from cudamend.planning.environment import python_homes
from cudamend.planning.foresight import Foresight, frameworks_of
from cudamend.planning.plan import Plan
from cudamend.planning.planner import Planner
from cudamend.planning.python_needs import PythonNeed, Wants
from cudamend.tree.files import Kind
from cudamend.tree.history import last_python_change
from cudamend.tree.python_imports import Imported, homes_of
from cudamend.tree.requirement_files import Wanted

NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
_BUILD_FOLDER = re.compile(r"(lib|temp|bdist)\.\w+-.*")
_BROKEN = "it installs, and fails on import"
_NOT_AGREED = "nobody agreed to install it; --yes does"


class TreePython(Foresight):
    def __init__(self, planner: Planner, observer: Observer, build_package: PackageBuilder) -> None:
        super().__init__(planner)
        self._observer, self._build_package = observer, build_package
        self.packages, self.selection = Packages(), planner.selection
        self.is_dry = False
        self.is_declined = False
        self._provided: set[tuple[Path, tuple[str, ...]]] = set()
        self._added: set[str] = set()
        self._paths: list[str] = []
        self._stated: list[Wanted] = []
        self._uv: Uv | None = None

    def interpreter(self, need: PythonNeed) -> Interpreter:
        is_provided = not self.is_dry and (need.base.executable, need.frameworks) in self._provided
        return (self.made_for(need) if is_provided else None) or super().interpreter(need)

    def is_of_use(self, need: PythonNeed) -> bool:
        """Whether the user's own Python lacks anything."""
        base, wants = self._read(need)
        unmet = (
            wanted
            for wanted in wants.packages
            if wanted.place or not wanted.admits(base.versions.get(wanted.name))
        )
        return bool(self.frameworks_to_install(need) or wants.paths or any(unmet))

    def provide(self, need: PythonNeed) -> None:
        if (need.base.executable, need.frameworks) in self._provided:
            return
        self._provided.add((need.base.executable, need.frameworks))
        base, wants = self._read(need)
        self._paths, self._stated = wants.paths, wants.packages
        for note in wants.notes:
            self._observer.note(note)
        if self.is_dry:
            self._foresee(need, wants, base)
        else:
            with taking_turns(self.environment.lock):
                self._settle(need, wants, base)
        self.packages.relaxed |= {
            str(wanted): "the tree's pin never replaces a framework"
            for wanted in wants.set_aside
            if wanted.place or not wanted.admits(self._site(need, base).versions.get(wanted.name))
        }

    def add_for(self, need: PythonNeed, output: str) -> bool:
        """Installs what the tracebacks in `output` miss. Returns whether there is anything new."""
        lacking = {
            wanted.name: wanted for module in NO_MODULE.findall(output) for wanted in _suppliers(module)
        }
        if not (names := sorted(lacking.keys() - {*self._added, *FRAMEWORKS})):
            return False
        self._added.update(names)
        with taking_turns(self.environment.lock):
            site, before = read_site(self.environment.python), len(self.packages.installed)
            wanted = [python_needs.fitted(lacking[name], site, need) for name in names]
            choice = self._choice(need, site)
            choice.add(found for found in wanted if found.name not in self.packages.missing)
            if choice.pending and self._is_agreed(choice):
                self._install(need, choice)
            self._close(need, choice)
        return len(self.packages.installed) > before

    def step_back_for(self, need: PythonNeed, output: str) -> bool:
        """Takes an earlier release of a package that has lost a name. Returns whether any changed."""
        with taking_turns(self.environment.lock):
            site = read_site(self.environment.python)
            earlier = earlier_releases(output, self._stated, site, self.root)
            if not earlier:
                return False
            choice = self._choice(need, site)
            # The others are named too, so that what the earlier release needs breaks none of them.
            names = {wanted.name for wanted in earlier}
            kept = (wanted for wanted in self._stated if wanted.name not in names and not wanted.place)
            choice.add(
                [*earlier, *(wanted for wanted in kept if wanted.admits(site.versions.get(wanted.name)))]
            )
            if not (choice.pending and self._is_agreed(choice)):
                return False
            self._install(need, choice)
            self._write_scripts(need.base.executable)
            now = read_site(self.environment.python).versions
        changed = [wanted.name for wanted in earlier if now.get(wanted.name) != site.versions[wanted.name]]
        for name in changed:
            self._observer.mending(
                f"the tree cannot import from {name} {site.versions[name]}; going on with {now.get(name)}"
            )
        return bool(changed)

    def absent_modules(self, output: str) -> list[str]:
        """Of those that the tracebacks in `output` miss, the ones that the index does not offer."""
        names = {name for name, why in self.packages.missing.items() if why == NOT_OFFERED}
        return [
            module
            for module in dict.fromkeys(NO_MODULE.findall(output))
            if names.intersection(distributions_of(module) or [module.lower().replace("_", "-")])
        ]

    def name_the_unknown(self, need: PythonNeed) -> None:
        """Once all is built and ported, since either may supply a module."""
        imports = python_needs.imports_for(need, is_package=self.planner.settings.is_package)
        site = read_site(self.environment.python, _tops(imports))
        for found in imports:
            top = found.module.partition(".")[0]
            is_stated = top.lower().replace("_", "-") in self.packages.missing
            # A script may put one of the tree's packages on `sys.path`.
            is_own = homes_of(self.planner.tree, top) - {posixpath.dirname(found.path)}
            if not (top in site.importable or top.startswith("cudamend_") or is_stated or is_own):
                is_known = distributions_of(found.module) and top not in FRAMEWORKS
                self.packages.unknown |= {} if is_known or top in self.packages.unknown else {top: found.path}

    def unpack_wheels(self, plan: Plan, started: float) -> list[Path]:
        """Returns the folders that they are imported from. Afterwards they fit any environment like this."""
        if not plan.project.python_need:
            return []
        made = {
            path: self.root / builder.folder
            for builder, procedure in zip(plan.project.builders, plan.procedures, strict=True)
            for pattern in procedure.outputs
            for path in self.root.glob(pattern)
            if path.suffix == ".whl" and path.stat().st_mtime >= started
        }
        homes = exposure.expose(self.root, made, self.environment.built)
        sites = [str(found.home.parent) for found in _installed_frameworks(plan.project.python)]
        for wheel in made:
            if kept := wheels.relocate(wheel, sites):
                self._observer.note(
                    f"{wheel.name} works only where it finds its libraries in {', '.join(kept)}"
                )
        return homes

    def import_from(self, homes: Sequence[Path], artifacts: Sequence[str]) -> None:
        """Adds the folders with modules that were built in place."""
        found = python_homes(self.root, list(artifacts))
        in_place = [home for home in found if not _is_in_build_folder(home, self.root)]
        # A Makefile that runs `setup.py build` leaves its package nowhere else.
        built = [*homes, *in_place] or [home for home in found if home.name.startswith("lib.")]
        folders = [*built, *(self.root / path for path in self._paths)]
        record = self._record()
        self.environment.save(replace(record, homes=list(dict.fromkeys(map(str, folders)))))
        self._write_scripts(Path(record.base))

    def _read(self, need: PythonNeed) -> tuple[Site, Wants]:
        is_package = self.planner.settings.is_package
        imports = python_needs.imports_for(need, is_package=is_package)
        base = read_site(need.base.executable, _tops(imports))
        return base, python_needs.wants_of(need, imports, base, is_package=is_package)

    def _site(self, need: PythonNeed, base: Site) -> Site:
        return read_site(self.environment.python) if self.made_for(need) else base

    def _choice(self, need: PythonNeed, site: Site, cache: Path | None = None) -> Choice:
        if not self._uv or self._uv.python != site.python:
            settings = read_pip_settings(need.base.executable.parents[1])
            self._uv = Uv(site.python, settings, self._observer.note, cache)
            self._uv.match_torch(site)
        is_bound = need.is_binding and "numpy" in site.versions
        constraints = [f"numpy=={site.versions['numpy']}"] if is_bound else []
        choice = Choice(self._uv, site, lenient=True, constraints=constraints)
        choice.written = last_python_change(self.root)
        return choice

    def _foresee(self, need: PythonNeed, wants: Wants, base: Site) -> None:
        with tempfile.TemporaryDirectory() as cache:
            choice = self._choice(need, self._site(need, base), Path(cache))
            choice.add([*self.frameworks_to_install(need), *wants.packages])
        self.packages.installed += choice.pending
        self.packages.relaxed |= choice.relaxed
        self.packages.missing |= choice.missing

    def _settle(self, need: PythonNeed, wants: Wants, base: Site) -> None:
        if not self.made_for(need):
            self.environment.remove()
        record = self.environment.make(self.root, base, frameworks_of(need.base))
        read_interpreter.cache_clear()
        site = read_site(self.environment.python)
        frameworks = self.frameworks_to_install(need)
        digest = hashlib.sha256(ascii([list(map(str, wants.packages)), base.versions]).encode()).hexdigest()
        if record.settled == digest and not frameworks:
            self.packages.relaxed |= record.relaxed
            return self._write_scripts(base.python)
        broken = [wanted for wanted in wants.packages if str(wanted) in record.broken]
        choice = self._choice(need, site)
        choice.add(
            [
                *frameworks,
                *(replace(found, specifier="") if found in broken else found for found in wants.packages),
            ]
        )
        choice.relaxed |= dict.fromkeys(map(str, broken), _BROKEN)
        self._require(need, frameworks, choice.missing)
        if choice.pending and not self._is_agreed(choice):
            self._require(need, frameworks, choice.missing)
        elif choice.pending:
            choice = self._with_frameworks(need, frameworks, choice)
            self._install(need, choice)
            broken += self._relax_the_broken(need, choice)
        self._close(need, choice)
        settled = "" if self.packages.missing or choice.uv.unreachable else digest
        self.environment.save(
            replace(
                self._record(),
                is_filled=True,
                settled=settled,
                relaxed=self.packages.relaxed,
                broken=list(map(str, broken)),
            )
        )
        return None

    def _require(self, need: PythonNeed, frameworks: Sequence[Wanted], missing: dict[str, str]) -> None:
        """Nothing can be built without its framework."""
        for wanted in frameworks if need.is_built_against_them else ():
            if reason := next(
                (why for name, why in missing.items() if re.match(rf"{wanted.name}\b(?!-)", name)), None
            ):
                title = "PyTorch" if wanted.name == "torch" else "TensorFlow"
                raise CudamendError(
                    f"{need.base.executable} has no {title}, which the build needs, "
                    f"and it was not installed: {reason}",
                    "Activate the environment that has it, or name its interpreter with --python.",
                )

    def _with_frameworks(self, need: PythonNeed, frameworks: Sequence[Wanted], choice: Choice) -> Choice:
        """They come first and alone: no pin may choose their release, and source packages need them."""
        if not (frameworks := [wanted for wanted in frameworks if wanted in choice.found]):
            return choice
        first = self._choice(need, choice.site)
        first.add(frameworks)
        self._install(need, first)
        self._require(need, frameworks, first.missing)
        choice.site = read_site(self.environment.python)
        return choice

    def _is_agreed(self, choice: Choice) -> bool:
        if self.planner.settings.is_package:
            return True  # Whoever asked for the package asked for what builds it.
        pending = choice.pending
        size = " (several GB)" if any(pin.startswith(("torch==", "tensorflow==")) for pin in pending) else ""
        text = f"{', '.join(pending)}, with what they depend on{size}, into {self.environment.folder}"
        self.is_declined = self.is_declined or not self._observer.agrees("Install", text)
        if self.is_declined:
            choice.leave_out(_NOT_AGREED)
        return not self.is_declined

    def _install(self, need: PythonNeed, choice: Choice) -> None:
        planner = self.planner
        make = SourceWheels(
            choice, planner.settings, planner.machine, planner.archs, self._observer, self._build_package
        )
        pins = choice.resolve(make)
        self.environment.remove_scripts()
        with self._observer.running(f"uv pip install, {len(pins)} packages") as show:
            failed = _install_all(choice.uv, pins, show)
        choice.missing |= failed
        self.packages.installed += sorted(
            choice.built[name].source if name in choice.built else pin
            for name, pin in pins.items()
            if name not in failed
        )
        read_interpreter.cache_clear()
        record = self._record()
        sources = {name: built.source for name, built in choice.built.items()}
        self.environment.save(replace(record, sources=record.sources | sources))

    def _relax_the_broken(self, need: PythonNeed, choice: Choice) -> list[Wanted]:
        """An old wheel may be for NumPy 1, or call what its own dependencies have dropped."""
        site = read_site(self.environment.python)

        def is_broken(wanted: Wanted) -> bool:
            used = [
                name for name in site.modules_of(wanted.name) if need.tree.paths_with([name], Kind.PYTHON)
            ]
            return not self._imports(used) and choice.has_later_wheel(wanted)

        pins = (wanted for wanted in choice.found if wanted.is_capped and wanted.name not in FRAMEWORKS)
        broken = [wanted for wanted in pins if str(wanted) not in choice.relaxed and is_broken(wanted)]
        if not broken:
            return []
        names = {wanted.name for wanted in broken}
        again = self._choice(need, site)
        again.add(wanted for wanted in choice.wanted if wanted.name not in names)
        again.add(Wanted(name, f">{site.versions[name].partition('+')[0]}") for name in sorted(names))
        self._install(need, again)
        choice.relaxed |= dict.fromkeys(map(str, broken), _BROKEN)
        return broken

    def _imports(self, modules: Sequence[str]) -> bool:
        arguments: list[str | Path] = [self.environment.python, "-c", f"import {', '.join(modules)}"]
        return not modules or process.capture(arguments, cwd=self.environment.folder, timeout=600).ok

    def _close(self, need: PythonNeed, choice: Choice) -> None:
        self.packages.relaxed |= choice.relaxed
        self.packages.missing |= choice.missing
        record = self._record()
        asked = dict.fromkeys([*record.asked, *need.frameworks, *(wanted.name for wanted in choice.wanted)])
        self.environment.save(replace(record, asked=list(filter(None, asked))))
        self._write_scripts(need.base.executable)

    def _write_scripts(self, base: Path) -> None:
        self.environment.remove_scripts()
        self.environment.write_scripts(read_site(self.environment.python), base.parent, uv.executable())

    def _record(self) -> Record:
        if not (record := self.environment.record()):
            raise CudamendError(
                f"{self.environment.folder} was removed meanwhile", "Run the same command again."
            )
        return record


def _suppliers(module: str) -> list[Wanted]:
    if module in DROPPED_MODULES:
        return [Wanted(*DROPPED_MODULES[module])]
    return [Wanted(name) for name in distributions_of(module)]


def _install_all(installer: Uv, pins: dict[str, str], show: Callable[[str], None]) -> dict[str, str]:
    """Returns those that failed, each with the reason. One of them must not keep the others out."""
    try:
        if pins:
            installer.install(list(pins.values()), on_line=show)
    except UvError as error:
        if len(pins) == 1:
            return dict.fromkeys(pins, installer.unreachable or str(error))
        return {
            name: why
            for name, pin in pins.items()
            for why in _install_all(installer, {name: pin}, show).values()
        }
    return {}


def _is_in_build_folder(home: Path, root: Path) -> bool:
    # A tree that is itself a package is imported from the folder above it.
    return any(map(_BUILD_FOLDER.fullmatch, Path(os.path.relpath(home, root)).parts))


def _tops(imports: Iterable[Imported]) -> list[str]:
    return sorted({found.module.partition(".")[0] for found in imports})


def _installed_frameworks(python: Interpreter | None) -> list[Torch | TensorFlow]:
    return [found for found in (python.torch, python.tensorflow) if found] if python else []
