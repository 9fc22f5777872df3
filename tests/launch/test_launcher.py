import shlex

import pytest

from cudamend.launch.launcher import mend

CONFIG = {
    "view": "/view",
    "isolated_prefix": None,
    "gencode": ["-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_90,code=compute_90"],
    "nvcc_flags": [],
    "compile_flags": [],
    "link_flags": ["LINK"],
    "c_defaults": ["-fcommon"],
    "standard": 0,
    "default_standard": 17,
    "library_aliases": [("c?blas|atlas", ["openblas"])],
}
NVCC = "-ccbin /view/bin/g++ " + " ".join(CONFIG["gencode"])


def mended(command, standard=0, **config):
    tool, *arguments = shlex.split(command)
    return " ".join(mend(tool, arguments, CONFIG | config, {"tree": "/tree", "standard": standard}))


@pytest.mark.parametrize(
    "flags",
    [
        "-gencode arch=compute_20,code=sm_20",
        "-gencode=arch=compute_30,code=sm_35,code=sm_86 -ccbin=g++-4.8",
        "--generate-code arch=compute_52,code=sm_52 --compiler-bindir /usr/bin",
        "-arch sm_35 -code=sm_35",
        "--gpu-architecture=native",
    ],
)
def test_replaces_architectures_and_the_host_compiler(flags):
    assert mended(f"nvcc {flags} -c a.cu") == f"{NVCC} -c a.cu"


def test_ptx_output_gets_one_architecture():
    assert mended("nvcc -ptx a.cu") == "-ccbin /view/bin/g++ -arch=sm_90 -ptx a.cu"


def test_keeps_the_suffix_that_hopper_code_needs():
    assert "arch=compute_90a,code=sm_90a" in mended("nvcc -arch=sm_90a -c a.cu")


def test_other_toolkits_become_the_view():
    command = "g++ -I/usr/local/cuda-8.0/include -I /opt/cudnn/v5/include"
    command += " -I/usr/local/cuda/samples/common/inc -c a.cpp"
    assert mended(command) == "-I/view/include -I /view/include -I/usr/local/cuda/samples/common/inc -c a.cpp"


def test_system_folders_stay_out_of_an_isolated_build():
    assert (
        mended("g++ -I /usr/include -L/usr/lib -Iinc -c a.cpp", isolated_prefix="/prefix") == "-Iinc -c a.cpp"
    )


def test_stubs_stay_off_the_run_path():
    assert (
        mended("g++ a.o -Wl,-rpath,/a/stubs:/b -latlas") == "-L/view/lib64 a.o -Wl,-rpath,/b -lopenblas LINK"
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("g++ -std=gnu++0x -c a.cpp", "-std=gnu++17 -c a.cpp"),
        ("g++ -std=c++20 -c a.cpp", "-std=c++20 -c a.cpp"),
        ("gcc -std=c99 -c a.c", "-fcommon -std=c99 -c a.c"),
        ("nvcc --std c++11 -c a.cu", f"{NVCC} --std c++17 -c a.cu"),
        ("g++ --version", "--version"),
    ],
)
def test_raises_the_standard_and_never_lowers_it(command, expected):
    assert mended(command, 17) == expected
