"""The libraries that trees need, and how to recognise, find and install each."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

BLAS_LIBRARIES = ("openblas", "mkl", "atlas")
BUILD_TOOLS = ("bison", "cmake", "flex", "gperf", "m4", "make", "nasm", "ninja", "pkg-config", "swig", "yasm")
"""Programs that a build may turn out to run, and that conda-forge has under the same name."""
RUN_TOOLS = {
    "convert": "imagemagick",
    "dot": "graphviz",
    "ffmpeg": "ffmpeg",
    "ffprobe": "ffmpeg",
    "unzip": "unzip",
    "wget": "wget",
}
"""Programs that a tree's scripts start, each with its package on conda-forge."""

# What the Python side of a binding imports, and its name on conda-forge and PyPI.
PYTHON_MODULES = {
    "google": "protobuf",
    "h5py": "h5py",
    "PIL": "pillow",
    "scipy": "scipy",
    "six": "six",
    "skimage": "scikit-image",
    "yaml": "pyyaml",
}
_DEBIAN_NAMES = {"pillow": "pil", "scikit-image": "skimage", "pyyaml": "yaml"}


@dataclass(frozen=True)
class Library:
    name: str
    header: str = ""
    """With `library` and `program`: what proves that it is installed."""
    library: str = ""
    program: str = ""
    includes: str = ""
    """Patterns for the names a tree uses: in `#include`, after `-l`, and in CMake or pkg-config."""
    links: str = ""
    packages: str = ""
    variables: str = ""
    """A pattern for the stem of build variables that hold its location, as in `MAGMADIR`."""
    folders: Sequence[str] = ()
    """Subfolders of `include` and `lib` that distributions put it in."""
    toolkit: bool = False
    """A component of the CUDA toolkit."""
    add_on: bool = False
    """Built for one CUDA release but installed apart from it."""
    python: bool = False
    """Needed only by Python bindings."""
    headers_suffice: bool = False
    """Trees use it without linking it, so only their `#include` lines show the need."""
    header_only: bool = False
    """Nothing of it is linked, so conda-forge's copy suits the system's compiler too."""
    standard: int = 0
    """The oldest C++ standard that its current headers accept."""
    cmake: Mapping[str, str] = field(default_factory=dict)
    """Cache entries that make CMake's own finder take the library that was chosen."""
    conda: Sequence[str] = ()
    conda_gcc: int = 0
    """conda-forge's build needs the C++ runtime of this gcc."""
    conda_cuda_majors: Sequence[int] = ()
    apt: Sequence[str] = ()
    version: Mapping[str, Any] = field(default_factory=dict)
    """Where its version is written, and the range (`from`, `below`) that old code can use."""

    @property
    def is_nvidia(self) -> bool:
        return self.toolkit or self.add_on


@cache
def libraries() -> dict[str, Library]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Library(name, **fields) for name, fields in table.items()}


def library_named(name: str) -> Library:
    """Of one that was looked up, nothing more is known."""
    return libraries().get(name) or Library(name)


@cache
def library_for(kind: str, name: str) -> Library | None:
    """The library that provides a `header`, a `library`, a `package` or a `program`."""
    for one in libraries().values():
        pattern = {
            "header": one.includes or re.escape(one.header),
            "library": one.links or re.escape(one.library),
            "package": f"(?i:{one.packages})",
            "program": re.escape(one.program),
        }[kind]
        if name and re.fullmatch(pattern, name):
            return one
    return None


def apt_name(python_package: str) -> str:
    return f"python3-{_DEBIAN_NAMES.get(python_package, python_package)}"
