"""Installs packages from conda-forge into prefixes in the cache, which trees share."""

from __future__ import annotations

import asyncio
import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

from cudamend.errors import CudamendError, NoFitError
from cudamend.locks import taking_turns
from cudamend.storage import cache_home, read_record, write_record
from cudamend.versions import Version, find_version

if TYPE_CHECKING:
    from rattler import RepoDataRecord
    from rattler.install import InstallerReporter

FORMAT = 1
# Written last, so a prefix without it is an interrupted install and is never used.
_COMPLETE = "cudamend-prefix.json"
_UNPACKED_PER_PACKED = 3


class UnsolvableError(NoFitError):
    """conda-forge has no set of packages that meets the specs."""


class NoInstallerError(NoFitError):
    """py-rattler is not installed."""


@dataclass(frozen=True)
class Prefix:
    """A set of packages, and the folder that holds or will hold them."""

    root: Path
    packages: dict[str, tuple[str, str]]
    """The version and build string of each package, by name."""
    pending: tuple[RepoDataRecord, ...] = ()
    """What is still to be installed; empty once the prefix exists."""

    def version(self, package: str) -> Version | None:
        return find_version(self.packages[package][0]) if package in self.packages else None

    @property
    def pins(self) -> list[str]:
        return sorted(f"{name} =={version} {build}" for name, (version, build) in self.packages.items())

    @property
    def download_bytes(self) -> int:
        return sum(record.size or 0 for record in self.pending if not _is_cached(record))


def installed_prefixes() -> Iterator[Prefix]:
    for mark in sorted((cache_home() / "prefixes").glob(f"*/{_COMPLETE}")):
        if record := read_record(mark, FORMAT):
            yield Prefix(mark.parent, {name: tuple(value) for name, value in record["packages"].items()})


def find_installed(specs: Collection[str], pins: Collection[str] = ()) -> Prefix | None:
    """A prefix in the cache that meets `specs`: the one with `pins`, or else the smallest."""
    fitting = [prefix for prefix in installed_prefixes() if all(_meets(prefix, spec) for spec in specs)]
    return min(fitting, key=lambda prefix: (prefix.pins != pins, len(prefix.packages)), default=None)


def solve(specs: Collection[str], index_cache: Path | None = None, pins: Sequence[str] = ()) -> Prefix:
    """Picks packages that meet `specs`. Reads the channel's index, and installs nothing."""
    _require_rattler()
    import rattler
    from rattler.exceptions import GatewayError, SolverError

    # A build needs no driver, so the GPU packages must solve on a machine without one.
    driver = rattler.GenericVirtualPackage(
        rattler.PackageName("__cuda"), rattler.Version("99"), rattler.BuildString("0")
    )
    virtual = [one.into_generic() for one in rattler.VirtualPackage.detect()]
    virtual = [one for one in virtual if one.name.normalized != "__cuda"]
    gateway = rattler.Gateway(cache_dir=index_cache or cache_home() / "index")
    channel = os.environ.get("CUDAMEND_CHANNEL") or "conda-forge"
    try:
        records = asyncio.run(
            rattler.solve(
                [channel], sorted(specs), gateway, virtual_packages=[*virtual, driver], constraints=pins
            )
        )
    except SolverError as error:
        raise UnsolvableError(f"conda-forge has no packages that fit together:\n{error}") from None
    except GatewayError as error:
        raise _unreachable(error) from None
    packages = {record.name.normalized: (str(record.version), str(record.build)) for record in records}
    name = hashlib.sha256(repr(sorted(packages.items())).encode()).hexdigest()[:12]
    return Prefix(cache_home() / "prefixes" / name, packages, tuple(records))


def install(prefix: Prefix, on_progress: Callable[[int], None] = lambda _bytes: None) -> Prefix:
    """Installs what `solve` picked. `on_progress` gets the number of bytes downloaded so far."""
    with taking_turns(install_lock()):
        if not (prefix.root / _COMPLETE).exists():
            _require_room(prefix)
            shutil.rmtree(prefix.root, ignore_errors=True)
            try:
                _download_and_link(prefix, on_progress)
                write_record(prefix.root / _COMPLETE, FORMAT, {"packages": prefix.packages})
            except BaseException:
                shutil.rmtree(prefix.root, ignore_errors=True)
                raise
    return Prefix(prefix.root, prefix.packages)


class _Reporter:
    """Adds up rattler's parallel downloads, and ignores its other events."""

    def __init__(self, on_progress: Callable[[int], None]) -> None:
        self._on_progress = on_progress
        self._downloads: dict[int, int] = {}

    def on_populate_cache_start(self, operation: int, _package: str) -> int:
        return operation

    def on_download_start(self, operation: int) -> int:
        return operation

    def on_download_progress(self, operation: int, done: int, _total: int | None) -> None:
        self._downloads[operation] = done
        self._on_progress(sum(list(self._downloads.values())))

    def __getattr__(self, _event: str) -> Callable[..., int]:
        return lambda *_arguments: 0


def _download_and_link(prefix: Prefix, on_progress: Callable[[int], None]) -> None:
    import rattler
    from rattler.exceptions import InstallerError

    installation = rattler.install(
        list(prefix.pending),
        prefix.root,
        cache_dir=package_cache(),
        execute_link_scripts=False,
        show_progress=False,
        reporter=cast("InstallerReporter", _Reporter(on_progress)),
    )
    try:
        asyncio.run(installation)
    except InstallerError as error:
        if "space" in str(error).lower() or shutil.disk_usage(cache_home()).free < 2**24:
            raise _disk_full("it filled up during the install") from None
        raise _unreachable(error) from None


def _meets(prefix: Prefix, spec: str) -> bool:
    _require_rattler()
    from rattler import BuildString, MatchSpec, PackageRecord

    name = spec.split()[0]
    if name not in prefix.packages:
        return False
    version, build = prefix.packages[name]
    return MatchSpec(spec).matches(PackageRecord(name, version, BuildString(build), 0, "noarch"))


def install_lock() -> Path:
    return cache_home() / "prefixes" / "install.lock"


def package_cache() -> Path:
    return cache_home() / "packages"


def _is_cached(record: RepoDataRecord) -> bool:
    return (package_cache() / f"{record.name.normalized}-{record.version}-{record.build}").is_dir()


def _require_room(prefix: Prefix) -> None:
    needed, free = prefix.download_bytes * _UNPACKED_PER_PACKED, shutil.disk_usage(cache_home()).free
    if needed > free:
        raise _disk_full(f"the toolchain needs about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free")


def _require_rattler() -> None:
    from importlib.util import find_spec

    if not find_spec("rattler"):
        raise NoInstallerError(
            "this build needs packages from conda-forge, and py-rattler, which installs them, is missing",
            "Run `pip install py-rattler`, or install the missing parts yourself.",
        )


def _disk_full(detail: str) -> CudamendError:
    return CudamendError(
        f"no room on the disk of {cache_home()}: {detail}",
        "Free some space, or set CUDAMEND_HOME to a folder on a larger disk.",
    )


def _unreachable(error: Exception) -> CudamendError:
    return CudamendError(
        f"cannot download from conda-forge: {str(error).splitlines()[0]}",
        "Check the network and HTTPS_PROXY, set CUDAMEND_CHANNEL to a mirror, "
        "or name an installed toolkit with --cuda-home.",
    )
