"""Habits of old build files, each against the real tools."""

import os
import subprocess

import pytest

from support.building import build
from support.toolkits import conda_prefix

pytestmark = pytest.mark.toolchain

PROGRAM = (
    "#include <vector>\n__global__ void fill(int *out) { *out = 1; }\nint main() { fill<<<1, 1>>>(0); }\n"
)


def test_a_makefile_of_another_compiler_with_its_libraries_first(tmp_path):
    makefile = """
        CXX = icpc
        app: a.o
        \t$(CXX) -L/usr/local/cuda/lib64 -lcudart a.o -o app
        a.o: a.cu
        \tnvcc -Xcompiler -std=c++11 -Xptxas -abi=no -c a.cu
        """
    report = build(tmp_path, {"Makefile": makefile, "a.cu": PROGRAM})
    assert (report["ok"], report["changed"]) == (True, []), report["said"]


def test_a_cmake_project_that_needs_old_policies_one_release_and_the_samples(tmp_path):
    project = """
        cmake_minimum_required(VERSION 2.8)
        project(old)
        set(CMAKE_CXX_COMPILER clang++)
        find_package(CUDA 8.0 EXACT REQUIRED)
        find_path(SAMPLES helper_cuda.h PATHS ${CUDA_TOOLKIT_ROOT_DIR}/samples/common/inc)
        include_directories(${SAMPLES})
        cuda_add_executable(app a.cu)
        get_target_property(PLACE app LOCATION)
        """
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/cmake").symlink_to(conda_prefix("cmake 3.*") / "bin/cmake")
    files = {"CMakeLists.txt": project, "a.cu": "#include <helper_cuda.h>\n" + PROGRAM}
    report = build(tmp_path / "tree", files, PATH=f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert report["ok"], report["said"]


def test_includes_that_were_written_on_windows(tmp_path):
    includes = '#include "Parts\\Timer.h"\n#include "../src/PARTS/string.h"\n#include <string.h>\n'
    files = {
        "Makefile": "app:\n\tnvcc src/a.cu -o app\n",
        "src/a.cu": includes + PROGRAM,
        **{f"src/parts/{name}.h": "" for name in ("timer", "String")},
    }
    report = build(tmp_path, files)
    assert report["ok"], report["said"]
    ported = '#include "parts/timer.h"\n#include "../src/parts/String.h"\n#include <string.h>\n'
    assert (tmp_path / "src/a.cu").read_text().startswith(ported)


def test_a_program_that_gcc_links_from_a_kernel_and_a_ready_made_object(tmp_path):
    makefile = (
        "app: a.o\n\tgcc a.o old.o -o app -L/usr/local/cuda/lib64 -lcudart\na.o: a.cu\n\tnvcc -c a.cu\n"
    )
    source = b"static int value; int *place(void) { return &value; }"
    subprocess.run(["gcc", "-fno-pie", "-xc", "-c", "-", "-o", tmp_path / "old.o"], input=source, check=True)
    report = build(tmp_path, {"Makefile": makefile, "a.cu": PROGRAM})
    assert (report["ok"], report["recoveries"]) == (True, ["linking programs with -no-pie"]), report["said"]


def test_a_makefile_that_relies_on_the_order_of_its_goals(tmp_path):
    makefile = "all: part app\npart:\n\trm -f a.o; sleep 2; nvcc -c a.cu\napp:\n\tg++ a.o -o app -lcudart\n"
    report = build(tmp_path, {"Makefile": makefile, "a.cu": PROGRAM}, "-j2")
    assert report["ok"] and "-j1" in report["recoveries"][0], report["said"]


@pytest.mark.parametrize(
    ("test", "is_opened"),
    [
        ('CUDA_VERSION STRLESS "7.5"', True),
        ("CUDA_VERSION VERSION_LESS 99", False),
        ("NOT DATA_FOLDER", False),
    ],
)
def test_only_a_gate_that_is_closed_to_later_releases_is_opened(tmp_path, test, is_opened):
    project = f"""
        cmake_minimum_required(VERSION 3.5)
        project(old)
        find_package(CUDA REQUIRED)
        if({test})
          message(FATAL_ERROR "Unsupported")
        endif()
        cuda_add_executable(app a.cu)
        """
    report = build(tmp_path, {"CMakeLists.txt": project, "a.cu": PROGRAM})
    assert (report["ok"], bool(report["changed"])) == (is_opened, is_opened), report["said"]


def test_a_makefile_that_knows_only_the_releases_of_its_day(tmp_path):
    makefile = "NVCC_VER := $(shell nvcc -V | grep -o 'release [0-9][.]')\nifeq ($(NVCC_VER),)\n"
    makefile += "$(error unknown nvcc)\nendif\napp:\n\tnvcc a.cu -o app\n"
    report = build(tmp_path, {"Makefile": makefile, "a.cu": PROGRAM})
    assert report["ok"] and "$(warning" in (tmp_path / "Makefile").read_text(), report["said"]
