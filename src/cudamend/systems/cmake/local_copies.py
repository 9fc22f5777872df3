"""Lets a CMake build take its downloads from a folder of archives, unpacked sources and git clones."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.storage import state_path
from cudamend.systems.system import Step
from cudamend.tree.downloads import Download

_PREPARE = Path(__file__).with_name("prepare_copy.cmake")
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.I)
# What follows a project's name in an archive's: a release, a commit or a branch.
_RELEASE = r"(?:[-_](?:v?\d.*|[0-9a-f]{7,}|boost[-_]\d.*|main|master|src))?"


@dataclass
class LocalCopies:
    served: set[str] = field(default_factory=set)
    """The names of the downloads that they replace."""
    defines: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)


def source_variable(download: Download) -> str:
    return f"FETCHCONTENT_SOURCE_DIR_{download.name.upper()}"


def local_copies(root: Path, downloads: Iterable[Download], folder: Path | None) -> LocalCopies:
    copies = LocalCopies()
    if not folder:
        return copies
    if not folder.is_dir():
        raise CudamendError(
            f"{folder} is not a folder", "--downloads names the folder that holds the copies."
        )
    entries = sorted(one for one in folder.resolve().iterdir() if one.is_dir() or _ARCHIVE.search(one.name))
    clones: dict[str, Path] = {}
    for download in downloads:
        if download.way == "content" and (copy := _copy_of(download, entries)):
            copies.defines[source_variable(download)] = _prepared(
                root, download, copy, copies.steps
            ).as_posix()
        elif download.way == "project" and download.is_git and (copy := _clone_of(download, entries)):
            clones[download.url] = copy
        else:
            continue
        copies.served.add(download.name)
    # ExternalProject has no override of its own, but git can be told that a URL means a folder.
    for number, (url, clone) in enumerate(clones.items()):
        copies.environment |= {
            "GIT_CONFIG_COUNT": str(len(clones)),
            f"GIT_CONFIG_KEY_{number}": f"url.{clone.as_posix()}.insteadOf",
            f"GIT_CONFIG_VALUE_{number}": url,
        }
    return copies


def _copy_of(download: Download, entries: list[Path]) -> Path | None:
    """The archive with the pinned checksum, whatever its name; or else a folder with a fitting name."""
    named = _named_like(download, entries)
    if not download.checksum:
        return next(iter(named), None)
    algorithm, digest = download.checksum
    pinned = (one for one in entries if one.is_file() and _digest(one, algorithm) == digest)
    copy = next(pinned, None) or next((one for one in named if one.is_dir()), None)
    if named and not copy:
        raise CudamendError(
            f"{named[0]} is not the archive that the tree pins for {download.name}: its {algorithm} differs",
            f"Fetch {download.url}, or unpack this one if you trust it, since folders are taken as they are.",
        )
    return copy


def _clone_of(download: Download, entries: list[Path]) -> Path | None:
    clones = [one for one in entries if (one / ".git").exists() or (one / "HEAD").is_file()]
    return next(iter(_named_like(download, clones)), None)


def _named_like(download: Download, entries: list[Path]) -> list[Path]:
    """Named as the build names it, or as its repository."""
    repository = re.sub(r"/(?:-|archive|releases)/.*|\.git/?$", "", download.url).rpartition("/")[2]
    names = (_ARCHIVE.sub("", name) for name in (download.name, repository))
    spellings = "|".join("[-_]".join(map(re.escape, re.split("[-_]", name))) for name in names)
    pattern = re.compile(rf"(?:{spellings}){_RELEASE}(?:\.git)?", re.I)
    return [one for one in entries if pattern.fullmatch(_ARCHIVE.sub("", one.name))]


def _prepared(root: Path, download: Download, copy: Path, steps: list[Step]) -> Path:
    """CMake neither unpacks nor patches a local source, so that is done here, away from the user's copy."""
    patches = [path for path in download.patches if (root / path).is_file()]
    if copy.is_dir() and not patches:
        return copy
    identity = (copy, copy.stat().st_mtime_ns, [(root / path).read_bytes() for path in patches])
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:8]
    place = state_path(root, f"downloads/{download.name}-{digest}")
    if not place.exists():
        values = {"FROM": copy.as_posix(), "TO": place.as_posix(), "PATCHES": ";".join(patches)}
        arguments = ["cmake", *(f"-D{name}={value}" for name, value in values.items()), "-P", str(_PREPARE)]
        steps.append(Step(f"prepare {copy.name}", arguments, root))
    return place


@cache
def _digest(archive: Path, algorithm: str) -> str:
    with archive.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
