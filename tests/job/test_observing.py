"""What only the real build can show: its switches, its needs, and which vendored files it compiles."""

from pathlib import Path

import pytest

from support.building import KERNEL, build

pytestmark = pytest.mark.toolchain
needs_no_lmdb = pytest.mark.skipif(Path("/usr/include/lmdb.h").exists(), reason="needs a system without LMDB")

SOURCES = {"k.cu": KERNEL, "cpu.cpp": "int main() {}\n"}
GPU, CPU = "app: k.cu\n\tnvcc $< -o $@\n", "app: cpu.cpp\n\tg++ $< -o $@\n"
PROJECT = "cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\n"
EITHER = (
    "  enable_language(CUDA)\n  add_executable(app k.cu)\nelse()\n  add_executable(app cpu.cpp)\nendif()\n"
)


@pytest.mark.parametrize(
    ("files", "switch"),
    [
        ({"Makefile": f"BACKEND = cpu\nifeq ($(BACKEND),cuda)\n{GPU}else\n{CPU}endif\n"}, "BACKEND=cuda"),
        (
            {"Makefile": "DEV ?= cpu\ninclude $(DEV).mk\n", "cpu.mk": CPU, "cuda.mk": f"# cuda\n{GPU}"},
            "DEV=cuda",
        ),
        ({"Makefile": f"DEBUG = 0\nTURBO = no\nifeq ($(TURBO),yes)\n{GPU}else\n{CPU}endif\n"}, "TURBO=yes"),
        ({"Makefile": f"PORTABLE = 1\nifneq ($(PORTABLE),1)\n{GPU}else\n{CPU}endif\n"}, "PORTABLE=0"),
        (
            {"CMakeLists.txt": f'{PROJECT}option(DOCS "" OFF)\noption(TURBO "" OFF)\nif(TURBO)\n{EITHER}'},
            "-DTURBO=ON",
        ),
        (
            {"CMakeLists.txt": f'{PROJECT}set(DEV cpu CACHE STRING "")\nif(DEV MATCHES "cuda")\n{EITHER}'},
            "-DDEV=cuda",
        ),
    ],
)
def test_a_gpu_backend_is_turned_on_whatever_its_switch_is_called(tmp_path, files, switch):
    report = build(tmp_path, SOURCES | files)
    assert report["ok"] and switch in report["commands"][0], report["said"]
    assert not [word for word in report["commands"][0] if "DEBUG=" in word or "DOCS=" in word]


def test_the_users_choice_of_the_cpu_stands(tmp_path):
    makefile = f"BACKEND = cuda\nifeq ($(BACKEND),cuda)\n{GPU}else\n{CPU}endif\n"
    report = build(tmp_path, SOURCES | {"Makefile": makefile}, "--set", "BACKEND=cpu")
    assert report["ok"] and b"sm_90" not in (tmp_path / "app").read_bytes(), report["said"]


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": f"{GPU}viewer: viewer.cpp\n\tg++ $< -llmdb\n", "viewer.cpp": "#include <Eigen/Dense>\n"},
        {"Makefile": f"ifeq ($(shell echo no),yes)\nLIBS = -llmdb\nendif\n{GPU[:-1]} $(LIBS)\n"},
        {"CMakeLists.txt": f"{PROJECT}find_package(OpenCV QUIET)\nif(TRUE)\n{EITHER}"},
    ],
)
def test_a_doubtful_need_installs_nothing(tmp_path, files):
    report = build(tmp_path, SOURCES | files)
    assert (report["ok"], report["apt"]) == (True, None), report["said"]


@needs_no_lmdb
def test_a_library_that_only_make_can_name_is_there_before_the_first_compile(tmp_path):
    report = build(tmp_path, SOURCES | {"Makefile": f"{GPU[:-1]} $(patsubst %,-l%,lmdb)\n"})
    assert report["ok"] and "liblmdb-dev" in report["apt"] and report["recoveries"] == [], report["said"]


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": f"WITH_TRT = 1\nifeq ($(WITH_TRT),1)\nFLAGS = -DENGINE\nendif\n{GPU[:-1]} $(FLAGS)\n"},
        {
            "CMakeLists.txt": f'{PROJECT}option(WITH_TRT "" ON)\noption(FAST "" ON)\nif(WITH_TRT)\n'
            f"  find_package(TensorRT REQUIRED)\nendif()\nif(TRUE)\n{EITHER}"
        },
    ],
)
def test_an_optional_part_that_cannot_be_had_is_switched_off(tmp_path, files):
    sources = SOURCES | {"k.cu": f"#ifdef ENGINE\n#include <NvInfer.h>\n#endif\n{KERNEL}"}
    report = build(tmp_path / "a", sources | files)
    assert report["ok"] and "switching WITH_TRT off" in report["recoveries"][0], report["said"]
    assert not build(tmp_path / "b", sources | files, "--set", "WITH_TRT=1")["ok"]


def test_vendored_code_is_edited_only_where_the_build_compiles_it(tmp_path):
    old = "#include <cuda_runtime_api.h>\ninline void wait() { cudaThreadSynchronize(); }\n"
    quiet = "#include <cudnn.h>\ninline double floor_() { return CUDNN_BN_MIN_EPSILON; }\n"
    files = {f"third_party/lib/{name}": text for name, text in {"a.h": old, "b.h": old, "c.h": quiet}.items()}
    files |= {"Makefile": f"{GPU[:-1]} -Ithird_party/lib -lcudnn\n"}
    files |= {"k.cu": f'#include "a.h"\n#include "c.h"\nsize_t (*used)() = cudnnGetVersion;\n{KERNEL}'}
    files["k.cu"] += "int make(cudnnHandle_t *handle) { return cudnnCreate(handle); }\n"
    report = build(tmp_path, files)
    vendored = [Path(path).name for path in report["changed"] if path.startswith("third_party")]
    assert report["ok"] and {"a.h", "c.h"} <= set(vendored) and "b.h" not in vendored, report["said"]


def test_a_failure_shows_when_it_happens(tmp_path):
    makefile = "all: bad.o slow\nbad.o:\n\tnvcc -c bad.cu\nslow:\n\tsleep 1\n\techo finished\n"
    report = build(tmp_path, {"Makefile": makefile, "bad.cu": "int x = totl;\n"}, "-j1")
    assert 'Error  bad.cu(1): error: identifier "totl"' in report["said"] and "finished" in report["said"]


def test_a_header_that_fails_everywhere_stops_the_build_early(tmp_path):
    files = {f"f{number}.c": '#include "bad.h"\n' for number in range(60)}
    makefile = "NVCC = nvcc\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\tsleep 0.1; gcc -c $<\n"
    assert not build(tmp_path, files | {"Makefile": makefile, "bad.h": "int x = totl;\n"}, "-j1")["ok"]
    assert 8 <= (tmp_path / ".cudamend/build.log").read_text().count("gcc -c") < 60


def test_a_bare_make_j_in_a_script_keeps_to_the_limit(tmp_path):
    # The wrapper stands for the compiler proper, and fails if another is running.
    guard = 'mkdir busy || exit 1\nsleep 0.2; "$@"; rmdir busy\n'
    makefile = "all: a.o b.o c.o\n%.o: %.c\n\tgcc -wrapper sh,guard -c $<\n"
    files = {"build.sh": "make -j -f parts && nvcc k.cu -o app\n", "parts": makefile, "guard": guard}
    report = build(tmp_path, files | {"k.cu": KERNEL, "a.c": "", "b.c": "", "c.c": ""}, "-j1")
    assert report["ok"], report["said"]


def test_link_time_optimisation_gets_the_architectures_in_its_own_form(tmp_path):
    makefile = "app: k.cu\n\tnvcc -dlto -arch=sm_60 -dc k.cu\n\tnvcc -dlto -arch=sm_60 k.o -o app\n"
    makefile += "\tnvcc -dlto -arch=sm_60 k.cu -o whole -lcublas\n"
    report = build(tmp_path, {"Makefile": makefile, "k.cu": KERNEL})
    assert (report["ok"], report["artifacts"]) == (True, ["app", "whole"]), report["said"]


@pytest.mark.parametrize("default", ["help:\n\t@echo try make gpu\n", "cpu:\n\tg++ cpu.cpp -o cpu_app\n"])
def test_a_goal_that_makes_the_gpu_code_replaces_a_default_that_does_not(tmp_path, default):
    makefile = f"{default}run_gpu: gpu\n\ttouch ran\ngpu: app\n{GPU}"
    for report in (build(tmp_path, SOURCES | {"Makefile": makefile}), build(tmp_path)):
        assert (report["ok"], report["artifacts"]) == (True, ["app"]), report["said"]
    assert not (tmp_path / "ran").exists()


def test_a_makefile_that_the_build_wrote_is_not_taken_for_the_build(tmp_path):
    files = SOURCES | {"build.sh": "cp rules Makefile && make NVCC=nvcc\n", "rules": GPU}
    first, second = build(tmp_path, files), build(tmp_path)
    assert second["ok"] and first["commands"] == second["commands"] == [["bash", "build.sh"]]


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "app: k.cu\n\t/usr/local/cuda/bin/nvcc -c k.cu\n\t/usr/bin/g++ k.o -o app -lcudart\n"},
        {"Makefile": "NVCC = nvcc\napp:\n\tsh go.sh\n", "go.sh": "/opt/cuda/bin/nvcc k.cu -o app\n"},
        {
            "Makefile": "all:\n\t$(MAKE) -C gpu\n",
            "gpu/Makefile": "NV = /opt/cuda/bin/nvcc\n../app:\n\t$(NV) ../k.cu -o $@\n",
        },
        {"CMakeLists.txt": f'set(CMAKE_CUDA_COMPILER "/opt/cuda/bin/nvcc")\n{PROJECT}if(TRUE)\n{EITHER}'},
    ],
)
def test_a_compiler_that_is_called_by_its_full_path_is_the_toolchains(tmp_path, files):
    report = build(tmp_path, SOURCES | files)
    assert report["ok"] and [Path(path).name for path in report["artifacts"]] == ["app"], report["said"]
