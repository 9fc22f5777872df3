"""The cuDNN header where no GPU is needed: it compiles everywhere, and its queries keep their word."""

import os
from pathlib import Path

import pytest

from cudamend import compat
from support.toolkits import run

HERE = Path(__file__).parent
COMPAT = Path(compat.__file__).parent
PARTS = sorted(path.stem for path in COMPAT.glob("cudnn/*.h") if "rnn" not in path.stem)
SELFTESTS = sorted(path for path in COMPAT.glob("selftest/cudnn/*.cu") if "rnn" not in path.stem)
FLOAT, DOUBLE = 0, 1
DEFAULT_MATH, TENSOR_OP_MATH, ALLOW_CONVERSION, FMA_MATH = range(4)
USER = """\
#ifdef __cplusplus
extern "C" {
#endif
#include "cudamend_cudnn.h"
#ifdef __cplusplus
}
#endif
"""


def write_header(folder: Path, parts: list[str]) -> None:
    (folder / "cudamend_cudnn.h").write_bytes(compat.render("cudnn", parts))
    (folder / "user.c").write_text(f"#include <cudnn.h>\n{USER}")


def assert_clean(toolkit, folder: Path, compiler: str, *flags: str) -> None:
    built = toolkit.host(
        compiler, *flags, "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "user.c", cwd=folder
    )
    assert built.returncode == 0, built.stdout


@pytest.mark.parametrize(("compiler", "standard"), [("gcc", "gnu99"), ("g++", "c++03"), ("g++", "c++20")])
def test_compiles_without_warnings(tmp_path, toolkit, compiler, standard):
    write_header(tmp_path, PARTS)
    (tmp_path / "cuda.h").write_text("#error the tree's own cuda.h")
    assert_clean(toolkit, tmp_path, compiler, f"-std={standard}", "-I.")


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_compiles_against_cudnn_7(tmp_path, cuda12, cudnn7_include, compiler):
    write_header(tmp_path, PARTS)
    (tmp_path / "user.c").write_text(f'#include "{cudnn7_include}/cudnn.h"\n{USER}')
    assert_clean(cuda12, tmp_path, compiler)


CUDA_USER = """
#include <thrust/device_malloc.h>
int stat = cudnnConvolutionBackwardBias(0, 0, 0, 0, 0, CUDNN_RESULT_ACCUMULATE) +
           cudnnConvolutionBackwardBias(0, 0, 0, 0, 0, 0, 0) +
           cudnnAddTensor(0, CUDNN_ADD_SAME_C, 0, 0, 0, 0, 0, 0) + cudnnAddTensor_v3(0, 0, 0, 0, 0, 0, 0);
void allocate(const float **typed, void **plain) {
  thrust::device_malloc<float>(::cudaMalloc(typed, 4) + cudaMalloc(plain, 4));
}
#ifdef __CUDACC_RDC__
__global__ void allocate_in_kernel(void **memory) { cudaMalloc(memory, 4); }
#endif
"""


@pytest.mark.parametrize("relocatable", ["false", "true"])
def test_compiles_as_cuda(tmp_path, cuda13, relocatable):
    write_header(tmp_path, PARTS)
    (tmp_path / "user.cu").write_text(f"#include <cudnn.h>\n{USER}{CUDA_USER}")
    built = cuda13.nvcc("-Xcompiler=-Wall", f"-rdc={relocatable}", "-c", "user.cu", cwd=tmp_path)
    assert (built.returncode, built.stdout) == (0, "")


@pytest.mark.parametrize("part", PARTS)
def test_each_part_names_what_it_requires(tmp_path, cuda13, part):
    write_header(tmp_path, [part])
    assert_clean(cuda13, tmp_path, "gcc")


def build_queries(toolkit, folder: Path, parts: list[str]) -> Path:
    write_header(folder, parts)
    for built in (
        toolkit.host("gcc", "-I.", "-c", HERE / "scripted_queries.c", cwd=folder),
        toolkit.host("gcc", "-I.", "-shared", "-fPIC", HERE / "caller.c", "-o", "caller.so", cwd=folder),
        toolkit.host(
            "g++",
            "-I.",
            HERE / "queries.cpp",
            "scripted_queries.o",
            "./caller.so",
            "-lcudnn",
            "-lcudart",
            cwd=folder,
        ),
    ):
        assert built.returncode == 0, built.stdout
    return folder / "a.out"


@pytest.fixture(scope="module")
def program(toolkit, tmp_path_factory) -> Path:
    parts = [part for part in PARTS if not part.startswith("option_")]
    return build_queries(toolkit, tmp_path_factory.mktemp("queries"), parts)


def observe(program: Path, **environment: str) -> dict[str, int]:
    ran = run(program, cwd=program.parent, **{"CUDAMEND_TUNE_FILE": os.devnull, **environment})
    assert ran.returncode == 0, ran.stdout
    return {name: int(value) for name, value in map(str.split, ran.stdout.splitlines())}


@pytest.fixture(scope="module")
def seen(program) -> dict[str, int]:
    return observe(program)


def test_takes_the_best_algorithm_within_the_limit(seen):
    assert (seen["fastest"], seen["exact_fit"], seen["just_short"]) == (4, 4, 1)


def test_fails_when_nothing_fits(seen):
    assert seen["no_workspace"] == -1


def test_takes_tensor_ops_only_on_request(seen):
    assert seen["own_math"] == 7


def test_passes_over_winograd_where_it_is_inaccurate(seen):
    assert seen["five_by_five"] == 4


def test_sizes_keep_adjacent_workspaces_aligned(seen):
    assert seen["size"] == 1024


def test_a_reshaped_descriptor_gets_a_new_answer(seen):
    assert seen["reshaped"] == 1


def test_asks_once_for_the_whole_program(seen):
    assert (seen["from_c"], seen["ranked_first"], seen["repeated_questions"]) == (4, 6, 0)


def test_threads_share_the_answers(seen):
    assert (seen["wrong_in_threads"], seen["questions_in_threads"]) == (0, 2 * 200)


def test_the_cache_is_bounded(seen):
    assert 2048 < seen["plans"] <= 4096


def test_the_compute_type_follows_the_tensors(seen):
    assert [seen[f"{name}_computes_in"] for name in ("float", "double", "half")] == [FLOAT, DOUBLE, FLOAT]


def test_only_float_is_held_to_fma_math(seen):
    assert [seen[f"{name}_fma"] for name in ("float", "double", "half")] == [1, 0, 0]


@pytest.mark.parametrize(("setting", "is_fp32"), [("1", False), ("0", True), ("", True), ("please", True)])
def test_tf32_is_a_run_time_switch(program, setting, is_fp32):
    assert observe(program, CUDAMEND_TF32=setting)["float_fma"] == is_fp32


def test_the_fused_call_runs_with_the_math_of_its_size_query(seen):
    assert (seen["fused_half_fma"], seen["fused_float_fma"]) == (0, 1)


def test_an_old_trees_math_types_keep_their_meaning(cuda13, tmp_path, seen):
    program = build_queries(cuda13, tmp_path, PARTS)
    names = ("float_default", "float_tensor_op", "float_conversion", "half_tensor_op")
    as_set = [DEFAULT_MATH, TENSOR_OP_MATH, ALLOW_CONVERSION, TENSOR_OP_MATH]
    old, with_tf32 = observe(program), observe(program, CUDAMEND_TF32="1")
    assert [old[name] for name in names] == [FMA_MATH, FMA_MATH, ALLOW_CONVERSION, TENSOR_OP_MATH]
    assert [with_tf32[name] for name in names] == [seen[name] for name in names] == as_set


def test_an_fft_is_expected_to_pay_only_for_deep_layers_and_fast_memory(seen):
    assert [name for name in seen if name.startswith("fft_") and seen[name]] == ["fft_deep"]


def test_verdicts_are_read_back_from_a_damaged_file(program, tmp_path):
    file = tmp_path / "new folder/tuning.txt"
    first = observe(program, CUDAMEND_HOME=str(file.parent), CUDAMEND_TUNE_FILE="")
    file.write_bytes(b"\xff" * 300 + b"\n" + file.read_bytes() + b"0000000000000007 1 1 1")
    second = observe(program, CUDAMEND_TUNE_FILE=str(file))
    assert (first["recalled"], second["recalled"], second["recalled_other"]) == (-1, 642, -1)


def test_version_1_remembers_shapes_until_the_descriptor_goes(seen):
    assert [seen[f"v1_{name}"] for name in ("output", "filter", "input", "left_over")] == [
        2574,
        5342,
        2388,
        0,
    ]


@pytest.mark.parametrize("path", SELFTESTS, ids=lambda path: path.stem)
def test_a_selftest_needs_only_the_parts_that_it_names(tmp_path, cuda13, path):
    write_header(tmp_path, path.read_text().partition("*/")[0].split()[2:])
    built = cuda13.host("g++", "-std=c++11", "-fsyntax-only", "-I.", "-x", "c++", path, cwd=tmp_path)
    assert built.returncode == 0, built.stdout
