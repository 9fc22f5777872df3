"""What a build reports, while it runs and when it ends."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from cudamend.explain.model import Explanation
from cudamend.job.imports import Import
from cudamend.launch.commands import Command
from cudamend.rules.engine import Finding
from cudamend.systems.system import Step
from cudamend.toolchain.provision import Installer, Provision
from cudamend.toolchain.request import Request
from cudamend.verify.model import Check


class Observer(Installer, Protocol):
    def chose(self, provision: Provision, request: Request, why_archs: str) -> None: ...

    def agrees(self, label: str, text: str) -> bool | None:
        """Shows what would be done, and asks. None where there is nobody to ask."""

    def note(self, text: str) -> None: ...

    def failed(self, error: str) -> None: ...

    def mending(self, action: str) -> None: ...

    def running(self, title: str) -> AbstractContextManager[Callable[[str], None]]:
        """Shows a step; the callback takes a short line on how far it is."""


@dataclass(frozen=True)
class Failure:
    step: Step
    explanation: Explanation
    command: Command | None = None
    """None where the step failed and no compiler did."""


@dataclass
class Packages:
    """What happened in the tree's own Python environment."""

    installed: list[str] = field(default_factory=list)
    """In a plan, what would be, without what that depends on."""
    relaxed: dict[str, str] = field(default_factory=dict)
    """Pins that were not kept, each with the reason; `missing` likewise."""
    missing: dict[str, str] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)
    """Modules whose distribution is not known, each with a file that imports it."""


@dataclass
class Outcome:
    provision: Provision
    request: Request
    steps: list[Step] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    remaining: list[Finding] = field(default_factory=list)
    artifacts: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    recoveries: list[str] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    python: Path | None = None
    """An interpreter that imports what was built."""
    packages: Packages = field(default_factory=Packages)
    program: str | None = None
    """The script that the tree's users start."""
    log: Path | None = None
    """None for a plan that was not run."""

    @property
    def ok(self) -> bool:
        steps_passed = all(failure.step.optional for failure in self.failures)
        return steps_passed and not any(check.status == "failed" for check in self.checks)
