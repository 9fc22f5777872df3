"""What a build should have made, and what was found."""

from dataclasses import dataclass, field
from typing import Literal

from cudamend.explain.model import Explanation
from cudamend.facts.gpus import Arch

Status = Literal["passed", "failed", "not run"]


@dataclass(frozen=True)
class Expectation:
    archs: tuple[Arch, ...]
    """The GPUs that the binaries must run on. Empty where they are unknown."""
    cudnn: bool
    device_code: bool = True
    """Whether having no device code at all is a failure."""


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str
    code: str
    """The catalogue's page on a failure of this check."""
    names: tuple[str, ...] = ()
    """The symbols or files that are at fault."""


@dataclass(frozen=True)
class Measurement:
    """How far one operation's result is from a double-precision reference, relative to its largest value."""

    test: str
    operation: str
    error: float
    limit: float

    @property
    def ok(self) -> bool:
        return self.error <= self.limit


@dataclass(frozen=True)
class Report:
    checks: list[Check]
    measurements: list[Measurement] = field(default_factory=list)
    failures: list[Explanation] = field(default_factory=list)
    """What the output of each failed program says."""

    def __add__(self, other: "Report") -> "Report":
        return Report(
            self.checks + other.checks, self.measurements + other.measurements, self.failures + other.failures
        )

    @property
    def ok(self) -> bool:
        return all(check.status != "failed" for check in self.checks)
