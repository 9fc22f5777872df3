import pytest

from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch, gencode_flags, parse_arch, parse_archs

NAMES = {
    "3.5": ["Tesla K40c", "GTX 780 Ti"],
    "3.7": ["Tesla K80"],
    "5.0": ["GTX 750 Ti", "GeForce GTX 960M", "GeForce 940MX"],
    "5.2": ["GTX 980 Ti", "GeForce GTX TITAN X", "Tesla M40"],
    "5.3": ["Jetson Nano", "NVIDIA Jetson Nano Developer Kit", "Jetson Nano 2GB", "TX1"],
    "6.0": ["Tesla P100-PCIE-16GB"],
    "6.1": ["GTX 1070", "GeForce GTX 1080 Ti", "GTX 1060 6GB", "TITAN Xp", "TITAN X (Pascal)", "Tesla P40"],
    "6.2": ["TX2", "Jetson TX2 NX"],
    "7.0": ["Tesla V100-SXM2-32GB", "TITAN V"],
    "7.2": ["Xavier NX", "Jetson AGX Xavier"],
    "7.5": ["Tesla T4", "RTX 2080 Ti", "GTX 1660 SUPER", "Quadro RTX 6000", "RTX 2070 with Max-Q Design"],
    "8.0": ["NVIDIA A100-SXM4-80GB", "NVIDIA A100 80GB PCIe", "A30"],
    "8.6": ["RTX 3090", "GeForce RTX 3060 Laptop GPU", "RTX A6000", "A10G", "A40"],
    "8.7": ["Orin", "Jetson Orin Nano", "Jetson Orin NX 16GB", "Jetson AGX Orin", "Orin Nano Super"],
    "8.9": ["RTX 4090", "RTX 4070 Ti SUPER", "L4", "L40S", "RTX 6000 Ada Generation"],
    "9.0": ["NVIDIA H100 80GB HBM3", "H200", "GH200", "H20"],
    "10.0": ["B200", "GB200"],
    "10.3": ["B300"],
    "11.0": ["Jetson AGX Thor"],
    "12.0": ["RTX 5090", "RTX 5060 Ti", "RTX PRO 6000 Blackwell Server Edition"],
    "12.1": ["DGX Spark"],
}


@pytest.mark.parametrize(
    ("capability", "name"), [(key, name) for key, names in NAMES.items() for name in names]
)
def test_names_in_any_case_and_spacing(capability: str, name: str) -> None:
    spellings = [
        name,
        name.upper(),
        name.lower().replace(" ", ""),
        name.replace(" ", "_"),
        f" {name.replace(' ', '  ')} ",
    ]

    assert {parse_arch(spelling).dotted for spelling in spellings} == {capability}


def test_lists_of_numbers_and_names() -> None:
    assert parse_archs("8.6 sm_90a 7.5+PTX") == (Arch(75), Arch(86), Arch(90, "a"))
    assert parse_archs("GTX 1070, jetson nano;61") == (Arch(53), Arch(61))


@pytest.mark.parametrize("name", ["", "99", "RTX 9999", "Radeon RX 580", "Jetson"])
def test_unknown_names_are_refused(name: str) -> None:
    with pytest.raises(CudamendError, match="unknown GPU architecture"):
        parse_archs(name)


def test_only_the_newest_architecture_gets_ptx() -> None:
    assert [flag.rpartition("=")[2] for flag in gencode_flags([Arch(86), Arch(61)])] == [
        "sm_61",
        "sm_86",
        "compute_86",
    ]


@pytest.mark.parametrize(
    ("generation", "gpus"),
    [
        ("ampere", "a100,rtx3090,a10"),
        ("Pascal", "p100,gtx1080"),
        ("NVIDIA Blackwell", "b200,b300,rtx5090,spark"),
        ("maxwell", "gtx750,m40"),
    ],
)
def test_a_generation_covers_its_gpus(generation: str, gpus: str) -> None:
    assert all(any(arch.runs_on(gpu) for arch in parse_archs(generation)) for gpu in parse_archs(gpus))


def test_only_suffixes_that_nvcc_knows_are_taken() -> None:
    assert list(map(str, parse_archs("90a,100f,120a"))) == ["90a", "100f", "120a"]
    for name in ("86a", "90f"):
        with pytest.raises(CudamendError, match=f"no sm_{name}"):
            parse_archs(name)
