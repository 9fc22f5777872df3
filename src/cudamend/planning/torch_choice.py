"""Which PyTorch to install where the user has none."""

import platform
from collections.abc import Sequence
from typing import NamedTuple

from cudamend.errors import NoFitError
from cudamend.facts.cuda import driver_floor
from cudamend.facts.gpus import Arch
from cudamend.facts.torch import DEFAULT_BUILDS, TorchBuild
from cudamend.machine.survey import Machine
from cudamend.settings import Settings
from cudamend.versions import Version, dotted


class TorchChoice(NamedTuple):
    releases: str
    """All that fit, since an old Python may not have the newest."""
    newest: Version
    cuda: Version


def torch_for(machine: Machine, archs: Sequence[Arch], settings: Settings) -> TorchChoice:
    if machine.is_jetson or platform.machine() != "x86_64":
        raise NoFitError(
            "no Python here has PyTorch, and cudamend installs it only on x86-64",
            "Install NVIDIA's or PyTorch's build for this machine, and name its interpreter with --python.",
        )
    asked, driver = settings.torch or (), machine.usable_driver

    def fits(build: TorchBuild) -> bool:
        is_open = build is DEFAULT_BUILDS[0]
        is_asked = build.first[: len(asked)] <= asked[:2] and (is_open or asked[:2] <= build.newest)
        has_driver = not driver or driver >= driver_floor(build.cuda)
        has_cuda = not settings.cuda or settings.cuda[0] == build.cuda[0]
        return is_asked and has_driver and has_cuda and all(arch.number in build.archs for arch in archs)

    if not (fitting := list(filter(fits, DEFAULT_BUILDS))):
        gpus = ", ".join(f"sm_{arch}" for arch in archs) + (f" on driver {dotted(driver)}" if driver else "")
        named = " with that --torch or --cuda" if asked or settings.cuda else ""
        raise NoFitError(
            f"no Python here has PyTorch, and no usual build of it runs {gpus}{named}",
            "Install one that does, and name its interpreter with --python.",
        )
    best = fitting[0]
    if len(asked) > 1:
        return TorchChoice(f"=={dotted(asked)}.*", asked, best.cuda)
    limits = [f">={dotted(fitting[-1].first)}", *([f"=={asked[0]}.*"] if asked else [])]
    limits += [] if best is DEFAULT_BUILDS[0] else [f"<{best.newest[0]}.{best.newest[1] + 1}"]
    return TorchChoice(",".join(limits), best.newest, best.cuda)
