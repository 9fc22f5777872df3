"""The Python environment that an exported script makes for a tree that runs on a framework."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend.facts.distributions import FRAMEWORKS, belongs_to_a_framework
from cudamend.machine.interpreter import Interpreter
from cudamend.machine.site import Site, read_site
from cudamend.planning import python_needs
from cudamend.planning.foresight import Foresight
from cudamend.planning.plan import Plan
from cudamend.planning.python_needs import PythonNeed
from cudamend.tree.requirement_files import Wanted, parse_requirement
from cudamend.versions import dotted


@dataclass(frozen=True)
class PythonPackages:
    version: str
    pins: Sequence[str]
    """What is installed here, in these releases, and the names of the rest."""
    doubtful: Sequence[str]
    """The tree's pins for that rest. Each is kept only if it installs."""
    wheels: Sequence[str]
    """Patterns for those that the build makes. Like `homes`, they are relative to the tree."""
    homes: Sequence[str]
    notes: Sequence[str]


class ScriptPython(Foresight):
    def interpreter(self, need: PythonNeed) -> Interpreter:
        return super().interpreter(need) if _has_its_own(need) else need.base

    def packages(self, plan: Plan) -> PythonPackages | None:
        need = plan.project.python_need
        if not (need and _has_its_own(need)):
            return None
        record = self.environment.record() if self.made_for(need) else None
        imports = python_needs.imports_for(need, is_package=False)
        site = read_site(self.environment.python if record else need.base.executable)
        # What this machine has with no record of it, the next one lacks.
        wants = python_needs.wants_of(need, imports, replace(site, importable=frozenset()), is_package=False)
        tools = ("setuptools", "wheel", "ninja")
        names = [
            *need.frameworks,
            *tools,
            *(record.asked if record else ()),
            *(wanted.name for wanted in wants.packages),
        ]
        sources = record.sources if record else {}
        pins = {name: f"{name}=={site.versions[name].partition('+')[0]}" for name in _closure(site, names)}
        pins |= {wanted.name: str(wanted) for wanted in self.frameworks_to_install(need)}
        pins |= {name: name for name in tools if name not in pins}
        unmet = [wanted for wanted in wants.packages if wanted.place or wanted.name not in pins]
        doubtful = [
            str(wanted)
            for wanted in unmet
            if not (wanted.place.startswith(("/", "file:")) or str(wanted) in sources.values())
        ]
        doubtful += [sources[name] for name in pins.keys() & sources.keys() if "://" in sources[name]]
        built = sorted(pins.keys() & sources.keys())
        doubtful += [pins[name] for name in built if "://" not in sources[name] and "==" in sources[name]]
        homes = [os.path.relpath(home, self.root) for home in record.homes] if record else []
        in_place = [builder.folder or "." for builder in need.builders if builder.needs_python]
        return PythonPackages(
            dotted(site.version[:2]),
            [pin for name, pin in sorted(pins.items()) if name not in sources],
            doubtful,
            [pattern for procedure in plan.procedures for pattern in procedure.outputs if ".whl" in pattern],
            homes or [*in_place, *wants.paths],
            [f"{', '.join(built)} had no wheel; the script builds each as it is, with no port"]
            if built
            else [],
        )


def _has_its_own(need: PythonNeed) -> bool:
    return bool(need.frameworks) and not any(builder.installs for builder in need.builders)


def _closure(site: Site, names: Iterable[str]) -> set[str]:
    """With what they depend on. A framework pins its own parts."""
    found: set[str] = set()
    pending = [Wanted(name) for name in names]
    while pending:
        name = pending.pop().name
        if name in site.installed and name not in found:
            found.add(name)
            parsed = (parse_requirement(text, Path()) for text in site.installed[name].requires or ())
            needed = (wanted for wanted in parsed if wanted and wanted.applies_to(site.version))
            pending += (
                part for part in needed if not (name in FRAMEWORKS and belongs_to_a_framework(part.name))
            )
    return found
