import pytest

from cudamend.rules import engine
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from support.porting import port_tree

CREATES = "#include <cublas_v2.h>\nint create(cublasHandle_t *handle) { return cublasCreate(handle); }\n"
MULTIPLIES = """
    #include <cublas_v2.h>
    #include <cuda_runtime_api.h>
    void f(cublasHandle_t handle, float *x, float one) {
      cudaMalloc((void **)&x, 4);
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x, 1, x, 1, &one, x, 1);
    }
"""


@pytest.mark.parametrize("name", ["a.c", "a.cpp"])
def test_handles_get_the_math_mode(tmp_path, toolkit, name):
    ported = port_tree(tmp_path, {name: CREATES}, tf32=True, **toolkit.target)
    assert ported.codes == {"cuda-cublas-tf32"}
    assert "#define CUDAMEND_DEFAULT_TF32 1" in ported.text("cudamend_cublas.h")
    built = toolkit.host("gcc", "-Wall", "-Wextra", "-Werror", "-S", "-o-", name, cwd=tmp_path)
    assert built.returncode == 0 and "cublasSetMathMode" in built.stdout, built.stdout


@pytest.mark.parametrize("name", ["b.c", "b.cpp"])
def test_products_are_padded(tmp_path, toolkit, name):
    old = (
        "#include <cublas.h>\nvoid g(float *x) { cublasSgemm('n', 'n', 1, 1, 1, 1, x, 1, x, 1, 0, x, 1); }\n"
    )
    ported = port_tree(
        tmp_path, {"a.c": CREATES, name: MULTIPLIES, "old.c": old}, tf32=True, **toolkit.target
    )
    assert ported.changed == ["a.c", name, "cudamend_cublas.h"]
    built = toolkit.host("gcc", "-Wall", "-Wextra", "-Werror", "-S", "-o-", name, cwd=tmp_path)
    assert built.returncode == 0 and "cublasSgeam" in built.stdout, built.stdout


def test_a_port_without_the_flag_turns_it_off_again(tmp_path):
    port_tree(tmp_path, {"a.c": CREATES}, tf32=True)
    header = engine.port(SourceTree(tmp_path, Target())).files["cudamend_cublas.h"]
    assert b"#define CUDAMEND_DEFAULT_TF32" not in header


@pytest.mark.parametrize(
    ("extra", "target"),
    [
        ("", {}),
        ("", {"tf32": True, "cuda": (10, 2)}),
        ("int mode = CUBLAS_TF32_TENSOR_OP_MATH;\n", {"tf32": True}),
    ],
)
def test_leaves_alone(tmp_path, extra, target):
    assert port_tree(tmp_path, {"a.c": CREATES + extra}, **target).untouched
