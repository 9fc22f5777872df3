import pytest

from support.compiling import assert_mended
from support.porting import port_tree

GUARD = "#if __CUDACC_VER_MAJOR__ < 8 || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600)"
OWN = "static __inline__ __device__\ndouble atomicAdd(double *sum, double v) {\n  return *sum += v;\n}\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_guards_the_whole_definition(tmp_path, newline):
    ported = port_tree(tmp_path, {"a.cuh": f"// why\n{OWN}int x;\n".replace("\n", newline).encode()})
    assert ported.text("a.cuh") == f"// why\n{GUARD}\n{OWN}#endif\nint x;\n".replace("\n", newline)


def test_guards_a_prototype_that_shares_its_line(tmp_path):
    prototype = "__device__ double atomicAdd(double*, double);"
    ported = port_tree(tmp_path, {"a.cuh": f"int x; {prototype} int y;\n"})
    assert ported.text("a.cuh") == f"int x; \n{GUARD}\n{prototype}\n#endif\n int y;\n"


@pytest.mark.parametrize(
    "code",
    [
        f"namespace mine {{\n{OWN}}}\n",
        f"struct Mine {{\n{OWN}}};\n",
        f"#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\n{OWN}#endif\n",
        f"#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600\n#else\n{OWN}#endif\n",
        f"#ifdef __CUDA_ARCH__\n#if __CUDA_ARCH__ < 600\n{OWN}#endif\n#endif\n",
        f"#if CUDA_VERSION < 8000\n{OWN}#endif\n",
        "__device__ void f(double *p) { atomicAdd((double *)p, 1.0); }\n",
        "__device__ void atomicAdd(long *p, long v) {}\n",
    ],
)
def test_leaves_alone(tmp_path, code):
    assert port_tree(tmp_path, {"a.cuh": code}).untouched


def test_compiles_only_after_the_fix(tmp_path, toolkit):
    program = f"""#include <cuda_fp16.h>
#if __CUDA_ARCH__ < 600
{OWN}#endif
namespace {{
__device__ __half atomicAdd(__half *p, __half v) {{ return *p = v; }}
}}
__global__ void add(double *d, __half *h) {{ atomicAdd(d, 1.0); atomicAdd(h, h[1]); }}
"""
    assert_mended(tmp_path, {"a.cu": program}, toolkit, "atomicAdd", "-c", "a.cu")


def test_only_the_usual_loop_is_safe_to_replace(tmp_path):
    usual = OWN.replace(
        "return *sum += v;", "do old = atomicCAS(); while (x); return __longlong_as_double(old);"
    )
    fixes = {
        finding.path: finding.fix for finding in port_tree(tmp_path, {"a.cu": usual, "b.cu": OWN}).findings
    }
    assert fixes == {"a.cu": "safe", "b.cu": "review"}
