"""`load` and `load_inline` of `torch.utils.cpp_extension`, without their wait.

A module that is compiled already, from the same source and for the same PyTorch, is imported at once, with no
compiler, ninja or lock. Any other is compiled by PyTorch, and kept in `.cudamend_jit` beside this file.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import json
import os
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any, Iterator, Sequence

import torch

_HOME = Path(__file__).resolve().with_name(".cudamend_jit")
_AHEAD = "CUDAMEND_JIT_ARCHS"
"""Set by `cudamend build`, to a TORCH_CUDA_ARCH_LIST."""
_FLAG_LISTS = ("extra_cflags", "extra_cuda_cflags", "extra_ldflags")
_OLD_ORDER = (
    *_FLAG_LISTS,
    "extra_include_paths",
    "build_directory",
    "verbose",
    "with_cuda",
    "is_python_module",
)
_WITHOUT_EFFECT = ("build_directory", "verbose", "keep_intermediates", "use_pch", "extra_include_paths")
# These differ between the shell that builds and the one that runs.
_OF_THE_MACHINE = re.compile(r"/|-[IL]|(?:sm|compute)_|(?!-D).*(?:arch|code|ccbin|rpath|isystem)")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.M)

outcomes: dict[str, Any] = {}
"""By name, the library that was loaded, or the error. Callers often hide the error."""
_loaded: dict[tuple[Path, str], Any] = {}


def load(name: str, sources: Any, *arguments: Any, **options: Any) -> Any:
    options.update(zip(_OLD_ORDER, arguments))
    files = [Path(source) for source in ([sources] if isinstance(sources, (str, Path)) else sources)]
    options["sources"] = [str(file) for file in files]
    return _provide("load", name, options, files)


def load_inline(name: str, *arguments: Any, **options: Any) -> Any:
    options.update(zip(("cpp_sources", "cuda_sources", "functions", *_OLD_ORDER), arguments))
    return _provide("load_inline", name, options, [])


def _provide(loader: str, name: str, options: dict[str, Any], files: list[Path]) -> Any:
    try:
        folder = _HOME / f"{name}-{_variant(options, files)}"
        digest = _digest(options, files)
        if (folder, digest) not in _loaded:
            # A process cannot load one file twice, so source that was edited meanwhile gets another name.
            edits = sum(earlier == folder for earlier, _ in _loaded)
            library = None if edits else _ready(folder, digest)
            if library:
                _loaded[folder, digest] = library, _import(library, options)
            else:
                built_as = f"{name}_edit{edits}" if edits else name
                _loaded[folder, digest] = _compile(loader, built_as, options, folder, digest)
    except Exception as error:
        outcomes[name] = error
        sys.stderr.write(
            f"The extension {name} could not be compiled; `cudamend build` does that and says why.\n"
        )
        raise
    outcomes[name], result = _loaded[folder, digest]
    if isinstance(result, type(sys)):
        sys.modules[name] = result
    return result


def _variant(options: dict[str, Any], files: list[Path]) -> str:
    """Tells apart the modules that one name can stand for. Editing a source file does not change it."""
    settings = {key: value for key, value in options.items() if key not in _WITHOUT_EFFECT}
    settings["sources"] = sorted(file.name for file in files)
    for key in _FLAG_LISTS:
        settings[key] = [flag for flag in options.get(key) or () if not _OF_THE_MACHINE.match(flag.strip())]
    host = [torch.__version__, torch.version.cuda, sysconfig.get_config_var("EXT_SUFFIX")]
    return hashlib.sha256(json.dumps([host, settings], sort_keys=True, default=str).encode()).hexdigest()[:12]


def _digest(options: dict[str, Any], files: list[Path]) -> str:
    """Of the sources and the project's headers that they include, wherever these are kept."""
    flags = [flag for key in _FLAG_LISTS for flag in options.get(key) or ()]
    named = [*(options.get("extra_include_paths") or ()), *(flag[2:] for flag in flags if flag[:2] == "-I")]
    libraries = ("cuda_runtime.h", "ATen", "Python.h")
    folders = [path for path in map(Path, named) if not any((path / mark).exists() for mark in libraries)]
    inline = [options.get(key) or () for key in ("cpp_sources", "cuda_sources")]
    pending = [(folders, "\n".join([text] if isinstance(text, str) else text).encode()) for text in inline]
    pending += [([file.parent, *folders], file.read_bytes()) for file in files]
    seen = set()
    for search_path, text in pending:
        for header in _INCLUDE.findall(text):
            candidates = (folder / os.fsdecode(header) for folder in search_path)
            found = next((file.resolve() for file in candidates if file.is_file()), None)
            if found and found not in seen:
                seen.add(found)
                pending.append(([found.parent, *folders], found.read_bytes()))
    return hashlib.sha256(b"\0".join(sorted(text for _, text in pending))).hexdigest()


def _ready(folder: Path, digest: str) -> Path | None:
    try:
        record = json.loads((folder / "built.json").read_text())
        library: Path = folder / Path(record["library"]).name
        is_current = record["digest"] == digest and library.exists() and _serves_these_gpus(record)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return library if is_current and not os.environ.get(_AHEAD) else None


def _serves_these_gpus(record: dict[str, Any]) -> bool:
    # Asking for a GPU would start CUDA, and a program may still set CUDA_VISIBLE_DEVICES, or fork.
    if not record["archs"] or (record["ahead"] and not torch.cuda.is_initialized()):
        return True
    entries = re.findall(r"(\d+)\.(\d)[a-z]?(\+PTX)?", record["archs"])
    archs = [((int(major), int(minor)), ptx) for major, minor, ptx in entries]
    return not archs or all(
        any(arch <= gpu and (ptx or arch[0] == gpu[0]) for arch, ptx in archs) for gpu in _gpus()
    )


def _gpus() -> list[tuple[int, int]]:
    return sorted({torch.cuda.get_device_capability(index) for index in range(torch.cuda.device_count())})


def _import(library: Path, options: dict[str, Any]) -> Any:
    if options.get("is_standalone"):
        return str(library)
    if not options.get("is_python_module", True):
        torch.ops.load_library(str(library))
        return str(library)
    spec: Any = importlib.util.spec_from_file_location(library.stem, library)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _compile(loader: str, name: str, options: dict[str, Any], folder: Path, digest: str) -> tuple[Any, Any]:
    from torch.utils import cpp_extension

    ahead = os.environ.get(_AHEAD)
    if ahead:
        os.environ["TORCH_CUDA_ARCH_LIST"] = ahead
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (_HOME / ".gitignore").write_text("*\n")
    except OSError:
        return None, getattr(cpp_extension, loader)(name, **options)
    with _lock(folder):
        result = getattr(cpp_extension, loader)(name, **{**options, "build_directory": str(folder)})
        library = Path(getattr(result, "__file__", result) or folder / f"{name}.so")
        archs = os.environ.get("TORCH_CUDA_ARCH_LIST") or _dotted(_gpus())
        has_kernels = any(folder.glob("*.cuda.o"))
        record = {
            "library": library.name,
            "digest": digest,
            "archs": archs * has_kernels,
            "ahead": bool(ahead),
        }
        (folder / "built.json").write_text(json.dumps(record))
    return library, result


def _dotted(gpus: Sequence[tuple[int, int]]) -> str:
    return ";".join(f"{major}.{minor}" for major, minor in gpus) + "+PTX"


@contextlib.contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """PyTorch's lock can be a mere file, which a killed process leaves for all others to wait on for ever."""
    with (folder / "process.lock").open("a") as file:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
            (folder / "lock").unlink()
        # Until the compile has succeeded, the library is not the one that the record describes.
        with contextlib.suppress(FileNotFoundError):
            (folder / "built.json").unlink()
        yield
