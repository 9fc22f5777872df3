"""What an interpreter has installed, and what it can import."""

import importlib.metadata
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from cudamend import process
from cudamend.errors import CudamendError

# The working folder leaves the import path first, since it may be an untrusted tree.
_QUESTION = """
import sys
sys.path[:] = [folder for folder in sys.path if folder not in ("", ".")]
import importlib.util, json, os, sysconfig
standard = os.path.dirname(os.__file__)
own = (standard, os.path.join(standard, "lib-dynload"))
folders = [name for name in sys.path if os.path.isabs(name) and os.path.exists(name) and name not in own]
found = [name for name in sys.argv[1:] if name in sys.modules or importlib.util.find_spec(name)]
places = map(sysconfig.get_path, ("platlib", "scripts"))
print(json.dumps([sys.version_info[:3], sys.prefix, folders, found, *places]))
"""


@dataclass(frozen=True)
class Site:
    python: Path
    version: tuple[int, ...]
    prefix: Path
    folders: tuple[str, ...]
    """Its import path, without the standard library."""
    importable: frozenset[str]
    """Of the modules that were asked about."""
    packages: Path
    scripts: Path

    @cached_property
    def installed(self) -> dict[str, importlib.metadata.Distribution]:
        """By canonical name. Of two, the one that an import finds."""
        found: dict[str, importlib.metadata.Distribution] = {}
        for distribution in importlib.metadata.distributions(path=list(self.folders)):
            fields = distribution.metadata
            if "Name" in fields and "Version" in fields and _is_version(fields["Version"]):
                found.setdefault(canonicalize_name(fields["Name"]), distribution)
        return found

    @cached_property
    def versions(self) -> dict[str, str]:
        return {name: str(Version(found.version)) for name, found in self.installed.items()}

    def modules_of(self, name: str) -> list[str]:
        """The top-level modules of an installed distribution."""
        files = (self.installed[name].files or ()) if name in self.installed else ()
        tops = {file.parts[0].partition(".")[0] for file in files if file.suffix in (".py", ".so")}
        return sorted(filter(str.isidentifier, tops))


def read_site(python: Path, modules: Iterable[str] = ()) -> Site:
    output = process.capture([python, "-B", "-c", _QUESTION, *modules])
    answers = [line for line in output.text.splitlines() if line.startswith("[[")]
    if not (output.ok and answers):
        raise CudamendError(f"{python} does not run as Python 3.8 or later", "Name another with --python.")
    version, prefix, folders, found, packages, scripts = json.loads(answers[-1])
    return Site(
        python, tuple(version), Path(prefix), tuple(folders), frozenset(found), Path(packages), Path(scripts)
    )


def _is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True
