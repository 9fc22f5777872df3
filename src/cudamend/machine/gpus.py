"""The GPUs and the driver. Having neither is normal."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cudamend.facts.cuda import release_of
from cudamend.facts.gpus import Arch
from cudamend.machine import libcuda, places
from cudamend.versions import Version, find_version

# JetPack's driver has no NVML before release 6, so a Jetson is known by its chip.
_TEGRA_CHIPS = {
    "tegra124": 32,
    "tegra210": 53,
    "tegra186": 62,
    "tegra194": 72,
    "tegra234": 87,
    "tegra264": 110,
}
_NVIDIA_VENDOR, _DISPLAY_CLASS = "0x10de", "0x03"


@dataclass(frozen=True)
class Gpu:
    name: str
    arch: Arch
    memory_mib: int | None = None


@dataclass(frozen=True)
class Graphics:
    gpus: tuple[Gpu, ...] = ()
    driver: Version | None = None
    compat_cuda: Version | None = None
    """The CUDA that a `cuda-compat` package, as in NVIDIA's containers, runs on this older driver."""


def find_gpus() -> tuple[tuple[Gpu, ...], Version | None]:
    """The GPUs that programs get, and the driver that they see."""
    found = find_graphics()
    return found.gpus, driver_with(found.driver, found.compat_cuda)


def driver_with(driver: Version | None, compat_cuda: Version | None) -> Version | None:
    return release_of(compat_cuda).driver if compat_cuda else driver


def find_graphics() -> Graphics:
    if jetson := find_jetson():
        return Graphics((jetson,))
    import pynvml

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return Graphics()
    try:
        cards = list(filter(None, map(_read_card, range(pynvml.nvmlDeviceGetCount()))))
        driver = find_version(pynvml.nvmlSystemGetDriverVersion())
        return Graphics(_visible(cards), driver, _compat_cuda(driver))
    except pynvml.NVMLError:
        return Graphics()
    finally:
        pynvml.nvmlShutdown()


def _read_card(index: int) -> tuple[Gpu, str] | None:
    """A GPU and its UUID. None for one that a scheduler denies this job."""
    import pynvml

    handle = _answer(pynvml.nvmlDeviceGetHandleByIndex, index)
    if handle is None or not (capability := _answer(pynvml.nvmlDeviceGetCudaComputeCapability, handle)):
        return None
    name = _answer(pynvml.nvmlDeviceGetName, handle) or "NVIDIA GPU"
    memory = _answer(pynvml.nvmlDeviceGetMemoryInfo, handle)
    gpu = Gpu(name, Arch(capability[0] * 10 + capability[1]), memory.total >> 20 if memory else None)
    return gpu, _answer(pynvml.nvmlDeviceGetUUID, handle) or ""


def _answer(question: Callable[..., Any], *arguments: object) -> Any:
    import pynvml

    # Under WSL, driver 555 gives names that are not text.
    with suppress(pynvml.NVMLError, UnicodeDecodeError):
        return question(*arguments)
    return None


def _visible(cards: Sequence[tuple[Gpu, str]]) -> tuple[Gpu, ...]:
    """Those that CUDA_VISIBLE_DEVICES leaves. Where it hides all, they are still the ones to build for."""
    everything = tuple(gpu for gpu, _ in cards)
    listed = []
    for name in map(str.strip, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")):
        named = [
            gpu
            for index, (gpu, uuid) in enumerate(cards)
            if name == str(index) or (name.startswith("GPU-") and uuid.startswith(name))
        ]
        if len(named) != 1:
            break
        listed += named
    # CUDA numbers unlike GPUs from the fastest down, and NVML by their slots.
    if "CUDA_VISIBLE_DEVICES" in os.environ and len({gpu.arch for gpu in everything}) > 1:
        archs = libcuda.visible_archs()
        if archs and archs != {gpu.arch for gpu in listed}:
            listed = [gpu for gpu in everything if gpu.arch in archs]
    return tuple(listed) or everything


def _compat_cuda(driver: Version | None) -> Version | None:
    import pynvml

    if not (driver and (number := _answer(pynvml.nvmlSystemGetCudaDriverVersion))):
        return None
    cuda = (number // 1000, number % 1000 // 10)
    # The package loads on any GPU, and starts only on those that it supports.
    is_ahead = release_of(cuda).driver[0] > driver[0]
    return cuda if is_ahead and libcuda.visible_archs() != set() else None


def driver_trouble() -> str | None:
    """Why a machine with an NVIDIA card shows no GPU. None where it has no such card."""
    import pynvml

    try:
        pynvml.nvmlInit()
        pynvml.nvmlShutdown()
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH:
            return "the driver was updated, and its old kernel module is still loaded"
        if any(map(_is_nvidia_card, places.newest_first(places.ROOT, "sys/bus/pci/devices/*"))):
            return f"an NVIDIA card is present, and its driver does not answer ({error})"
    return None


def _is_nvidia_card(device: Path) -> bool:
    vendor, kind = (places.read_text(device / name).strip() for name in ("vendor", "class"))
    return vendor == _NVIDIA_VENDOR and kind.startswith(_DISPLAY_CLASS)


def find_jetson() -> Gpu | None:
    device_tree = places.ROOT / "proc/device-tree"
    compatible = places.read_text(device_tree / "compatible")
    model = places.read_text(device_tree / "model").strip("\0\n") or "NVIDIA Jetson"
    return next((Gpu(model, Arch(arch)) for chip, arch in _TEGRA_CHIPS.items() if chip in compatible), None)
