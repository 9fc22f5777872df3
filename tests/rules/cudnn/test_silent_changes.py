"""What compiles on a new cuDNN and means something else, and what cudnn.h stopped including."""

import pytest

from support.porting import port_tree, write_tree

INCLUDE = "#include <cudnn.h>\n"
CONVOLVES = INCLUDE + "void f() { cudnnConvolutionForward(h, a, xd, x, wd, w, c, algo, s, n, b, yd, y); }\n"
OWN_MATH = "void g() { cudnnSetConvolutionMathType(c, CUDNN_TENSOR_OP_MATH); }\n"
ALLOCATES = "float *f() { float *data; cudaMalloc(&data, 4); return data; }\n"


def test_keeps_fp32_in_a_tree_with_no_removed_call(tmp_path):
    ported = port_tree(tmp_path, {"a.cu": CONVOLVES})
    assert ported.codes == {"cudnn-tf32-default"}
    assert "CUDNN_FMA_MATH" in ported.text("cudamend_cudnn.h")


def test_a_math_type_in_a_dead_branch_does_not_count(tmp_path):
    ported = port_tree(tmp_path, {"a.cu": f"{CONVOLVES}#if CUDNN_MAJOR == 7\n{OWN_MATH}#endif\n"})
    assert ported.codes == {"cudnn-tf32-default"}


@pytest.mark.parametrize(
    ("files", "target"),
    [
        ({"a.cu": CONVOLVES, "b.cu": OWN_MATH + "int exact = CUDNN_FMA_MATH;\n"}, {}),
        ({"a.cu": CONVOLVES}, {"cuda": (10, 2), "cudnn": (7, 6, 5)}),
        ({"a.cu": CONVOLVES}, {"tf32": True}),
    ],
)
def test_math_is_left_alone_unless_tuning_needs_the_header(tmp_path, files, target):
    assert port_tree(tmp_path, files, **target).untouched
    tuned = port_tree(tmp_path, tune=True, **target)
    assert tuned.codes == {"cudnn-untuned"}
    assert "#define CUDAMEND_DEFAULT_TUNE 1" in tuned.text("cudamend_cudnn.h")


def test_restores_the_minimum_epsilon(tmp_path, toolkit):
    write_tree(tmp_path, {"a.cpp": INCLUDE + 'static_assert(CUDNN_BN_MIN_EPSILON == 1e-5, "");\n'})
    assert "static assertion failed" in toolkit.host("g++", "-fsyntax-only", "a.cpp", cwd=tmp_path).stdout
    assert port_tree(tmp_path, **toolkit.target).codes == {"cudnn-bn-epsilon"}
    assert toolkit.host("g++", "-fsyntax-only", "-Werror", "a.cpp", cwd=tmp_path).returncode == 0


def test_leaves_a_trees_own_epsilon_alone(tmp_path):
    own = "#undef CUDNN_BN_MIN_EPSILON\n#define CUDNN_BN_MIN_EPSILON 1e-4\ndouble e = CUDNN_BN_MIN_EPSILON;\n"
    assert port_tree(tmp_path, {"a.cpp": INCLUDE + own}).untouched


AT_LEAST = "#define AT_LEAST(a, b, c) (CUDNN_VERSION >= a * 1000 + b * 100 + c)\n"


@pytest.mark.parametrize(
    ("code", "is_reported"),
    [
        ("int major = CUDNN_VERSION / 1000;", True),
        ("int minor = (cudnnGetVersion() % 1000) / 100;", True),
        ("#if CUDNN_VERSION == 9000\n#endif", True),
        ("#ifdef GPU\n#if 0\n#elif CUDNN_VERSION >= 9100\n#endif\n#endif", True),
        (AT_LEAST + "#if AT_LEAST(9, 1, 0)\n#endif", True),
        (AT_LEAST + "#if AT_LEAST(7, 1, 0)\n#endif", False),
        ("#if CUDNN_VERSION >= 7000 && CUDNN_VERSION < 9000\n#endif", False),
        ("int patch = CUDNN_VERSION % 100; bool same = cudnnGetVersion() == CUDNN_VERSION;", False),
        ("int major = CUDNN_MAJOR >= 9 ? CUDNN_VERSION / 10000 : CUDNN_VERSION / 1000;", False),
        (
            "#if CUDNN_MAJOR < 9\n#if CUDNN_VERSION == 8907\n#endif\nint m = CUDNN_VERSION / 1000;\n#endif",
            False,
        ),
        ("// CUDNN_VERSION / 1000", False),
    ],
)
def test_reports_the_old_version_encoding(tmp_path, code, is_reported):
    ported = port_tree(tmp_path, {"a.cpp": f"{INCLUDE}{code}\n"})
    assert [finding.code for finding in ported.remaining] == ["cudnn-version-encoding"] * is_reported
    assert not ported.changed
    assert port_tree(tmp_path, cuda=(12, 9), cudnn=(8, 9, 7)).untouched


def test_one_runtime_include_serves_all_files_and_the_generated_header_needs_none(tmp_path):
    files = {"net.h": INCLUDE} | {f"{name}.cpp": '#include "net.h"\n' + ALLOCATES for name in "abc"}
    assert port_tree(tmp_path / "plain", files).changed == ["net.h"]
    ported = port_tree(
        tmp_path / "old", files | {"d.cpp": '#include "net.h"\ncudnnConvolutionFwdPreference_t p;\n'}
    )
    assert ported.text("net.h") == f'{INCLUDE}#include "cudamend_cudnn.h"\n'


def test_includes_the_runtime_for_its_overloads(tmp_path, cuda13):
    write_tree(tmp_path, {"net.h": INCLUDE, "a.cpp": '#include "net.h"\n' + ALLOCATES})
    assert "invalid conversion" in cuda13.host("g++", "-fsyntax-only", "a.cpp", cwd=tmp_path).stdout
    assert port_tree(tmp_path).changed == ["net.h"]
    assert cuda13.host("g++", "-fsyntax-only", "a.cpp", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "files",
    [
        {"a.cu": INCLUDE + ALLOCATES},
        {"a.cpp": ALLOCATES},
        {"a.cpp": INCLUDE + '#include "gpu.h"\n' + ALLOCATES, "gpu.h": "#include <cuda_runtime.h>\n"},
        {"a.cpp": INCLUDE + "void f(float *data) { cudaMalloc((void **)&data, 4); }\n"},
        {"a.cpp": INCLUDE + "void f() { void *data; cudaMalloc(&data, 4); }\n"},
    ],
)
def test_adds_no_runtime_include_where_none_is_missing(tmp_path, files):
    assert port_tree(tmp_path, files).untouched


@pytest.mark.parametrize(
    ("tested", "is_restored"), [("CUDNN_VERSION >= 7000", True), ("CUDNN_MAJOR > 7", False)]
)
def test_the_old_epsilon_is_only_for_trees_that_had_it(tmp_path, tested, is_restored):
    files = {"a.cpp": f"{INCLUDE}#if {tested}\ndouble least = CUDNN_BN_MIN_EPSILON;\n#endif\n"}
    assert bool(port_tree(tmp_path, files, only="cudnn-bn-epsilon").changed) == is_restored
