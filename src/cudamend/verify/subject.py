"""What there is to verify at a path, whether or not cudamend built it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cudamend import state
from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch
from cudamend.target import Target
from cudamend.toolchain import record
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.verify.files import kind_of, mapped

_SKIPPED_FOLDERS = frozenset({".git", ".cudamend", "CMakeFiles", "node_modules", "site-packages"})
_INSTALLATION_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_GPU_LIBRARY_CALLS = (b"\0cudnn", b"\0cublas", b"\0cufft", b"\0cusparse", b"\0cusolver", b"\0nvrtc")


@dataclass(frozen=True)
class Subject:
    root: Path
    """The tree, or the folder of a single binary."""
    binaries: list[Path]
    archs: tuple[Arch, ...] = ()
    """What cudamend built it for; empty if cudamend did not."""
    cudnn: bool = False
    kernels: bool = False
    headers: tuple[Path, ...] = ()
    """The tree's compatibility headers."""

    @property
    def needs_device_code(self) -> bool:
        """A program without kernels may leave all its GPU work to NVIDIA's libraries."""
        return self.kernels or not any(map(_calls_gpu_library, self.binaries))


def read_subject(path: Path) -> Subject:
    if path.is_dir():
        return _read_tree(path.resolve())
    if not path.is_file():
        raise CudamendError(f"{path} does not exist", "Name a built tree, or one binary.")
    if not kind_of(path):
        raise CudamendError(
            f"{path} is not a Linux binary", "Name an executable, a library, an object, or a built tree."
        )
    return Subject(path.absolute().parent, [path.absolute()])


def _read_tree(root: Path) -> Subject:
    tree = SourceTree(root, Target())
    headers = tuple(root / path for path in tree.generated.values())
    kernels = any(path.endswith(".cu") for path in tree.paths_with(["__global__"], Kind.C))
    last, toolchain = state.load(root), record.load(root)
    if last.artifacts and toolchain:
        binaries = [root / name for name in last.artifacts]
        return Subject(root, binaries, toolchain.archs, last.cudnn, kernels, headers)
    cudnn = tree.mentions(["cudnnCreate"])
    return Subject(root, find_binaries(root), toolchain.archs if toolchain else (), cudnn, kernels, headers)


def find_binaries(root: Path) -> list[Path]:
    """Objects count only where nothing was made from them, since old ones lie about in every tree."""
    kinds = {path: kind_of(path) for path in _files(root)}
    products = [path for path, kind in kinds.items() if kind not in (None, "object")]
    return sorted(products or (path for path, kind in kinds.items() if kind))


def _files(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        if _INSTALLATION_MARKS.intersection([*folders, *names]) and Path(folder) != root:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS]
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink() and path.is_file() and os.access(path, os.R_OK):
                yield path


def _calls_gpu_library(path: Path) -> bool:
    if not (path.is_file() and kind_of(path)):
        return False
    with mapped(path) as data:
        return any(data.find(prefix) >= 0 for prefix in _GPU_LIBRARY_CALLS)
