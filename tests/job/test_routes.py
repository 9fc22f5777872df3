"""Each build system, with real compilers."""

import json
import os
import subprocess

import pytest

from support.building import KERNEL, build, cudamend
from support.porting import snapshot, write_tree
from support.toolkits import conda_prefix

pytestmark = pytest.mark.toolchain

OLD_PROGRAM = """
#include <cstdio>
#ifdef WITH_DNN
#include <cudnn.h>
cudnnConvolutionFwdPreference_t preference = CUDNN_CONVOLUTION_FWD_PREFER_FASTEST;
#endif
__global__ void fill(int *out) { *out = 1; }
int main(int count, char **) {
  if (count > 1) cudaThreadSynchronize();
#ifdef WITH_DNN
  std::printf("cuDNN %d\\n", int(cudnnGetVersion() / 10000));
#endif
}
"""
OLD_MAKEFILE = """
include site.config
ifeq ($(USE_CUDNN), 1)
FLAGS = -DWITH_DNN
LIBS = -lcudnn
endif
app: app.o
\tg++ -o $@ $^ -L/usr/local/cuda-7.5/lib64 -lcudart $(LIBS)
app.o: app.cu
\t$(CUDA_DIR)/bin/nvcc -gencode arch=compute_20,code=sm_20 $(FLAGS) -c $< -o $@
"""
MAKE_TREE = {
    "Makefile": OLD_MAKEFILE,
    "site.config.example": "# USE_CUDNN := 1\nCUDA_DIR := /usr/local/cuda\n",
    "app.cu": OLD_PROGRAM,
}
FIND_CUDA = """
cmake_minimum_required(VERSION 2.8)
project(app)
option(USE_CUDNN "cuDNN" OFF)
find_package(CUDA REQUIRED)
list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_30,code=sm_30)
if(USE_CUDNN)
  find_path(DNN_INCLUDE cudnn.h PATHS ${CUDNN_ROOT}/include)
  find_library(DNN_LIBRARY cudnn PATHS ${CUDNN_ROOT}/lib64)
  file(READ ${DNN_INCLUDE}/cudnn.h HEADER)
  string(REGEX MATCH "define CUDNN_MAJOR +([0-9]+)" MAJOR "${HEADER}")
  if(NOT MAJOR)
    message(FATAL_ERROR "cuDNN is too old")
  endif()
  add_definitions(-DWITH_DNN)
endif()
cuda_add_executable(app app.cu)
target_link_libraries(app ${DNN_LIBRARY})
"""
CUDA_LANGUAGE = """
cmake_minimum_required(VERSION 3.18)
project(app LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_executable(app app.cu)
set_target_properties(app PROPERTIES CUDA_ARCHITECTURES "35;52")
target_compile_definitions(app PRIVATE WITH_DNN)
target_link_libraries(app CUDA::cublas cudnn)
"""


def output_of(program):
    return subprocess.run([program], env={}, capture_output=True, text=True, check=True).stdout


def test_make_from_start_to_undo(tmp_path):
    root = write_tree(tmp_path / "旧 net", MAKE_TREE)
    original = snapshot(root)
    report = build(root)
    assert (report["ok"], report["artifacts"]) == (True, ["app"]), report["said"]
    assert output_of(root / "app") == "cuDNN 9\n"
    [entry] = json.loads((root / "compile_commands.json").read_text())
    assert entry["file"].endswith("app.cu") and "-gencode=arch=compute_90,code=sm_90" in entry["arguments"]

    stamps = {path: (root / path).stat().st_mtime_ns for path in snapshot(root)}
    assert build(root)["changed"] == []
    assert {path: (root / path).stat().st_mtime_ns for path in snapshot(root)} == stamps

    assert cudamend("check", root).returncode == 0
    assert cudamend("run", "--tree", root, "--", "sh", "-c", "nvcc --version && exit 7").returncode == 7
    assert build(root, {}, "--arch", "80")["ok"] and (root / "app.o").stat().st_mtime_ns > stamps["app.o"]

    assert cudamend("undo", root).returncode == 0
    assert {path: data for path, data in snapshot(root).items() if path not in ("app", "app.o")} == original


@pytest.mark.parametrize("cmake", ["cmake 3.*", "cmake 4.*"])
@pytest.mark.parametrize("project", [FIND_CUDA, CUDA_LANGUAGE], ids=["FindCUDA", "language"])
def test_cmake(tmp_path, project, cmake):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/cmake").symlink_to(conda_prefix(cmake) / "bin/cmake")
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    report = build(tmp_path / "tree", {"CMakeLists.txt": project, "app.cu": OLD_PROGRAM}, PATH=path)
    assert (report["ok"], report["artifacts"]) == (True, ["build/app"]), report["said"]
    assert output_of(tmp_path / "tree/build/app") == "cuDNN 9\n"
    linked = (tmp_path / "tree/build/app").stat().st_mtime_ns
    assert [command[1] for command in build(tmp_path / "tree", PATH=path)["commands"]] == ["--build"]
    assert (tmp_path / "tree/build/app").stat().st_mtime_ns == linked


def test_a_probe_among_the_files_of_cmake_is_no_product(tmp_path):
    project = """
        project(app LANGUAGES CXX CUDA)
        execute_process(COMMAND ${CMAKE_CUDA_COMPILER} ${CMAKE_SOURCE_DIR}/k.cu
                        WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/CMakeFiles)
        add_executable(app k.cu)
        """
    report = build(tmp_path, {"CMakeLists.txt": project, "k.cu": KERNEL})
    assert (tmp_path / "build/CMakeFiles/a.out").exists(), report["said"]
    assert report["artifacts"] == ["build/app"]


def test_a_script_with_a_fixed_toolkit_and_windows_line_endings(tmp_path):
    script = b"#!/bin/sh\r\ncd $(dirname $0)\r\n/usr/local/cuda/bin/nvcc -arch=sm_30 k.cu -o app\r\n"
    report = build(tmp_path, {"compile.sh": script, "k.cu": KERNEL})
    assert report["ok"] and output_of(tmp_path / "app") == "started\n", report["said"]


def test_a_command_of_the_users(tmp_path):
    report = build(tmp_path, {"k.cu": KERNEL}, "--", "nvcc", "k.cu", "-o", "my app")
    assert (report["ok"], report["artifacts"]) == (True, ["my app"]), report["said"]


def test_a_program_finds_the_trees_own_shared_library(tmp_path):
    makefile = (
        "app: k.cu libown.so\n\tnvcc $< -o $@ -L . -lown\nlibown.so: own.c\n\tgcc -shared -fPIC $< -o $@\n"
    )
    program = 'extern "C" int own();\n' + KERNEL.replace("; }\n", "; return own(); }\n").replace(
        "1; return own();", "1;"
    )
    report = build(
        tmp_path, {"Makefile": makefile, "k.cu": program, "own.c": "int own(void) { return 0; }\n"}
    )
    assert report["ok"] and output_of(tmp_path / "app") == "started\n", report["said"]


def test_host_libraries_are_installed_and_found_at_run_time(tmp_path):
    library = "#include <lmdb.h>\nconst char *version(void) { return mdb_version(0, 0, 0); }\n"
    source = '#include <cblas.h>\nextern "C" const char *version();\n' + KERNEL.replace(
        'std::puts("started");',
        'float x = 3; std::printf("%g %.4s\\n", cblas_sdot(1, &x, 1, &x, 1), version());',
    )
    makefile = "app: k.cu libown.so\n\tnvcc $< -o $@ -L. -lown -lcblas -latlas\n"
    makefile += "libown.so: own.c\n\tgcc -shared -fPIC $< -o $@ -llmdb\n"
    report = build(tmp_path, {"Makefile": makefile, "k.cu": source, "own.c": library})
    assert report["ok"] and output_of(tmp_path / "app") == "9 LMDB\n", report["said"]
    assert report["apt"] == "sudo apt install liblmdb-dev libopenblas-dev"


def test_a_dry_run_writes_nothing_and_runs_nothing(tmp_path):
    files = MAKE_TREE | {"Makefile": "X := $(shell touch ran)\n" + OLD_MAKEFILE}
    original = snapshot(write_tree(tmp_path / "tree", files))
    report = build(tmp_path / "tree", {}, "--dry-run", CUDAMEND_HOME=str(tmp_path / "cache"))
    assert report["commands"][0][0] == "make" and "app.cu" in report["changed"]
    assert snapshot(tmp_path / "tree") == original
    assert not (tmp_path / "cache").exists() and not (tmp_path / "tree/.cudamend").exists()


def test_makes_an_output_folder_that_git_did_not_keep_but_none_outside(tmp_path):
    files = {
        "Makefile": "all:\n\tnvcc k.cu -o bin/app\n\t-gcc -c a.c -o ../out/a.o\n",
        "k.cu": KERNEL,
        "a.c": "",
    }
    assert build(tmp_path / "tree", files)["artifacts"] == ["bin/app"]
    assert not (tmp_path / "out").exists()


def test_a_home_made_finder_and_a_project_that_skips_run_paths(tmp_path):
    project = """
        cmake_minimum_required(VERSION 3.10)
        project(p CXX)
        set(CMAKE_SKIP_RPATH TRUE)
        find_package(SuiteSparse QUIET)
        find_path(SPARSE_HEADERS cholmod.h PATHS /usr/include/suitesparse)
        find_path(SPARSE_LIBRARIES libcholmod.so PATHS /usr/lib)
        if(NOT SPARSE_HEADERS OR NOT SPARSE_LIBRARIES)
          message(FATAL_ERROR "no SuiteSparse")
        endif()
        add_library(part SHARED part.cpp)
        add_executable(app app.cpp)
        target_link_libraries(app part)
    """
    files = {"CMakeLists.txt": project, "part.cpp": "int seven() { return 7; }\n"}
    report = build(tmp_path, files | {"app.cpp": "int seven();\nint main() { return seven(); }\n"})
    assert report["ok"], report["said"]
    assert subprocess.run([tmp_path / "build/app"], check=False).returncode == 7


def test_one_failing_program_leaves_the_others_built(tmp_path):
    program = "app: k.cu\n\tnvcc $< -o $@\n"
    files = {"Makefile": ".PHONY: a b\nall: a b\na b:\n\t$(MAKE) -C $@\n"}
    files |= {
        "a/Makefile": program,
        "a/k.cu": "#include <absent.h>\n",
        "b/Makefile": program,
        "b/k.cu": KERNEL,
    }
    report = build(tmp_path, files, "-j1")
    assert (report["ok"], report["artifacts"]) == (False, ["b/app"])


def test_mpi_is_found_from_a_makefile_below_and_linked_without_its_cxx_bindings(tmp_path):
    below = "MPI_PATH ?= /opt/mpi\napp: k.cu\n\tnvcc -c $<\n"
    below += "\t$(MPI_PATH)/bin/mpicxx k.o -o $@ -lmpi_cxx -lcudart\n"
    files = {"Makefile": "all:\n\t$(MAKE) -C ring\n", "ring/Makefile": below, "ring/k.cu": KERNEL}
    report = build(tmp_path, files)
    assert report["ok"], report["said"]


def test_a_library_that_was_to_be_made_by_hand_first_is_made(tmp_path):
    files = {
        "Makefile": "app: main.cpp\n\tg++ $< -o $@ -Lmath -lfill -lcudart\n",
        "main.cpp": "int filled();\nint main() { return filled(); }\n",
        "math/Makefile": "BIN = $(HOME)/cuda-6.5/bin\nall:\n\t$(BIN)/nvcc -c k.cu\n\tar rcs libfill.a k.o\n",
        "math/k.cu": "__global__ void fill(int *out) { *out = 1; }\nint filled() { return 0; }\n",
        "demo/Makefile": "libother.so:\n\tfalse\n",
    }
    report = build(tmp_path, files)
    assert report["ok"] and "app" in report["artifacts"], report["said"]
