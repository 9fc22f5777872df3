"""The jobs of `check` and `fix`. They read the tree and run nothing."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cudamend.errors import CudamendError
from cudamend.facts.cuda import DEFAULT_CUDA, RELEASES, complete_cuda, release_of
from cudamend.facts.cudnn import complete_cudnn, default_cudnn
from cudamend.facts.gpus import DEFAULT_ARCH, Arch
from cudamend.rules import engine
from cudamend.settings import Settings
from cudamend.storage import STATE_FOLDER
from cudamend.target import DEFAULT_TORCH, Target
from cudamend.tree.index import SourceTree
from cudamend.versions import Version, dotted

if TYPE_CHECKING:
    from cudamend.toolchain.record import Record


def porting_target(root: Path, settings: Settings) -> Target:
    """What the user named; for the rest, the toolchain of the tree's last build, or today's defaults."""
    named = _version_of(settings.cuda_home) if settings.cuda_home and not settings.cuda else settings.cuda
    last = None if named or not (root / STATE_FOLDER).exists() else _last_build(root)
    cuda = complete_cuda(named) if named else last.cuda if last else DEFAULT_CUDA
    cuda = _fitting(cuda, settings.arch, is_chosen=bool(named))
    cudnn = complete_cudnn(settings.cudnn) if settings.cudnn else (last and last.cudnn) or default_cudnn(cuda)
    archs = last.archs if last else (min(DEFAULT_ARCH, Arch(max(release_of(cuda).archs))),)
    return Target(
        cuda=cuda,
        cudnn=cudnn,
        torch=settings.torch or DEFAULT_TORCH,
        archs=settings.arch or archs,
        libraries=last.libraries if last else {},
        platform=settings.platform or ("windows" if sys.platform == "win32" else "linux"),
        tf32=settings.tf32,
        tune=settings.tune,
        written_for=settings.written_for,
    )


def _fitting(cuda: Version, archs: tuple[Arch, ...], *, is_chosen: bool) -> Version:
    """`cuda`, or where the user left it open, the newest release that compiles for `archs`."""
    numbers = {arch.number for arch in archs}
    if numbers <= release_of(cuda).archs:
        return cuda
    fitting = [release.version for release in RELEASES if numbers <= release.archs]
    if fitting and not is_chosen:
        return fitting[-1]
    raise CudamendError(
        f"CUDA {dotted(cuda)} does not compile for sm_{min(numbers - release_of(cuda).archs)}",
        f"Use --cuda {dotted(fitting[-1])}." if fitting else "No release has all of these; name fewer GPUs.",
    )


def _last_build(root: Path) -> "Record | None":
    from cudamend.toolchain import record

    return record.load(root)


def _version_of(cuda_home: Path) -> Version:
    from cudamend.toolchain.choice import named_toolkit

    return named_toolkit(cuda_home).version


def check(root: Path, settings: Settings) -> list[engine.Finding]:
    tree = SourceTree(root, porting_target(root, settings))
    return engine.check(tree, engine.Selection(settings.select, settings.ignore))


def plan_fix(root: Path, settings: Settings, *, safe_only: bool = False) -> engine.Port:
    tree = SourceTree(root, porting_target(root, settings))
    return engine.port(tree, engine.Selection(settings.select, settings.ignore), safe_only=safe_only)
