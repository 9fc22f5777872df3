"""Reads requirements in pip's notation, one by one or from a file."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from charset_normalizer import from_bytes
from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from cudamend.inputs.sources import without_secrets
from cudamend.machine.pip_settings import as_place

_COMMENT = re.compile(r"(?:^|\s)#.*")
_OPTION = re.compile(r"(--[\w-]+|-\w)[=\s]*(.*)")
_ARCHIVE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?)$")
_WITH_EXTRAS = re.compile(r"(.*?)(?:\[([\w, .-]*)\])?")
_LONG_NAMES = {
    "-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url",
    "-f": "--find-links",
}  # fmt: skip


@dataclass(frozen=True)
class Wanted:
    """One requirement."""

    name: str
    """Canonical. Empty for a place that does not say what it holds."""
    specifier: str = ""
    extras: tuple[str, ...] = ()
    place: str = ""
    """A URL or an absolute path, in place of an index."""
    marker: str = ""
    is_editable: bool = False
    origin: str = field(default="", compare=False)

    def __str__(self) -> str:
        return without_secrets(self.place) or self.with_extras + self.specifier

    @property
    def with_extras(self) -> str:
        return f"{self.name}[{','.join(self.extras)}]" if self.extras else self.name

    @property
    def is_capped(self) -> bool:
        """Whether it rules out later releases."""
        return any(part.operator in ("==", "===", "~=", "<", "<=") for part in SpecifierSet(self.specifier))

    def admits(self, version: str | None) -> bool:
        return version is not None and SpecifierSet(self.specifier).contains(version, prereleases=True)

    def applies_to(self, python: tuple[int, ...]) -> bool:
        full, short = ".".join(map(str, python)), ".".join(map(str, python[:2]))
        facts = {"python_version": short, "python_full_version": full, "extra": ""}
        return not self.marker or Marker(self.marker).evaluate(facts)


@dataclass
class Listing:
    wanted: list[Wanted] = field(default_factory=list)
    constraints: list[Wanted] = field(default_factory=list)
    options: list[tuple[str, str]] = field(default_factory=list)
    """By their long names."""
    faults: list[str] = field(default_factory=list)
    has_hashes: bool = False


def parse_requirement(text: str, folder: Path, origin: str = "") -> Wanted | None:
    """None for what pip would refuse. `folder` is where a relative path starts."""
    text = text.strip()
    try:
        parsed = Requirement(text)
    except InvalidRequirement:
        return _parse_place(text, folder, origin)
    if _ARCHIVE.search(text) and not parsed.url:
        return _parse_place(text, folder, origin)
    name, extras = canonicalize_name(parsed.name), tuple(sorted(parsed.extras))
    return Wanted(
        name, str(parsed.specifier), extras, parsed.url or "", str(parsed.marker or ""), origin=origin
    )


def parse_editable(text: str, folder: Path, origin: str = "") -> Wanted | None:
    found = parse_requirement(text if "://" in text else os.path.join(".", text), folder, origin)  # noqa: PTH118
    return found and replace(found, is_editable=True)


def _parse_place(text: str, folder: Path, origin: str) -> Wanted | None:
    text, marker = (*re.split(r";\s+", text, maxsplit=1), "")[:2]
    try:
        marker = marker and str(Marker(marker))
    except InvalidMarker:
        return None
    if re.match(r"[\w+]+://|git\+git@", text):
        egg = parse_qs(urlsplit(text).fragment).get("egg", [""])[0]
        file = unquote(urlsplit(text).path).rpartition("/")[2]
        name = file.partition("-")[0] if file.endswith(".whl") else re.split(r"[^\w.-]", egg)[0]
        return Wanted(canonicalize_name(name), place=text.strip(), marker=marker, origin=origin)
    parts = _WITH_EXTRAS.fullmatch(text.strip())
    if not (parts and (text.startswith(".") or "/" in text or _ARCHIVE.search(parts[1]))):
        return None
    path, extras = os.path.normpath(as_place(parts[1], folder)), (parts[2] or "").replace(",", " ").split()
    name = Path(path).name.partition("-")[0] if path.endswith(".whl") else ""
    return Wanted(canonicalize_name(name), "", tuple(extras), path, marker, origin=origin)


def read_text(path: Path) -> str:
    """`pip freeze` in PowerShell writes UTF-16."""
    return str(from_bytes(path.read_bytes()).best() or "").removeprefix("\ufeff")


class Reader:
    """Gathers lines into `listing`. With `root`, they are a download's: they reach no file outside it."""

    def __init__(self, folder: Path, root: Path | None = None) -> None:
        self.listing, self._folder, self._root = Listing(), folder, root
        self._seen: set[Path] = set()

    def read_file(self, path: Path, *, as_constraints: bool = False) -> None:
        real = path.resolve()
        shown = os.path.relpath(path, self._root) if self._root else str(path)
        if not real.is_file() or (self._root and not real.is_relative_to(self._root)):
            self.listing.faults.append(f"{shown} is not a file" + (" of the tree" if self._root else ""))
        elif real not in self._seen:
            self._seen.add(real)
            for line in _logical_lines(read_text(real)):
                self.read_line(line, path.parent, shown, as_constraints=as_constraints)

    def read_line(self, line: str, beside: Path, origin: str, *, as_constraints: bool = False) -> None:
        if not self._root:
            line = re.sub(r"\$\{([A-Z0-9_]+)\}", lambda named: os.environ.get(named[1], named[0]), line)
        option = _OPTION.fullmatch(line)
        name, value = (_LONG_NAMES.get(option[1], option[1]), _unquoted(option[2])) if option else ("", line)
        if name in ("--requirement", "--constraint"):
            self.read_file(beside / value, as_constraints=as_constraints or name == "--constraint")
        elif name and name != "--editable":
            is_beside = name == "--find-links" and (beside / value).exists()
            self.listing.options.append((name, as_place(value, beside) if is_beside else value))
        elif found := (parse_editable if name else parse_requirement)(
            re.split(r"\s--", value)[0], self._folder, origin
        ):
            self.listing.has_hashes |= "--hash" in value
            (self.listing.constraints if as_constraints else self.listing.wanted).append(found)
        else:
            self.listing.faults.append(f"{origin}: {without_secrets(line)!r} is not a requirement")


def _logical_lines(text: str) -> Iterator[str]:
    joined = re.sub(r"\\\r?\n", " ", text)
    return filter(None, (_COMMENT.sub("", line).strip() for line in joined.splitlines()))


def _unquoted(value: str) -> str:
    try:
        return " ".join(shlex.split(value))
    except ValueError:
        return value
