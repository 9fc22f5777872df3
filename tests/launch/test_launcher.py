import json
import shlex
import shutil

import pytest

from cudamend.launch.mending import mend
from cudamend.launch.standalone import launcher_source
from support.porting import write_tree
from support.toolkits import conda_prefix, run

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


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-Xcompiler -std=c++11", "-std=c++11"),
        ("-Xcompiler -fPIC,-std=gnu++0x,-Wall", "-std=c++11 -Xcompiler -fPIC,-Wall"),
        ("""-Xcompiler ',"-std=c++14","-O3"' -std=c++17""", '-Xcompiler ,"-O3" -std=c++17'),
        ("--compiler-options '-ansi -O2'", "-std=c++11 --compiler-options -O2"),
        ("-Xopencc -OPT:Olimit=0 --host-compilation=c++ -Xptxas -abi=no,-v", "-Xptxas -v"),
        ("-Xcompiler -stdlib=libstdc++ -O2 -lcublas_device", "-O2"),
    ],
)
def test_flags_that_nvcc_no_longer_takes(flags, expected):
    assert mended(f"nvcc {flags} -c a.cu") == f"{NVCC} {expected} -c a.cu"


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


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--include-path=/usr/local/cuda/include", "--include-path=/view/include"),
        ("-I=/usr/local/cuda/include", "-I=/view/include"),
        ("-I a,/usr/local/cuda/include", "-I a -I /view/include"),
        ("-I/opt/cudatools/include -o /opt/cuda/lib/a.o", "-I/opt/cudatools/include -o /opt/cuda/lib/a.o"),
        ("-Xcompiler -Wall -Xcompiler -Wfatal-errors -lineinfo", "-Xcompiler -Wall -lineinfo"),
        ("-Xcompiler=-Wfatal-errors,-fPIC", "-Xcompiler=-fPIC"),
        ("-Xptxas -arch -D -code", "-Xptxas -arch -D -code"),
    ],
)
def test_reads_nvccs_options_as_nvcc_does(flags, expected):
    assert mended(f"nvcc {flags} -c a.cu") == f"{NVCC} {expected} -c a.cu"


@pytest.mark.parametrize(
    "command", ["nvcc --options-file {} -c a.cu", "nvcc -optf={} -c a.cu", "g++ @{} -c a.cu"]
)
def test_opens_response_files(tmp_path, command):
    (tmp_path / "flags").write_bytes(b'\xef\xbb\xbf-I"/usr/local/cuda/include"\r\n-DNAME="a b"\r\n')
    assert mended(command.format(tmp_path / "flags")).endswith("-I/view/include -DNAME=a b -c a.cu")


@pytest.mark.toolchain
def test_runs_on_python_3_6(tmp_path):
    config = CONFIG | {"tools": {"gcc": shutil.which("gcc")}, "environment": {}, "link_flags": []}
    (tmp_path / "launcher.py").write_text(launcher_source())
    write_tree(
        tmp_path,
        {"launcher.json": json.dumps(config | {"policy": {"tree": "{view}"}}), "a.c": "int main() {}"},
    )
    python = conda_prefix("python 3.6.*") / "bin/python"
    done = run(python, "-I", "-S", "launcher.py", "gcc", "a.c", "-o", "bin/a", cwd=tmp_path)
    assert done.returncode == 0 and (tmp_path / "bin/a").exists(), done.stdout


def test_nvcc_passes_on_the_flags_of_gcc_and_keeps_its_own():
    own = "-m64 -O3 -g -ftz=true -fmad false -maxrregcount=32 -Wreorder -Xcompiler -fPIC -fatbin a.cu"
    assert mended(f"nvcc {own}") == f"{NVCC} {own}"
    forwarding = "-forward-unknown-to-host-compiler -Werror all-warnings -Wl,--whole-archive a.a"
    assert mended(f"nvcc {forwarding}") == f"{NVCC} {forwarding}"
    assert mended("nvcc -Werror -c a.cu") == f"{NVCC} -Xcompiler -Werror -c a.cu"
    assert mended("nvcc -O -DNDEBUG -O 3 a.cu -O") == f"{NVCC} -O1 -DNDEBUG -O 3 a.cu -O1"
    assert mended("nvcc -mavx2 -Ofast -fsanitize=address,leak -Wl,-z,now -std=gnu++17 a.cu") == (
        f"{NVCC} -Xcompiler -mavx2 -Xcompiler -Ofast -Xcompiler -fsanitize=address\\,leak -Xlinker -z,now"
        " -std=c++17 a.cu"
    )
