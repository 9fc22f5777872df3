"""Programs, such as ffmpeg, that a tree's Python starts and that the machine lacks."""

import re
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.facts.libraries import RUN_TOOLS
from cudamend.job.outcome import Observer
from cudamend.packages.environment import Environment
from cudamend.storage import cache_home
from cudamend.toolchain import conda

# A data file that is missing gives the same error, but not from subprocess.
_NOT_STARTED = re.compile(
    r"raise child_exception_type.*\s+FileNotFoundError: [^'\n]*'([\w-]+)'|: ([\w-]+): (?:command )?not found"
)


def supply_program(root: Path, observer: Observer, output: str) -> bool:
    """Links one that a run's output misses into the tree's environment. Returns whether it did."""
    environment = Environment.of(root)
    names = [started or called for started, called in _NOT_STARTED.findall(output)]
    folder = environment.python.parent
    absent = (name for name in names if name in RUN_TOOLS and not (folder / name).exists())
    package = next((RUN_TOOLS[name] for name in absent), None)
    if not (package and environment.record()):
        return False
    try:
        prefix = conda.find_installed([package]) or _installed(package, observer)
    except CudamendError as error:
        observer.note(f"{package} is not installed: {error}")
        return False
    if not prefix:
        return False
    programs = [prefix.root / "bin" / name for name, holder in RUN_TOOLS.items() if holder == package]
    new = [program for program in programs if program.exists() and not (folder / program.name).exists()]
    for program in new:
        (folder / program.name).unlink(missing_ok=True)  # Its prefix may have been pruned.
        (folder / program.name).symlink_to(program)
    return bool(new)


def _installed(package: str, observer: Observer) -> conda.Prefix | None:
    prefix = conda.solve([package])
    size = f"{prefix.download_bytes / 1e6:,.0f} MB to download"
    answer = observer.agrees("Install", f"{package} (from conda-forge, {size}) into {cache_home()}")
    if answer is None:
        observer.note(f"{package} is not installed, since there is no terminal to ask on; add --yes")
    if not answer:
        return None
    with observer.downloading(prefix.download_bytes) as on_progress:
        return conda.install(prefix, on_progress)
