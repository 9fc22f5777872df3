import pytest

from support.compiling import assert_mended
from support.porting import port_tree, write_tree
from support.toolkits import run

VECTORS = """
#include <cassert>
#include <helper_math.h>
#ifdef __CUDACC__
__global__ void shade(float3 *out, int4 *cell) {
  out[0] = normalize(reflect(out[1], out[2])) / 2.0f;
  cell[0] = max(abs(cell[1]), make_int4(min(1, 2)));
}
#endif
int main() {
  float3 a = make_float3(3, 0, -4), b = cross(make_float3(1, 0, 0), make_float3(0, 1, 0));
  assert(length(a) == 5 && (-a).z == 4 && (1.0f - a).x == -2 && (12.0f / a).z == -3 && b.z == 1);
  a *= 2.0f, a -= b;
  assert(a.x == 6 && a.z == -9 && make_float4(a).w == 0 && make_float4(a, 7).w == 7);
  assert(clamp(a, -1.0f, 1.0f).z == -1 && lerp(a, b, 0.5f).z == -4 && fracf(make_float2(-0.25f)).y == 0.75f);
  assert(make_int2(make_float2(-1.5f)).x == -1 && min(make_uint3(4), make_uint3(9, 1, 4)).y == 1);
  assert(dot(make_int4(2), make_int4(1, 2, 3, 4)) == 20 && smoothstep(0.0f, 4.0f, 1.0f) == 0.15625f);
}
"""
CHECKS = """
#include <cstdio>
#include <helper_cuda.h>
#include <helper_functions.h>
int main(int argc, const char **argv) {
  StopWatchInterface *timer = NULL;
  sdkCreateTimer(&timer);
  sdkStartTimer(&timer);
  while (sdkGetTimerValue(&timer) < 1) {}
  sdkStopTimer(&timer);
  assert(sdkGetTimerValue(&timer) == sdkGetAverageTimerValue(&timer));
  sdkResetTimer(&timer);
  assert(sdkGetTimerValue(&timer) == 0 && _ConvertSMVer2Cores(8, 0) == 64);
  std::cout << getCmdLineArgumentInt(argc, argv, "n") << checkCmdLineFlag(argc, argv, "fast")
            << checkCmdLineFlag(argc, argv, "fa") << std::endl;
  checkCudaErrors(cudaSuccess);
  checkCudaErrors(cudaErrorInvalidValue);
}
"""


@pytest.mark.parametrize("name", ["a.cu", "a.cpp"])
def test_vector_arithmetic(tmp_path, cuda13, name):
    assert_mended(tmp_path, {name: VECTORS}, cuda13, "helper_math.h", name)
    assert run("./a.out", cwd=tmp_path).returncode == 0


def test_timers_arguments_and_checks(tmp_path, toolkit):
    assert_mended(tmp_path, {"a.cpp": CHECKS}, toolkit, "helper_cuda.h", "a.cpp")
    done = run("./a.out", "--N=42", "-fast", "-name=7", cwd=tmp_path)
    assert (
        done.returncode == 1 and done.stdout.startswith("4210\n") and "cudaErrorInvalidValue" in done.stdout
    )


def test_the_real_samples_win(tmp_path):
    source = "#include <helper_timer.h>\nint main() { return THEIRS; }\n"
    port_tree(tmp_path / "tree", {"a.cpp": source})
    write_tree(tmp_path, {"samples/helper_timer.h": "#define THEIRS 0\n"})
    assert run("g++", "-fsyntax-only", "-Isamples", "tree/a.cpp", cwd=tmp_path).returncode == 0


def test_leaves_a_copy_in_the_tree_and_a_toolkit_with_samples(tmp_path):
    files = {"a.cu": "#include <helper_cuda.h>\n"}
    assert port_tree(tmp_path, files, cuda=(11, 5)).untouched
    assert port_tree(tmp_path, {"common/helper_cuda.h": ""}).untouched
