"""Gathers what the tree, the user and the machine ask of a toolchain."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cudamend.builders import conventions
from cudamend.builders.builder import Builder, Needs
from cudamend.built.state import Lessons
from cudamend.errors import NoFitError
from cudamend.facts.gpus import DEFAULT_ARCH, Arch
from cudamend.machine.survey import Machine
from cudamend.settings import Settings
from cudamend.target import DEFAULT_TORCH, Target
from cudamend.toolchain.record import Record
from cudamend.toolchain.request import Request
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies
from cudamend.tree.index import SourceTree

_BYTES_PER_JOB = 2 * 2**30
_T = TypeVar("_T")


def combined_needs(tree: SourceTree, builders: Sequence[Builder]) -> tuple[Needs, frozenset[str]]:
    """What all the builds need, and those libraries among it that their build files name."""
    each = [(builder, builder.needs()) for builder in builders]
    all_needs = [needs for _, needs in each]
    declared = frozenset(name for needs in all_needs for name in needs.libraries)
    names = set(declared)
    for builder, needs in each:
        if needs.reads_includes:
            found = dependencies.included(
                tree, builder.folder, needs.defines, links_known=builder.system != "command"
            )
            blas = next(
                (name for name in declared if name in ("mkl", "atlas")),
                conventions.chosen_blas(builder.settings),
            )
            names |= conventions.with_blas(found - {"mkl"}, blas)
    cudnn = any(needs.cudnn for needs in all_needs)
    # Sorted, so that the highest minimum of each tool wins.
    tools = dict(sorted(item for needs in all_needs for item in needs.tools.items()))
    needs = Needs(
        libraries=frozenset(dependencies.with_python(names) - (set() if cudnn else {"cudnn"})),
        tools=tools,
        standard=max(needs.standard for needs in all_needs),
        cuda=next((needs.cuda for needs in all_needs if needs.cuda), None),
        torch=next((needs.torch for needs in all_needs if needs.torch), None),
        span=all_needs[0].span,
        downloads=[one for needs in all_needs for one in needs.downloads],
        library_versions={name: one for needs in all_needs for name, one in needs.library_versions.items()},
        gpu=any(needs.gpu for needs in all_needs),
        cudnn=cudnn,
    )
    return needs, declared


def with_switches(settings: Settings, lessons: Lessons) -> Settings:
    return replace(settings, set={**lessons.switches, **settings.set})


def choose_archs(settings: Settings, machine: Machine, record: Record | None) -> tuple[tuple[Arch, ...], str]:
    """The architectures, and why."""
    if settings.arch:
        return settings.arch, "as asked"
    if machine.gpus:
        names = ", ".join(dict.fromkeys(gpu.name for gpu in machine.gpus))
        return tuple(sorted({gpu.arch for gpu in machine.gpus})), f"for the {names}"
    if record:
        return record.archs, "as last time"
    return (
        DEFAULT_ARCH,
    ), "the default, with PTX for later GPUs, since there is no GPU here; --arch changes it"


def request_for(
    tree: SourceTree, needs: Needs, settings: Settings, archs: tuple[Arch, ...], lessons: Lessons
) -> Request:
    names = dependencies.with_python(needs.libraries | set(lessons.libraries))
    cuda, reason = needs.cuda if needs.cuda and not settings.cuda else (settings.cuda, "--cuda")
    span = needs.span
    if lessons.newest_cuda and not (cuda or settings.cuda_home):
        span = span._replace(newest_cuda=min(span.newest_cuda, lessons.newest_cuda))
    if lessons.newest_cudnn and not (settings.cudnn or settings.cuda or settings.cuda_home):
        span = span._replace(newest_cudnn=min(span.newest_cudnn, lessons.newest_cudnn))
    return Request(
        archs=archs,
        libraries=tuple(sorted(names)),
        tools=tuple(needs.tools.items()),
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
    )


def preferring_last_time(request: Request, record: Record | None, choose: Callable[[Request], _T]) -> _T:
    """Keeps to the releases of the tree's last build, unless the user named others or they no longer fit."""
    named = request.cuda or request.cudnn or request.cuda_home
    if record and not named and request.archs == record.archs:
        cudnn = record.cudnn and record.cudnn[:2]
        with suppress(NoFitError):
            return choose(replace(request, cuda=record.cuda, cudnn=cudnn, cuda_reason="the last build"))
    return choose(request)


def target_for(toolchain: Toolchain, needs: Needs, settings: Settings) -> Target:
    target = Target(
        cuda=toolchain.cuda,
        torch=needs.torch or settings.torch or DEFAULT_TORCH,
        archs=toolchain.archs,
        libraries={**toolchain.library_versions, **needs.library_versions, "gcc": toolchain.gcc},
        tf32=settings.tf32,
        tune=settings.tune,
    )
    return replace(target, cudnn=toolchain.cudnn) if toolchain.cudnn else target


def default_jobs() -> int:
    """As many as there are cores, with about 2 GiB of memory for each."""
    import psutil

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No container, or one with no limit.
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(cores, memory // _BYTES_PER_JOB))
