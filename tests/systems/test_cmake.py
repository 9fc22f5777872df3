from cudamend.frameworks.torch import PyTorch
from support.building import builders_of, plan_of

PROJECT = """
cmake_minimum_required(VERSION 3.28)
my_option(NET_ENABLE_CUDA "GPU code" OFF)
option(CPU_ONLY "No GPU code" ON)
option(WITH_MPI "Several nodes" OFF)
set(BLAS "Atlas" CACHE STRING "Which BLAS")
if(BLAS STREQUAL "Atlas")
  find_package(Atlas REQUIRED)
elseif(BLAS STREQUAL "Open")
  find_package(OpenBLAS REQUIRED)
endif()
if(WITH_MPI)
  find_package(MPI REQUIRED)
endif()
if(NET_ENABLE_CUDA AND NOT CPU_ONLY)
  include(cmake/gpu.cmake)
endif()
"""
GPU = """
option(WITH_CUDNN "cuDNN" OFF)
find_path(DNN_INCLUDE cudnn.h PATHS ${CUDNN_ROOT})
target_link_libraries(net ${CUDA_curand_LIBRARY} CUDA::cufft glog)
"""
TREE = {"CMakeLists.txt": PROJECT, "cmake/gpu.cmake": GPU}


def test_turns_cuda_and_cudnn_on(tmp_path):
    configure = plan_of(builders_of(tmp_path, TREE)[0]).steps[0].arguments
    expected = {
        "-DNET_ENABLE_CUDA=ON",
        "-DCPU_ONLY=OFF",
        "-DWITH_CUDNN=ON",
        "-DBLAS=Open",
        "-DCUDNN_ROOT=/view",
    }
    assert expected <= set(configure)


def test_needs_follow_the_options(tmp_path):
    needs = builders_of(tmp_path, TREE)[0].guess()
    assert needs.libraries == {"openblas", "cudnn", "curand", "cufft", "glog"}
    assert needs.tools["cmake"] == (3, 28)
    assert "mpi" in builders_of(tmp_path, {}, set={"WITH_MPI": "ON"})[0].guess().libraries


def test_a_build_folder_of_another_toolchain_is_set_up_afresh(tmp_path):
    old = {
        "build/CMakeCache.txt": "CUDA_TOOLKIT_ROOT_DIR:PATH=/usr/local/cuda-8.0\n",
        "build/CMakeFiles/x": "",
    }
    assert tmp_path / "build/CMakeCache.txt" in plan_of(builders_of(tmp_path, TREE | old)[0]).stale


def test_a_build_folder_that_holds_source_is_left_alone(tmp_path):
    plan = plan_of(builders_of(tmp_path, TREE | {"build/app.sln": ""})[0])
    assert "build-cudamend" in plan.steps[0].arguments


def test_pytorch_is_needed_only_where_a_live_branch_finds_it(tmp_path):
    files = {
        "CMakeLists.txt": 'project(n CUDA)\noption(LAZY "" OFF)\n'
        "if(LAZY)\nfind_package(Torch REQUIRED)\nendif()\n",
        "lazy.cpp": "#include <torch/script.h>\n",
    }
    assert not PyTorch.detect(builders_of(tmp_path, files)[0])
    assert PyTorch.detect(builders_of(tmp_path, files, set={"LAZY": "ON"})[0])
