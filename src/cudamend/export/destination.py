"""The machine that a plan is for: this one, a described one, or one that is assumed from the flags."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend.doctor.machine_file import read_machine
from cudamend.errors import CudamendError
from cudamend.facts.cuda import DEFAULT_CUDA, RELEASES, complete_cuda
from cudamend.facts.cudnn import complete_cudnn, series_of
from cudamend.facts.gpus import JETSON_ARCHS, Arch
from cudamend.facts.jetpack import jetpack_with, last_jetpack_for
from cudamend.facts.msvc import msvc_range
from cudamend.machine.add_ons import AddOn
from cudamend.machine.gpus import find_jetson
from cudamend.machine.programs import Compiler
from cudamend.machine.survey import Machine, survey
from cudamend.machine.toolkits import Toolkit
from cudamend.settings import PLATFORMS, Settings
from cudamend.systems.batch import studio_named
from cudamend.toolchain.choice import named_toolkit
from cudamend.versions import Version, dotted, find_version, matches

THIS_PLATFORM = "windows" if sys.platform == "win32" else "linux"
_WINDOWS_HOME = "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v"


@dataclass(frozen=True)
class Destination:
    machine: Machine
    is_assumed: bool = False
    """Its toolkit's place is the usual one, and nobody has seen it there."""
    notes: tuple[str, ...] = ()


def is_elsewhere(settings: Settings, *, exporting: bool) -> bool:
    """A plain build for a Jetson's GPU stays here, as a check that the code compiles."""
    if settings.machine or settings.platform not in (None, THIS_PLATFORM):
        return True
    is_planning = exporting or bool(settings.platform)
    return is_planning and _is_for_jetson(settings.arch) and not (settings.cuda_home or find_jetson())


def find_destination(settings: Settings) -> Destination:
    if not is_elsewhere(settings, exporting=True):
        machine = survey([named_toolkit(settings.cuda_home)] if settings.cuda_home else [])
        return Destination(replace(machine, toolkits=machine.toolkits[: 1 if settings.cuda_home else None]))
    platform = settings.platform or "linux"
    machine = read_machine(settings.machine) if settings.machine else Machine(platform=platform)
    if machine.platform not in PLATFORMS or settings.platform not in (None, machine.platform):
        raise CudamendError(
            f"{settings.machine} describes a {machine.platform} machine, and the plan is for {platform}",
            "Scripts for linux end in .sh, and those for windows in .cmd.",
        )
    machine = replace(machine, is_elsewhere=True)
    if settings.cuda_home:
        machine = replace(machine, toolkits=(_named_toolkit(settings.cuda_home, machine, settings),))
    archs = settings.arch or tuple(gpu.arch for gpu in machine.gpus)
    if machine.platform == "linux" and (machine.is_jetson or _is_for_jetson(archs)):
        return _jetson(machine, archs, settings)
    if machine.platform == "windows" and not (settings.machine or settings.cuda_home):
        cuda = _assumed_cuda(settings)
        toolkit = _classic(Path(_WINDOWS_HOME + dotted(cuda)), cuda)
        note = f"CUDA {dotted(cuda)} is assumed to be in its usual place; --machine FILE says what is there"
        return Destination(replace(machine, toolkits=(toolkit,)), True, (note,))
    return Destination(machine)


def _is_for_jetson(archs: tuple[Arch, ...]) -> bool:
    return bool(archs) and all(arch.number in JETSON_ARCHS for arch in archs)


def _jetson(machine: Machine, archs: tuple[Arch, ...], settings: Settings) -> Destination:
    """What the description leaves out is taken to be JetPack's. Nothing of it is ever installed."""
    known = (
        machine.toolkits[0].version if machine.toolkits else settings.cuda and complete_cuda(settings.cuda)
    )
    last = last_jetpack_for(min(archs).number if archs else 0)
    if not machine.toolkits and known and known[0] > last.cuda[0]:
        raise CudamendError(
            f"--cuda asks for {dotted(known)}, and this Jetson's last JetPack has CUDA {dotted(last.cuda)}",
            "Leave --cuda out: a Jetson's toolkit comes with JetPack, and is never replaced.",
        )
    jetpack = jetpack_with(known) if known else last
    is_jetpacks = matches(jetpack.cudnn, settings.cudnn)
    cudnn = complete_cudnn(settings.cudnn) if settings.cudnn and not is_jetpacks else jetpack.cudnn
    header, library = Path("/usr/include/cudnn.h"), Path("/usr/lib/aarch64-linux-gnu/libcudnn.so")
    whole = replace(
        machine,
        is_jetson=True,
        toolkits=machine.toolkits or (_classic(Path("/usr/local/cuda"), known or jetpack.cuda),),
        add_ons=machine.add_ons or (AddOn("cudnn", header, library, cudnn, None, None),),
        compilers=machine.compilers or (Compiler(Path("gcc"), Path("g++"), jetpack.gcc),),
    )
    lists = {"toolkit": machine.toolkits, "cuDNN": machine.add_ons, "compiler": machine.compilers}
    assumed = ", ".join(part for part, listed in lists.items() if not listed)
    note = f"assumed to be JetPack {jetpack.version[0]}'s: the {assumed}; --machine FILE says what is there"
    return Destination(whole, not machine.toolkits, (note,) if assumed else ())


def _named_toolkit(home: Path, machine: Machine, settings: Settings) -> Toolkit:
    """`--cuda-home` names a folder of the other machine, which cannot be read from here."""
    name = str(home).replace("\\", "/").rstrip("/")
    listed = next((one for one in machine.toolkits if str(one.root).replace("\\", "/") == name), None)
    stated = settings.cuda or find_version(name.rpartition("/")[2])
    if listed:
        return listed
    if not stated:
        raise CudamendError(f"the release of CUDA in {home} is unknown", "Name it with --cuda.")
    return _classic(home, complete_cuda(stated))


def _assumed_cuda(settings: Settings) -> Version:
    """The newest release up to the default that suits the GPUs, cuDNN and Visual Studio that were named."""
    if settings.cuda:
        return complete_cuda(settings.cuda)
    studio = studio_named(settings.set)
    fitting = [
        row.version
        for row in RELEASES
        if row.version <= DEFAULT_CUDA
        and {arch.number for arch in settings.arch} <= row.archs
        and (not settings.cudnn or row.version[0] in series_of(complete_cudnn(settings.cudnn)).cuda_majors)
        and (not studio or msvc_range(row.version)[0] <= studio.first_msvc)
    ]
    return max(fitting, default=DEFAULT_CUDA)


def _classic(root: Path, cuda: Version) -> Toolkit:
    return Toolkit(root, cuda, root / "bin/nvcc", (), (), ())
