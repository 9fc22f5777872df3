"""Installs what pip would, and ports and builds the source packages with GPU code on the way."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.job.imports import Import
from cudamend.job.loop import build_package
from cudamend.job.outcome import Observer, Packages
from cudamend.job.source_wheels import SourceWheels
from cudamend.machine.interpreter import find_interpreter
from cudamend.machine.pip_settings import PipSettings, as_place, read_pip_settings
from cudamend.machine.site import Site, read_site
from cudamend.machine.survey import survey
from cudamend.packages import wheels
from cudamend.packages.choice import Choice
from cudamend.packages.rollback import undone_on_failure
from cudamend.packages.uv import Uv, UvError
from cudamend.planning.requirements import choose_archs
from cudamend.settings import Settings
from cudamend.tree.requirement_files import Listing

_SECONDS_TO_IMPORT = 600
_WITHOUT_EFFECT = ("--prefer-binary", "--use-feature", "--use-deprecated")


@dataclass(frozen=True)
class Manner:
    """pip's switches."""

    no_deps: bool = False
    upgrade: bool = False
    reinstall: bool = False
    break_system_packages: bool = False
    dry_run: bool = False


@dataclass
class Installed:
    python: Path
    packages: Packages = field(default_factory=Packages)
    wheels: list[Path] = field(default_factory=list)
    """Those that were built from source."""
    imports: list[Import] = field(default_factory=list)


class ImportFailedError(CudamendError):
    """What was installed does not load."""


def install(listing: Listing, manner: Manner, settings: Settings, observer: Observer) -> Installed:
    if listing.has_hashes:
        raise CudamendError(
            "cudamend cannot check the hashes of requirements", "Take the --hash options out."
        )
    active = os.environ.get("VIRTUAL_ENV")
    named = settings.python or (Path(active) if active and Path(active, "bin/python").exists() else None)
    site = read_site(find_interpreter(named, with_torch=False).executable)
    pip, result = _with_options(read_pip_settings(site.prefix), listing.options), Installed(site.python)
    with tempfile.TemporaryDirectory() as scratch:
        uv = Uv(site.python, pip, observer.note, Path(scratch) if manner.dry_run else None)
        uv.match_torch(site)
        choice = _choice(uv, site, listing, manner)
    result.packages.relaxed = choice.relaxed
    if manner.dry_run:
        result.packages.installed = choice.pending
        return result
    _require_writable(site, manner)
    machine = survey()
    archs, _ = choose_archs(settings, machine, None)
    make = SourceWheels(choice, settings, machine, archs, observer, build_package)
    pins = choice.resolve(make)
    if not pins:
        return result
    with undone_on_failure(site, pins), observer.running(f"uv pip install, {len(pins)} packages") as show:
        try:
            flags = ["--break-system-packages"] if manner.break_system_packages else []
            # Copies, since an edit of the user's must not reach the cache.
            uv.install(list(pins.values()), "--reinstall", "--link-mode=copy", *flags, on_line=show)
        except UvError as error:
            raise CudamendError(str(error), "The environment is as it was.") from None
        result.imports = [] if manner.no_deps else _imported(site, make.compiled)
    result.wheels = [built.wheel for built in choice.built.values()]
    versions = read_site(site.python).versions
    result.packages.installed = [f"{name}=={versions[name]}" for name in sorted(pins)]
    return result


def _choice(uv: Uv, site: Site, listing: Listing, manner: Manner) -> Choice:
    wanted = [found for found in listing.wanted if found.applies_to(site.version)]
    limits = [str(limit) for limit in listing.constraints if limit.name and limit.applies_to(site.version)]
    flags = ["--no-deps"] if manner.no_deps else []
    is_afresh = manner.upgrade or manner.reinstall
    choice = Choice(uv, site, lenient=False, constraints=limits, flags=flags)
    choice.add(wanted, afresh=is_afresh)
    if is_afresh:
        choice.insist(reinstall=manner.reinstall)
    return choice


def _with_options(settings: PipSettings, options: Iterable[tuple[str, str]]) -> PipSettings:
    for name, value in options:
        match name:
            case "--index-url":
                settings = replace(settings, index=as_place(value), no_index=False)
            case "--extra-index-url":
                settings = replace(settings, extra_indexes=(*settings.extra_indexes, as_place(value)))
            case "--find-links":
                settings = replace(settings, find_links=(*settings.find_links, as_place(value)))
            case "--trusted-host":
                settings = replace(settings, trusted_hosts=(*settings.trusted_hosts, value))
            case "--no-index":
                settings = replace(settings, no_index=True)
            case "--pre":
                settings = replace(settings, prereleases=True)
            case _ if name not in _WITHOUT_EFFECT:
                raise CudamendError(
                    f"cudamend cannot honour pip's {name}", "Take it out of the requirements."
                )
    return settings


def _require_writable(site: Site, manner: Manner) -> None:
    """Ahead of a build that may take an hour."""
    remedy = "Activate a virtual environment, or name one with --python."
    if not os.access(
        next(path for path in (site.packages, *site.packages.parents) if path.exists()), os.W_OK
    ):
        raise CudamendError(f"{site.packages} cannot be written", remedy)
    is_managed = any(site.prefix.glob("lib/python{}.{}/EXTERNALLY-MANAGED".format(*site.version)))
    if is_managed and not manner.break_system_packages:
        raise CudamendError(f"{site.python} belongs to the system's package manager", remedy)


def _imported(site: Site, compiled: Sequence[Path]) -> list[Import]:
    """Raises where one fails, unless for lack of a GPU."""
    results = []
    preamble = "import importlib.util\nif importlib.util.find_spec('torch'): import torch\n"
    for module in (module for wheel in compiled for module in wheels.compiled_packages(wheel)):
        arguments: list[str | Path] = [site.python, "-B", "-c", f"{preamble}import {module}"]
        output = process.capture(arguments, cwd=site.scripts, timeout=_SECONDS_TO_IMPORT)
        results.append(result := Import(module, None if output.ok else output.text.strip() or "it crashed"))
        if result.output and not result.lacks_a_gpu:
            raise ImportFailedError(
                f"{module} cannot be imported: {result.reason}", "The environment is as it was."
            )
    return results
