from types import SimpleNamespace

import pynvml
import pytest

from cudamend.facts.gpus import Arch
from cudamend.machine import libcuda
from cudamend.machine.gpus import Gpu, driver_trouble, find_gpus, find_graphics
from support import layouts
from support.porting import write_tree

H100 = {"name": "NVIDIA H100 80GB HBM3", "capability": (9, 0), "memory": SimpleNamespace(total=81559 << 20)}
DENIED = pynvml.NVML_ERROR_NO_PERMISSION


@pytest.fixture
def nvml(tmp_path, monkeypatch):
    """Stands in for the driver. A number in place of a value is the error that NVML gives for it."""
    layouts.bare_machine(tmp_path, monkeypatch)

    def answer(value):
        if isinstance(value, int):
            raise pynvml.NVMLError(value)
        return value.decode() if isinstance(value, bytes) else value

    def install(cards, start=None, driver="580.65.06", cuda=13000, libcuda_sees=None):
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(libcuda, "visible_archs", lambda: libcuda_sees)
        calls = {
            "nvmlSystemGetCudaDriverVersion": lambda: cuda,
            "nvmlDeviceGetUUID": lambda card: f"GPU-{cards.index(card)}abc-def",
            "nvmlInit": lambda: answer(start),
            "nvmlShutdown": lambda: None,
            "nvmlSystemGetDriverVersion": lambda: driver,
            "nvmlDeviceGetCount": lambda: len(cards),
            "nvmlDeviceGetHandleByIndex": lambda index: answer(cards[index]),
            "nvmlDeviceGetName": lambda card: answer(card["name"]),
            "nvmlDeviceGetCudaComputeCapability": lambda card: card["capability"],
            "nvmlDeviceGetMemoryInfo": lambda card: answer(card["memory"]),
        }
        for name, call in calls.items():
            monkeypatch.setattr(pynvml, name, call)

    return install


def test_what_a_scheduler_denies_is_left_out(nvml):
    nvml([DENIED, H100, {"name": "RTX 5090", "capability": (12, 0), "memory": DENIED}])
    assert find_gpus() == ((Gpu(H100["name"], Arch(90), 81559), Gpu("RTX 5090", Arch(120))), (580, 65, 6))


@pytest.mark.parametrize(
    ("variable", "libcuda_sees", "numbers"),
    [
        ("1", None, [90]),
        ("GPU-1ab", None, [90]),
        ("1, 0", None, [90, 61]),
        ("1,-1,0", None, [90]),
        ("0", {Arch(90)}, [90]),
        ("MIG-1234", {Arch(90)}, [90]),
        ("", set(), [61, 90]),
    ],
)
def test_a_hidden_gpu_does_not_count(nvml, monkeypatch, variable, libcuda_sees, numbers):
    nvml([{"name": "GTX 1080", "capability": (6, 1), "memory": DENIED}, H100], libcuda_sees=libcuda_sees)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    assert [gpu.arch.number for gpu in find_gpus()[0]] == numbers


@pytest.mark.parametrize(
    ("cuda", "libcuda_sees", "compat"),
    [(13000, {Arch(90)}, (13, 0)), (13000, set(), None), (12020, None, None)],
)
def test_cuda_compat_counts_where_it_starts(nvml, cuda, libcuda_sees, compat):
    nvml([H100], driver="535.54.03", cuda=cuda, libcuda_sees=libcuda_sees)
    assert (find_graphics().driver, find_graphics().compat_cuda) == ((535, 54, 3), compat)
    assert find_gpus()[1][0] == (580 if compat else 535)


def test_a_name_that_is_not_text(nvml):
    nvml([H100 | {"name": b"\xf8\x95"}])
    assert find_gpus()[0] == (Gpu("NVIDIA GPU", Arch(90), 81559),)


def test_no_driver_and_no_card_is_no_trouble(nvml, tmp_path):
    nvml([], pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)
    write_tree(tmp_path / "sys/bus/pci/devices/0", {"vendor": "0x10de\n", "class": "0x040300\n"})
    assert (find_gpus(), driver_trouble()) == (((), None), None)


def test_a_card_without_its_driver(nvml, tmp_path):
    nvml([], pynvml.NVML_ERROR_DRIVER_NOT_LOADED)
    write_tree(tmp_path / "sys/bus/pci/devices/0", {"vendor": "0x10de\n", "class": "0x030200\n"})
    assert "an NVIDIA card is present" in driver_trouble()


def test_a_driver_that_was_updated_without_a_restart(nvml):
    nvml([H100], pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)
    assert find_gpus() == ((), None) and "old kernel module" in driver_trouble()


def test_the_real_gpu(gpu):
    gpus, driver = find_gpus()
    assert gpus and all(one.arch.number >= 50 for one in gpus) and driver >= (450,)
    assert libcuda.visible_archs() == {one.arch for one in gpus}
