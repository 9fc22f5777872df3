"""Loads each Python module that was built, in a fresh process."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cudamend import process
from cudamend.frameworks.framework import Framework
from cudamend.machine.interpreter import executables, read_interpreter
from cudamend.planning.plan import Plan
from cudamend.verify.elf import read_elf
from cudamend.verify.files import kind_of

_TAGGED = re.compile(r".*\.(cpython-[\w-]+|abi3)\.so")
# By its path, so that a package's other imports do not decide whether the module itself loads.
_LOAD_MODULE = """
if sys.version_info[0] == 2:
    import imp; imp.load_dynamic(name, path)
else:
    import importlib.util
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
"""
_IMPORT_MODULE = """
import importlib, os
sys.exit(not os.path.samefile(importlib.import_module(name).__file__, path))
"""
_ERROR = re.compile(r"[\w.]*(Error|Exception|Exit)\b")
_NO_GPU = re.compile(r"NVIDIA driver|No CUDA GPUs|CUDA (?:driver|device|is not avail)|libcuda\.so", re.I)
_SECONDS = 600


@dataclass(frozen=True)
class Import:
    module: str
    output: str | None
    """What a failed import printed; None for one that worked."""

    @property
    def lacks_a_gpu(self) -> bool:
        return bool(_NO_GPU.search(self.reason))

    @property
    def reason(self) -> str:
        lines = (self.output or "").strip().splitlines() or [""]
        return next((line for line in reversed(lines) if _ERROR.match(line)), lines[-1])


@dataclass(frozen=True)
class _Loadable:
    name: str
    path: Path
    home: Path
    code: str


def python_of(plan: Plan) -> Path | None:
    python = plan.project.python or plan.job.toolchain.python
    named = (procedure.python for procedure in plan.procedures if procedure.python)
    return python.executable if python else next(named, None)


def with_driver(plan: Plan, environment: Mapping[str, str]) -> dict[str, str]:
    """Without a driver, its stub lets the rest be shown to load."""
    has_driver = Path("/proc/driver/nvidia").exists() or Path("/dev/dxg").exists()
    stubs = [] if has_driver else [str(plan.job.toolchain.root / "link-only")]
    search_path = os.pathsep.join(filter(None, [environment.get("LD_LIBRARY_PATH"), *stubs]))
    return {**environment, "LD_LIBRARY_PATH": search_path}


def import_all(
    root: Path, plan: Plan, products: Sequence[Path], environment: Mapping[str, str]
) -> list[Import]:
    frameworks = plan.project.frameworks
    # Of a module and its copy, the one beside its package's source is what users import.
    ordered = sorted(products, key=lambda path: not any(part.startswith("lib.") for part in path.parts))
    loadable = list({found.name: found for found in _loadable(ordered, frameworks)}.values())
    usual = (found.executable for found in map(read_interpreter, executables(None)) if found)
    if not loadable or not (python := python_of(plan) or next(usual, None)):
        return []
    preamble = "".join(f"import {kind.module}\n" for kind in frameworks)

    def run(found: _Loadable, code: str) -> process.Output:
        script = f"import sys\nname, path, sys.path[0] = sys.argv[1:]\n{preamble}{code}"
        arguments: list[str | Path] = [python, "-B", "-c", script, found.name, found.path, found.home]
        return process.capture(arguments, cwd=root, env=with_driver(plan, environment), timeout=_SECONDS)

    def load(found: _Loadable) -> Import:
        output = run(found, found.code)
        # One that imports its own package, which imports it, loads only in the order that users take.
        if output.ok or ("." in found.name and run(found, _IMPORT_MODULE).ok):
            return Import(found.name, None)
        return Import(found.name, output.text.strip() or f"it ended with status {output.status}")

    with ThreadPoolExecutor(plan.job.jobs) as pool:
        return sorted(pool.map(load, loadable), key=lambda result: result.module)


def _loadable(products: Sequence[Path], frameworks: Sequence[Framework]) -> Iterator[_Loadable]:
    for path in (path for path in products if path.suffix == ".so" and kind_of(path) == "linked"):
        elf, stem = read_elf(path), path.name.partition(".")[0]
        built = next((folder for folder in path.parents if folder.name.startswith("lib.")), None)
        home = built or next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        name = ".".join([*path.parent.relative_to(home).parts, stem])
        has_init = any(symbol.startswith(b"PyInit_") for symbol in elf.exports)
        is_for_python2 = f"init{stem}".encode() in elf.exports and any(
            symbol.startswith(b"Py") for symbol in elf.imports
        )
        loaders = [kind.loader for kind in frameworks if kind.library in elf.needed]
        if (
            (has_init and not stem.startswith("lib"))
            or f"PyInit_{stem}".encode() in elf.exports
            or is_for_python2
        ):
            yield _Loadable(name, path, home, _LOAD_MODULE)
        elif loaders or _TAGGED.fullmatch(path.name):
            yield _Loadable(name, path, home, next(iter(loaders), "import ctypes; ctypes.CDLL(path)"))
