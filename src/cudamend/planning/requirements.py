"""Gathers what the tree, the user and the machine ask of a toolchain."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cudamend.facts.cuda import DEFAULT_CUDA, complete_cuda, release_of
from cudamend.facts.gpus import DEFAULT_ARCH, Arch
from cudamend.facts.libraries import BLAS_LIBRARIES, libraries
from cudamend.machine import programs
from cudamend.machine.survey import Machine
from cudamend.settings import Settings
from cudamend.state import Lessons
from cudamend.systems import conventions
from cudamend.systems.system import Needs
from cudamend.target import DEFAULT_TORCH, Target
from cudamend.toolchain.record import Record
from cudamend.toolchain.request import ANY_RELEASE, Request
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies
from cudamend.tree.index import SourceTree
from cudamend.versions import Version

_OLDEST_CUDNN_ARCH = 30
_BYTES_PER_JOB = 2 * 2**30


def choose_archs(settings: Settings, machine: Machine, record: Record | None) -> tuple[tuple[Arch, ...], str]:
    """The architectures, and why."""
    if settings.arch:
        return settings.arch, "as asked"
    if machine.gpus:
        names = ", ".join(dict.fromkeys(gpu.name for gpu in machine.gpus))
        return tuple(sorted({gpu.arch for gpu in machine.gpus})), f"for the {names}"
    if record:
        return record.archs, "as last time"
    why = "the default, with PTX for later GPUs, since the machine has no GPU; --arch changes it"
    return (_default_arch(machine, settings),), why


def _default_arch(machine: Machine, settings: Settings) -> Arch:
    """Toolkits before 10 lack the default. Their oldest architecture has the most portable PTX."""
    is_bound = machine.platform == "windows" or (settings.cuda_home and machine.is_elsewhere)
    usable = (toolkit.version for toolkit in machine.toolkits if is_bound and "nvcc" not in toolkit.missing)
    archs = release_of(complete_cuda(settings.cuda) if settings.cuda else next(usable, DEFAULT_CUDA)).archs
    if DEFAULT_ARCH.number in archs:
        return DEFAULT_ARCH
    return Arch(min(number for number in archs if number >= _OLDEST_CUDNN_ARCH))


def request_for(
    tree: SourceTree, needs: Needs, settings: Settings, archs: tuple[Arch, ...], lessons: Lessons
) -> Request:
    # What an earlier build showed yields to the user's choices of today.
    blas = next((name for name in BLAS_LIBRARIES if name in needs.libraries), settings.blas)
    learnt = conventions.with_blas(lessons.libraries, blas) if blas else set(lessons.libraries)
    names = dependencies.with_python(needs.libraries | (learnt - (set() if needs.cudnn else {"cudnn"})))
    cuda, reason = needs.cuda if needs.cuda and not settings.cuda else (settings.cuda, "--cuda")
    span = needs.span or ANY_RELEASE
    if lessons.newest_cuda and not (cuda or settings.cuda_home):
        span = span._replace(newest_cuda=min(span.newest_cuda, lessons.newest_cuda))
    if lessons.newest_cudnn and not (settings.cudnn or settings.cuda or settings.cuda_home):
        span = span._replace(newest_cudnn=min(span.newest_cudnn, lessons.newest_cudnn))
    return Request(
        archs=archs,
        libraries=tuple(sorted(names)),
        tools=tuple(sorted({**dict.fromkeys(lessons.tools, ()), **needs.tools}.items())),
        python_packages=tuple(sorted(dependencies.python_packages(tree))) if "python" in names else (),
        cuda=cuda,
        cudnn=settings.cudnn,
        cuda_reason=reason,
        span=span,
        cuda_home=settings.cuda_home and settings.cuda_home.absolute(),
        python=settings.python,
        max_gcc=lessons.max_gcc,
        own_compiler=lessons.own_compiler,
        python2="python" in names and not settings.python and dependencies.needs_python2(tree),
        toolkit=needs.toolkit or any(libraries()[name].is_nvidia for name in names),
        found=tuple(sorted(set(filter(None, lessons.found.values())))),
    )


def target_for(toolchain: Toolchain, needs: Needs, settings: Settings) -> Target:
    target = Target(
        cuda=toolchain.cuda,
        torch=needs.torch or settings.torch or DEFAULT_TORCH,
        archs=toolchain.archs,
        libraries={**toolchain.library_versions, **needs.library_versions, "gcc": toolchain.gcc},
        tf32=settings.tf32,
        tune=settings.tune,
        written_for=settings.written_for,
    )
    return replace(target, cudnn=toolchain.cudnn) if toolchain.cudnn else target


def cmake_in_use(toolchain: Toolchain, needs: Needs) -> dict[str, Version]:
    """The system's, where that is the one to run. CMake 3 keeps the old policies of an unedited project."""
    found = programs.find_program("cmake") if "cmake" in needs.tools else None
    is_own = found and toolchain.root.is_dir() and not toolchain.tool("cmake").exists()
    return {"cmake": found.version} if found and is_own else {}


def default_jobs() -> int:
    """As many as there are cores, with about 2 GiB of memory for each."""
    import psutil

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No container, or one with no limit.
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(cores, memory // _BYTES_PER_JOB))
