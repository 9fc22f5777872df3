"""What reading a log yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MissingKind = Literal["header", "library", "package", "program"]


@dataclass(frozen=True)
class LogLine:
    number: int
    text: str


@dataclass(frozen=True)
class Missing:
    """Something that the log says could not be found."""

    kind: MissingKind
    name: str
    """As the build asks for it: `glog/logging.h`, `glog` for `-lglog`, `OpenCV`, `protoc`."""


@dataclass(frozen=True)
class Diagnosis:
    code: str
    cause: str
    line: int
    why: str
    remedy: str
    evidence: str
    """The text of `line`."""
    details: Mapping[str, str] = field(default_factory=dict)
    """Values read from the log, such as `symbol`, `arch`, `standard` or `max_gcc`."""
    repeats: int = 0
    """How many more lines show the same problem."""


@dataclass(frozen=True)
class Explanation:
    diagnoses: list[Diagnosis] = field(default_factory=list)
    """Root cause first."""
    first_error: LogLine | None = None
    error_places: list[tuple[str, int]] = field(default_factory=list)
    """The path and line of the first compiler errors."""
    missing: list[Missing] = field(default_factory=list)
    is_text: bool = True
    line_count: int = 0
    error_texts: Mapping[tuple[str, int], str] = field(default_factory=dict)
    """What the compiler said at each of `error_places`, one error to a line."""
