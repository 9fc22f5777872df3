"""The machine as one value."""

import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from cudamend.machine.add_ons import AddOn, find_add_ons
from cudamend.machine.gpus import Gpu, driver_with, find_graphics, find_jetson
from cudamend.machine.programs import Compiler, find_compilers
from cudamend.machine.toolkits import Toolkit, find_toolkits
from cudamend.machine.windows import Mkl, find_mkl, find_msvc
from cudamend.versions import Version, find_version


@dataclass(frozen=True)
class Machine:
    gpus: tuple[Gpu, ...] = ()
    driver: Version | None = None
    toolkits: tuple[Toolkit, ...] = ()
    add_ons: tuple[AddOn, ...] = ()
    compilers: tuple[Compiler, ...] = ()
    glibc: Version | None = None
    is_jetson: bool = False
    platform: str = "linux"
    msvc: tuple[Version, ...] = ()
    mkl: tuple[Mkl, ...] = ()
    is_elsewhere: bool = False
    """Not the machine that cudamend runs on, so that no file here says anything about it."""
    compat_cuda: Version | None = None

    @property
    def usable_driver(self) -> Version | None:
        """The driver that programs see, which a `cuda-compat` package makes newer than the kernel's."""
        return driver_with(self.driver, self.compat_cuda)


def survey(named: Sequence[Toolkit] = ()) -> Machine:
    """`named` are toolkits that the user pointed out, which no search may find."""
    graphics = find_graphics()
    toolkits = tuple(dict.fromkeys([*named, *find_toolkits()]))
    roots = [toolkit.root for toolkit in toolkits]
    add_ons = (*find_add_ons("cudnn", roots), *find_add_ons("nccl", roots))
    glibc = find_version(platform.libc_ver()[1])
    system = "windows" if sys.platform == "win32" else sys.platform
    is_jetson = find_jetson() is not None
    return Machine(
        graphics.gpus, graphics.driver, toolkits, add_ons, find_compilers(), glibc, is_jetson, system,
        find_msvc(), find_mkl(), compat_cuda=graphics.compat_cuda,
    )  # fmt: skip
