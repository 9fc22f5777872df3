import pytest

from cudamend.facts.gpus import Arch
from support.compiling import assert_mended
from support.porting import port_tree
from support.toolkits import run

FULL, ROW, ACTIVE = "0xffffffffu", "CUDAMEND_ROW_MASK", "__activemask()"
REDUCE = """__device__ float reduce(float v) {
  for (int d = warpSize / 2; d > 0; d /= 2) v += __shfl_down(v, d);
  return v;
}
"""


def kernel(body: str) -> str:
    return f"__global__ void k(float *x, int n) {{\n  float v = x[0];\n  {body}\n}}\n"


@pytest.mark.parametrize(
    ("code", "mask", "safety"),
    [
        (kernel("v = __shfl_down(v, 1);"), FULL, "safe"),
        (kernel("if (threadIdx.x >= n) return; v = __shfl_down(v, 1);"), FULL, "safe"),
        (kernel("for (int i = blockIdx.x; i < n; i += gridDim.x) { v = __shfl_down(v, 1); }"), FULL, "safe"),
        (REDUCE + kernel("v = reduce(v);"), FULL, "safe"),
        ("#define DOWN(v) __shfl_down(v, 1)\n" + kernel("v = DOWN(v);"), FULL, "safe"),
        (REDUCE + "struct F { __device__ void operator()() { reduce(1); __syncthreads(); } };", FULL, "safe"),
        (REDUCE + kernel("int warp = threadIdx.x / 32; if (warp == 0) v = reduce(v);"), ROW, "review"),
        (kernel("int t = threadIdx.x; if (t < 32) { v = __shfl_down(v, 1); }"), ROW, "review"),
        (kernel("if (threadIdx.x < 16) v = __shfl_down(v, 1);"), ACTIVE, "review"),
        (kernel("if (threadIdx.x + 1 < 32) v = __shfl_down(v, 1);"), ACTIVE, "review"),
        (kernel("if (threadIdx.x & 1) { v = 0; } else { v = __shfl_down(v, 1); }"), ACTIVE, "review"),
        (kernel("v = threadIdx.x < n ? __shfl_down(v, 1) : 0;"), ACTIVE, "review"),
        (kernel("for (int i = threadIdx.x; i < n; i += 32) { v += __shfl_down(v, 1); }"), ACTIVE, "review"),
        (
            kernel("for (int i = 0; i < n; ++i) { if (x[i]) break; v += __shfl_down(v, 1); }"),
            ACTIVE,
            "review",
        ),
        (kernel("int m = 0; if (threadIdx.x) m = 1; if (m) { v = __shfl_down(v, 1); }"), ACTIVE, "review"),
        (kernel("KERNEL_LOOP(i, n) { v = __shfl_down(v, 1); }"), ACTIVE, "review"),
        (REDUCE + kernel("v = reduce(v); if (threadIdx.x < n) v = reduce(v);"), ACTIVE, "review"),
        (
            "__device__ float f(float v) { if (v < 0) return 0; return __shfl_down(v, 1); }\n"
            + kernel("f(v);"),
            ACTIVE,
            "review",
        ),
    ],
)
def test_chooses_the_mask(tmp_path, code, mask, safety):
    ported = port_tree(tmp_path, {"a.cu": code})
    assert f"__shfl_down_sync({mask}, v, " in ported.text("a.cu")
    assert [finding.fix for finding in ported.findings] == [safety]


SHUFFLE = "v = __shfl_down(v, 1);"
HELPER = "__device__ float sum(float v, int width) { for (; width; width /= 2) " + SHUFFLE + " return v; }\n"


def mask_in(tmp_path, code):
    text = port_tree(tmp_path, {"a.cu": code}).text("a.cu")
    return next(mask for mask in (FULL, ROW, ACTIVE) if f"__shfl_down_sync({mask}, v, " in text)


@pytest.mark.parametrize(
    ("outside", "body"),
    [
        ("", f"if (threadIdx.x >= n) goto done; {SHUFFLE} done: x[0] = v;"),
        ("#define EACH(i) for (int i = threadIdx.x; i < n; i += 32)", f"EACH(i) {SHUFFLE}"),
        ("", f"CUDA_KERNEL_LOOP(i, n) {SHUFFLE}"),
        ("#define FIRST if (threadIdx.x == 0)", f"FIRST {SHUFFLE}"),
        ("#ifdef A\n#define FIRST if (threadIdx.x)\n#else\n#define FIRST\n#endif", f"FIRST {SHUFFLE}"),
        ("#define ODD(code) if (threadIdx.x & 1) { code }", f"ODD({SHUFFLE})"),
        ("", "WHEN(threadIdx.x, v = __shfl_down(v, 1));"),
        ("#define SKIP if (threadIdx.x >= n) continue", f"for (int r = 0; r < 4; ++r) {{ SKIP; {SHUFFLE} }}"),
        ("", f"for (int r = 0; r < 4; ++r) {{ SKIP_TAIL(n); {SHUFFLE} }}"),
        ("", f"for (int r = 0; r < 4; ++r) {{ {SHUFFLE} if (v > 0) break; }}"),
        ("", f"do {SHUFFLE} while (v > 0);"),
        ("", "while (__shfl_down(v, 1) > 0) {}"),
        ("", f"switch (threadIdx.x) {{ case 0: {SHUFFLE} }}"),
        ("", f"auto f = [&] {{ {SHUFFLE} }}; if (threadIdx.x) f();"),
        ("", f"if (threadIdx.x)\n#ifdef A\nv = 0;\n#else\n{SHUFFLE}\n#endif\n"),
        ("", f"if (threadIdx.x)\n#ifdef A\nv = 0;\n#endif\n{SHUFFLE}"),
        ("#define LANE (threadIdx.x & 31)", f"if (LANE < 16) {SHUFFLE}"),
        ("__device__ int *LIMIT;", f"if (LIMIT[threadIdx.x]) {SHUFFLE}"),
        ("", f"if (threadIdx.x / 16 == 0) {SHUFFLE}"),
        ("", f"if (threadIdx.x * 2 < 32) {SHUFFLE}"),
        ("", f"float t = threadIdx.x; if (t / 32 < 0.5f) {SHUFFLE}"),
        ("#define WARP_SIZE 16", f"if (threadIdx.x < WARP_SIZE) {SHUFFLE}"),
        (HELPER, "v = sum(v, threadIdx.x);"),
        (HELPER + "__device__ float (*pointer)(float, int) = sum;", "v = sum(v, 16);"),
        (f"__device__ void f(float v) {{ if (v) return; __syncthreads(); {SHUFFLE} }}", "f(v);"),
    ],
)
def test_doubts_code_that_some_lanes_may_pass_by(tmp_path, outside, body):
    assert mask_in(tmp_path, f"{outside}\n{kernel(body)}") == ACTIVE


@pytest.mark.parametrize(
    "change",
    [
        "by_reference(m);",
        "of_a_library(m);",
        "by_pointer(&m);",
        "int &alias = m; alias = threadIdx.x;",
        'asm("mov.u32 %0, %%laneid;" : "=r"(m));',
        "for (m = 0; m < x[threadIdx.x]; ++m) {}",
        "while (x[threadIdx.x] > m) m++;",
        "for (; m < 9; ++m) if (x[m] > threadIdx.x) break;",
        "threadIdx.x && (m = 1);",
        "SET(m);",
        "(threadIdx.x ? m : n) = 1;",
        "[&] { m = 1; }();",
        "int other = 0; for (int r = 0; r < 2; ++r) { m = other; other = threadIdx.x; }",
    ],
)
def test_doubts_a_variable_that_lanes_may_change_apart(tmp_path, change):
    outside = "__device__ void by_reference(int &out);\n#define SET(a) (a) += threadIdx.x\n"
    assert mask_in(tmp_path, outside + kernel(f"int m = 0; {change} if (m < 16) {SHUFFLE}")) == ACTIVE


@pytest.mark.parametrize(
    ("outside", "body", "mask"),
    [
        (HELPER, "v = sum(v, 16) + sum(v, n);", FULL),
        ("#define SUM(v) do { for (int d = 16; d; d /= 2) " + SHUFFLE + " } while (0)", "SUM(v);", FULL),
        ("const int width = 32;", f"\n#pragma unroll\nfor (int d = width / 2; d; d >>= 1) {SHUFFLE}", FULL),
        ("", f"for (int i = threadIdx.x; i < n; ++i) {{}} for (int i = 0; i < n; ++i) {SHUFFLE}", FULL),
        ("", f"for (int r = 0; r < n; ++r) {{ {SHUFFLE} if (threadIdx.x) continue; x[r] = v; }}", FULL),
        ("__device__ void use(int value);", f"use(n); if (min(n, 8) > blockIdx.x) {SHUFFLE}", FULL),
        ("", f"while (n--)\n#ifdef A\nv = 0;\n#else\n{SHUFFLE}\n#endif\n", FULL),
        ("template <int size>", f"if (size >= 64 && n) {SHUFFLE}", FULL),
        ("", "v = n > 1 ? __shfl_down(v, 1) : 0;", FULL),
        ("", f"if (threadIdx.y < n) {SHUFFLE}", ROW),
        ("", f"int warp = (blockIdx.x * blockDim.x + threadIdx.x) >> 5; if (warp < n) {SHUFFLE}", ROW),
    ],
)
def test_proves_that_lanes_stay_together(tmp_path, outside, body, mask):
    assert mask_in(tmp_path, f"{outside}\n{kernel(body)}") == mask


def test_does_not_define_a_masked_overload_twice(tmp_path):
    overloads = """
        __device__ Half __shfl_up_sync(unsigned mask, const Half var, int by) { return var; }
        __device__ Half __shfl_up(const Half var, int by) { return __shfl_up(var.bits, by); }
        """
    assert port_tree(tmp_path, {"a.cuh": overloads}).untouched


def test_reports_ptx_under_a_predicate(tmp_path):
    ported = port_tree(tmp_path, {"a.cu": kernel('asm("@p shfl.up.b32 %0, %0, 1, 0;" : "+f"(v));')})
    assert not ported.changed and ported.remaining


@pytest.mark.parametrize(
    "code",
    [
        kernel("\n#ifdef NET_WITH_HIP\nv = __shfl(v, 1);\n#endif\n"),
        kernel("\n#if !defined(NET_HIPCC)\nv = 0;\n#else\nv = __shfl(v, 1);\n#endif\n"),
        kernel("\n#ifdef USE_ROCM\nv = __shfl(v, 1);\n#endif\n"),
        kernel("v = __shfl_down_sync(~0u, v, 1);"),
        kernel("\n#if __CUDA_ARCH__ < 700\nv = __shfl(v, 1);\n#endif\n"),
        kernel("\n#if CUDA_VERSION >= 9000\nv = __shfl_sync(~0u, v, 1);\n#else\nv = __shfl(v, 1);\n#endif\n"),
        "#define __any(p) __any_sync(~0u, p)\n" + kernel("v = __any(n);"),
        "__device__ int __all(int p) { return __all_sync(~0u, p); }\n" + kernel("v = __all(n);"),
        kernel('v = lanes.__any(n); printf("shfl.up.b32 a, b, c, d;");'),
        kernel('asm("shfl.sync.up.b32 %0, %0, 1, 0, -1;" : "+f"(v));'),
    ],
)
def test_leaves_alone(tmp_path, code):
    assert port_tree(tmp_path, {"a.cu": code}).untouched


def test_leaves_alone_for_a_gpu_before_volta(tmp_path):
    assert port_tree(
        tmp_path, {"a.cu": kernel("v = __shfl(v, 1);")}, cuda=(12, 9), archs=(Arch(61),)
    ).untouched


@pytest.mark.parametrize("name", ["shfl.sync.up.b32", "shfl.up.sync.b32", "shfl.idx.b32.sync"])
def test_leaves_ptx_that_has_its_mask(tmp_path, name):
    assert port_tree(tmp_path, {"a.cu": kernel(f'asm("{name} %0, %0, 1, 0, -1;" : "+f"(v));')}).untouched


def test_leaves_a_class_of_the_same_name(tmp_path):
    assert port_tree(tmp_path, {"a.cuh": "struct __any { __any(...); };\n"}).untouched


def test_reports_ptx_whose_operands_are_spread_over_literals(tmp_path):
    ported = port_tree(tmp_path, {"a.cu": kernel('asm("shfl.up.b32 %0, %0," " 1, 0;" : "+f"(v));')})
    assert not ported.changed and "last operand" in ported.remaining[0].message


PROGRAM = r"""
    #include <cmath>
    #include <cstdio>

    __device__ inline double __shfl_down(double v, unsigned int delta, int width = 32) {
      return __hiloint2double(__shfl_down(__double2hiint(v), delta, width),
                              __shfl_down(__double2loint(v), delta, width));
    }
    __device__ inline float2 __shfl_xor(float2 v, int lanes) {
      return make_float2(__shfl_xor(v.x, lanes), __shfl_xor(v.y, lanes));
    }
    template <typename T> __device__ T warp_sum(T v) {
      for (int delta = 16; delta > 0; delta >>= 1) v += __shfl_down(v, delta);
      return v;
    }
    template <typename T> __device__ T block_sum(T v) {
      __shared__ T partial[32];
      const int warp = threadIdx.x / warpSize;
      v = warp_sum(v);
      if (threadIdx.x % 32 == 0) partial[warp] = v;
      __syncthreads();
      v = threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0;
      if (warp == 0) v = warp_sum(v);
      return v;
    }
    __global__ void run(int n, double *out) {
      double sum = 0;
      for (int i = threadIdx.x; i < n; i += blockDim.x) sum += 1.0 / (i + 1);
      const double wide = block_sum(sum), narrow = block_sum((float)sum);
      const float2 swapped = __shfl_xor(make_float2(threadIdx.x, 0), 5);
      int seen = 0;
      int up = __shfl(threadIdx.x, 7) + __shfl_up(1, 1) + __any(threadIdx.x == 9) + __all(threadIdx.x);
      asm volatile("shfl.idx.b32 %0, %1, 3, 31;" : "=r"(seen) : "r"(threadIdx.x * 10));
      if (threadIdx.x < 12) seen += __ballot(threadIdx.x & 1);
      __syncthreads();
      if (threadIdx.x == 0) out[0] = wide, out[1] = narrow, out[2] = swapped.x + up + seen;
    }
    int main() {
      double *out, got[3], sum = 0;
      cudaMalloc(&out, sizeof got);
      run<<<1, 128>>>(1003, out);
      cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
      for (int i = 0; i < 1003; ++i) sum += 1.0 / (i + 1);
      std::printf("%g %g %g", std::fabs(got[0] / sum - 1), std::fabs(got[1] / sum - 1), got[2]);
    }
    """


def test_compiles_only_after_the_fix(tmp_path, toolkit):
    assert_mended(tmp_path, {"a.cu": PROGRAM}, toolkit, "__shfl", "-c", "a.cu")


def test_ported_reductions_match_the_cpu(tmp_path, gpu):
    assert_mended(tmp_path, {"a.cu": PROGRAM}, gpu, "__shfl", "a.cu")
    wide, narrow, exchanged = map(float, run(tmp_path / "a.out", cwd=tmp_path).stdout.split())
    assert wide < 1e-10 and narrow < 2e-5
    assert exchanged == 5 + (7 + 1 + 1 + 0) + 30 + 0b101010101010


def test_leaves_hip_code_alone(tmp_path):
    include = "#include <hip/hip_runtime.h>\n"
    assert port_tree(tmp_path, {"a.cuh": f"#pragma once\n{include}{REDUCE}"}).untouched
    assert port_tree(tmp_path, {"a.cuh": f"#ifdef USE_ROCM\n{include}#endif\n{REDUCE}"}).changed
