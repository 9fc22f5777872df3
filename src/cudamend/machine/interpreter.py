"""Finds the user's Python, and asks it what an extension must be built with."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.facts.libraries import PYTHON_MODULES
from cudamend.machine import places
from cudamend.machine.frameworks import TensorFlow, Torch
from cudamend.settings import python_at
from cudamend.versions import Version, find_version

_PACKAGES = ("numpy", "setuptools", "wheel", "pip", "packaging", "Cython", "tensorflow", "tensorflow-cpu")
# Importing a framework takes seconds, and its files say enough. The working folder leaves the
# import path first, since it may be an untrusted tree; -I would hide `pip install --user` too.
_QUESTION = """
import sys
sys.path[:] = [folder for folder in sys.path if folder not in ("", ".")]
import importlib.metadata, importlib.util, json, os, runpy, sysconfig
specs = filter(None, map(importlib.util.find_spec, ("torch", "tensorflow", "numpy")))
homes = {spec.name: os.path.dirname(spec.origin) for spec in specs if spec.origin}
torch = runpy.run_path(os.path.join(homes["torch"], "version.py")) if "torch" in homes else {}
packages = {"python": "%d.%d" % sys.version_info[:2]}
for name in sys.argv[1:]:
    try:
        packages[name.replace("-cpu", "")] = importlib.metadata.version(name)
    except ImportError:
        pass
print(json.dumps([sys.executable, homes, torch.get("__version__"), torch.get("cuda"), packages,
                  sysconfig.get_path("include"), *sysconfig.get_config_vars("EXT_SUFFIX", "LIBDIR")]))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    packages: dict[str, Version]
    """The releases of Python itself and of the packages that a build depends on."""
    module_suffix: str = ".so"
    include_dir: Path | None = None
    """None for the interpreter of another machine."""
    library_dir: Path | None = None
    numpy_home: Path | None = None
    torch: Torch | None = None
    tensorflow: TensorFlow | None = None

    @property
    def has_headers(self) -> bool:
        return not self.include_dir or (self.include_dir / "Python.h").is_file()


def executables(named: Path | None) -> Iterable[Path]:
    """The named interpreter; or else all, from the active environment on."""
    return _named(named) if named else _candidates()


def find_interpreter(named: Path | None, *, with_torch: bool) -> Interpreter:
    """The first of `executables` that will do."""
    tried = []
    for executable in executables(named):
        interpreter = read_interpreter(executable)
        if interpreter and (interpreter.torch or not with_torch):
            return interpreter
        tried.append(
            f"{executable} {'has no PyTorch' if interpreter else 'does not run as Python 3.8 or later'}"
        )
    raise CudamendError(
        f"this tree builds a {'PyTorch' if with_torch else 'Python'} extension, and "
        + ("; ".join(tried) or f"there is no {named or 'python'} on PATH"),
        "Activate the environment that the extension is for, or name its interpreter with --python.",
    )


@cache
def read_interpreter(executable: Path) -> Interpreter | None:
    output = process.capture([executable, "-B", "-c", _QUESTION, *_PACKAGES, *PYTHON_MODULES.values()])
    answers = [line for line in output.text.splitlines() if line.startswith("[")]
    if not (output.ok and answers):
        return None
    behind_shims, folders, version, cuda, packages, include, suffix, library = json.loads(answers[-1])
    homes = {name: Path(folder) for name, folder in folders.items()}
    releases = {name: find_version(text) or () for name, text in packages.items()}
    torch, tensorflow = homes.get("torch"), homes.get("tensorflow")
    return Interpreter(
        Path(behind_shims),
        releases,
        suffix,
        Path(include),
        library and Path(library),
        homes.get("numpy"),
        Torch(find_version(version) or (), find_version(cuda or ""), torch) if torch else None,
        TensorFlow(releases.get("tensorflow", ()), tensorflow) if tensorflow else None,
    )


def _named(path: Path) -> list[Path]:
    """A file, an environment's folder, or a name on PATH. A link stays, for it selects the environment."""
    if program := python_at(path):
        return [program]
    return [folder / path for folder in places.search_path("PATH") if os.access(folder / path, os.X_OK)][:1]


def _candidates() -> Iterator[Path]:
    active = [root / "bin" for root in places.named_by_environment("VIRTUAL_ENV", "CONDA_PREFIX")]
    for folder in places.distinct_folders([*active, *places.search_path("PATH")]):
        found = [path for name in ("python3", "python") if os.access(path := folder / name, os.X_OK)]
        if folder.is_absolute() and not places.is_ours(folder):
            yield from found[:1]
