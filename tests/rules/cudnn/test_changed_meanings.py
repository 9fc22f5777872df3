"""Calls that mean something else since some release: ported for older trees, or else reported."""

import pytest

from cudamend import compat
from cudamend.settings import load_settings
from support.porting import port_tree
from support.toolkits import run

PORTED, REPORTED, LEFT = "ported", "reported", "left"
OLD_FILTER = "cudnnSetFilter4dDescriptor(w, t, 1, 1, 1, 1);"
NEW_FILTER = "cudnnSetFilter4dDescriptor(w, t, CUDNN_TENSOR_NCHW, 1, 1, 1, 1);"
OLD_QUERY = "cudnnGetConvolutionForwardAlgorithm(h, x, w, c, y, p, 0, &algo);"
OWN_MATH = """cudnnSetConvolutionMathType(c, CUDNN_DEFAULT_MATH);
cudnnConvolutionForward(h, a, xd, x, wd, w, c, algo, s, n, b, yd, y);"""
INFERENCE = "cudnnBatchNormalizationForwardInference(h, m, a, b, xd, x, yd, y, d, s, o, mean, inverse, e);"
WEIGHT = """cudnnGetRNNLinLayerMatrixParams(h, rnn, 0, xd, wd, w, 0, shape, &matrix);
cudnnGetFilterNdDescriptor(shape, 3, &type, &format, &rank, dims);"""
RNN_5 = "cudnnSetRNNDescriptor(rnn, 8, 1, dropout, input, direction, cell, type);"
RNN_7 = "cudnnSetRNNDescriptor_v6(h, rnn, 8, 1, dropout, input, direction, cell, algo, type);"


def function(*statements: str) -> str:
    return "#include <cudnn.h>\nvoid f() {\n" + "\n".join(statements) + "\n}\n"


def outcome(root, code: str, part: str, call: str, elsewhere: str, **target) -> str:
    ported = port_tree(root, {"a.cpp": function(call), "b.cpp": function(elsewhere)}, **target)
    header = root / "cudamend_cudnn.h"
    if header.exists() and part in compat.parts_in(header.read_bytes()):
        assert code in ported.codes
        return PORTED
    return REPORTED if code in {finding.code for finding in ported.remaining} else LEFT


@pytest.mark.parametrize(
    ("elsewhere", "expected"),
    [
        (OLD_QUERY, PORTED),
        (f"#if CUDNN_VERSION >= 7000\n{OLD_QUERY}\n#endif", PORTED),
        ("", REPORTED),
        ("cudnnAddTensor(h, a, bd, b, a, yd, y);", REPORTED),
        (f"{OLD_QUERY} int exact = CUDNN_FMA_MATH;", REPORTED),
        ("int exact = CUDNN_FMA_MATH;", LEFT),
        (f"#if CUDNN_MAJOR <= 7\n{OLD_QUERY}\n#endif", LEFT),
        ("#if CUDNN_VERSION >= 90100\n#endif", LEFT),
        ("#if CUDNN_VERSION_MIN(8, 0, 0)\n#endif", LEFT),
        ("// CUDNN_FMA_MATH, CUDNN_MAJOR >= 8", REPORTED),
    ],
)
def test_a_trees_own_math_type(tmp_path, elsewhere, expected):
    assert outcome(tmp_path, "cudnn-tf32-default", "option_old_math", OWN_MATH, elsewhere) == expected


def test_an_old_tree_ported_with_tf32_can_still_turn_it_off(tmp_path):
    ported = port_tree(tmp_path, {"a.cpp": function(OWN_MATH, OLD_QUERY)}, tf32=True)
    header = ported.text("cudamend_cudnn.h")
    assert header.index("#define CUDAMEND_OLD_MATH") < header.index("#ifdef CUDAMEND_OLD_MATH")


def test_the_fused_call_is_adapted_where_it_is_used(tmp_path):
    port_tree(tmp_path, {"a.cpp": function(OLD_QUERY)})
    header = tmp_path / "cudamend_cudnn.h"
    assert "fused_convolution" not in compat.parts_in(header.read_bytes())
    port_tree(tmp_path, {"b.cpp": function("cudnnConvolutionBiasActivationForward(h);")})
    assert "fused_convolution" in compat.parts_in(header.read_bytes())


@pytest.mark.parametrize(
    ("elsewhere", "expected"),
    [
        (OLD_FILTER, PORTED),
        ("cudnnAddTensor_v3(h, a, bd, b, a, yd, y);", PORTED),
        ("", REPORTED),
        ("cudnnSetFilter4dDescriptor_v4(w, t, f, 1, 1, 1, 1);", REPORTED),
        (f"#ifdef LEGACY\n{OLD_FILTER}\n#else\n{NEW_FILTER}\n#endif", REPORTED),
        (NEW_FILTER, LEFT),
        (f"{NEW_FILTER} cudnnAddTensor(h, a, bd, b, a, yd, y);", LEFT),
        (f"#define IF_3(x)\n{NEW_FILTER} IF_3(cudnnAddTensor_v3)(h);", LEFT),
        (f"#if CUDNN_VERSION < 5000\n{OLD_FILTER}\n#endif", LEFT),
        ("cudnnDropoutDescriptor_t dropout;", LEFT),
    ],
)
def test_the_running_statistic(tmp_path, elsewhere, expected):
    assert outcome(tmp_path, "cudnn-bn-statistic", "old_batch_norm", INFERENCE, elsewhere) == expected


def test_training_without_a_running_statistic_is_left(tmp_path):
    call = (
        "cudnnBatchNormalizationForwardTraining(h, m, a, b, xd, x, yd, y, d, s, o, 1, NULL, NULL, e, m, v);"
    )
    assert outcome(tmp_path, "cudnn-bn-statistic", "old_batch_norm", call, OLD_FILTER) == LEFT


@pytest.mark.parametrize(
    ("reading", "elsewhere", "expected"),
    [
        ("fill(matrix, dims[0]);", RNN_5, PORTED),
        ("fill(matrix, dims[0]);", RNN_7, REPORTED),
        ("fill(matrix, dims[0] * dims[1]);", RNN_7, REPORTED),
        ("int dims[3]; dims[0] = 0; fill(matrix, dims[0] * dims[1] * dims[2]);", RNN_7, LEFT),
        ("fill(matrix, dims[1]);", f"{RNN_7} cudnnSetRNNProjectionLayers(h, rnn, 4, 0);", LEFT),
        ("fill(matrix, dims[1]);", "#if CUDNN_VERSION >= 7100\n#endif", LEFT),
    ],
)
@pytest.mark.parametrize("cudnn", [(8, 9, 7), (9, 20)])
def test_the_shape_of_an_rnn_weight(tmp_path, reading, elsewhere, expected, cudnn):
    found = outcome(
        tmp_path, "cudnn-rnn-weight-shape", "rnn_flat_weights", WEIGHT + reading, elsewhere, cudnn=cudnn
    )
    assert found == expected


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("4", [PORTED, PORTED, PORTED]),
        ("7", [LEFT, REPORTED, PORTED]),
        ("7.0", [LEFT, PORTED, PORTED]),
        ("7.1", [LEFT, LEFT, PORTED]),
        ("8", [LEFT, LEFT, LEFT]),
    ],
)
def test_the_user_can_name_the_release(tmp_path, release, expected):
    named = load_settings(tmp_path, {"written_for": [f"cuDNN={release}"]}).written_for
    cases = [
        ("cudnn-bn-statistic", "old_batch_norm", INFERENCE),
        ("cudnn-rnn-weight-shape", "rnn_flat_weights", f"{WEIGHT} fill(matrix, dims[0]);"),
        ("cudnn-tf32-default", "option_old_math", OWN_MATH),
    ]
    assert [outcome(tmp_path / case[1], *case, "", written_for=named) for case in cases] == expected


RNN_MATH = """
    #include <cudnn.h>
    int main() {
      cudnnRNNDescriptor_t rnn;
      cudnnMathType_t math;
      cudnnCreateRNNDescriptor(&rnn);
      if (!rnn) cudnnSetRNNDescriptor_v6(0, rnn, 8, 1, 0, CUDNN_LINEAR_INPUT, CUDNN_UNIDIRECTIONAL, CUDNN_GRU,
                                         CUDNN_RNN_ALGO_STANDARD, CUDNN_DATA_FLOAT);
      cudnnSetRNNDescriptor_v8(rnn, CUDNN_RNN_ALGO_STANDARD, CUDNN_GRU, CUDNN_RNN_DOUBLE_BIAS,
                               CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
                               CUDNN_DEFAULT_MATH, 8, 8, 8, 1, 0, 0);
      if (cudnnSetRNNMatrixMathType(rnn, CUDNN_DEFAULT_MATH)) return 9;
      cudnnGetRNNMatrixMathType(rnn, &math);
      return math;
    }
"""


def test_an_rnns_own_default_math_is_fp32_on_cudnn_8(tmp_path, cuda12):
    port_tree(tmp_path, {"a.cpp": RNN_MATH}, **cuda12.target)
    built = cuda12.host("g++", "a.cpp", "-lcudnn", cwd=tmp_path)
    assert built.returncode == 0, built.stdout
    maths = [run("./a.out", cwd=tmp_path, CUDAMEND_TF32=setting).returncode for setting in ("0", "1")]
    assert maths == [3, 0], "CUDNN_FMA_MATH, then CUDNN_DEFAULT_MATH"
