import re
import shutil
from pathlib import Path

import pytest

from cudamend.facts.gpus import Arch
from support.porting import port_tree, write_tree
from support.toolkits import run


def kernel(body: str) -> str:
    return (
        f"__global__ void k(float *g) {{\n  __shared__ float s[64];\n  int t = threadIdx.x;\n  {body}\n}}\n"
    )


UNROLLED = kernel(
    "if (t < 32) { volatile float *v = s; v[t] += v[t + 16]; v[t] += v[t + 8]; v[t] += v[t + 4]; }"
)


STEPS = "s[t] += s[t + 2]; s[t] += s[t + 1];"
FULL = "0xffffffffu"


def stepped(mask: str) -> str:
    return f"s[t] += CUDAMEND_IN_STEP({mask}, s[t + 2]); s[t] += CUDAMEND_IN_STEP({mask}, s[t + 1]);"


@pytest.mark.parametrize(
    ("before", "after", "safety"),
    [
        (f"{STEPS} __syncthreads();", f"{stepped(FULL)} __syncthreads();", "safe"),
        (
            f"if (t < 16) {{ {STEPS} }}",
            f"if (const unsigned lanes = CUDAMEND_LANES({FULL}, t < 16)) {{ {stepped('lanes')} }}\n"
            f"  __syncwarp({FULL});",
            "safe",
        ),
        (
            "for (int d = 16; d; d >>= 1) if (t < d) s[t] += s[t + d]; // sum",
            f"for (int d = 16; d; d >>= 1) if (const unsigned lanes = CUDAMEND_LANES({FULL}, t < d)) "
            f"s[t] += CUDAMEND_IN_STEP(lanes, s[t + d]); // sum\n  __syncwarp({FULL});",
            "safe",
        ),
        (
            "for (int d = 1; d < 32; d *= 2) s[t] += t < d ? 0 : s[t - d];",
            f"for (int d = 1; d < 32; d *= 2) s[t] += CUDAMEND_IN_STEP({FULL}, t < d ? 0 : s[t - d]);\n"
            f"  __syncwarp({FULL});",
            "review",
        ),
        (
            f"for (int i = t; i < 99; i += 64) {{ {STEPS} }}",
            "for (int i = t; i < 99; i += 64) { const unsigned warp_lanes = __activemask(); "
            f"{stepped('warp_lanes')} __syncwarp(warp_lanes); }}",
            "review",
        ),
    ],
)
def test_puts_barriers_around_each_step(tmp_path, before, after, safety):
    ported = port_tree(tmp_path, {"a.cu": kernel(before)})
    assert ported.text("a.cu") == '#include "cudamend_cuda.h"\n' + kernel(after)
    assert [finding.fix for finding in ported.findings] == [safety]


def test_keeps_line_endings_and_a_pragma_with_its_loop(tmp_path):
    loop = "#pragma unroll\r\n\tfor (int d = 16; d; d /= 2)\r\n\t\ts[t] += %s;\r\n"
    head = "__device__ void f(volatile int *s, int t) {\r\n"
    ported = port_tree(tmp_path, {"a.cuh": f"{head}{loop % 's[t + d]'}}}\r\n".encode()})
    assert ported.text("a.cuh").endswith(
        f"{head}\tconst unsigned warp_lanes = __activemask();\r\n"
        f"{loop % 'CUDAMEND_IN_STEP(warp_lanes, s[t + d])'}\t__syncwarp(warp_lanes);\r\n}}\r\n"
    )


def test_ports_code_that_was_written_for_the_emulator_too(tmp_path):
    macro = "#ifdef __DEVICE_EMULATION__\n#define EMUSYNC __syncthreads()\n#else\n#define EMUSYNC\n#endif\n"
    steps = "s[t] += s[t + 2]; EMUSYNC; s[t] += s[t + 1]; EMUSYNC;"
    code = macro + kernel(f"\n#ifndef __DEVICE_EMULATION__\nif (t < 32)\n#endif\n{{ {steps} }}")
    assert port_tree(tmp_path, {"a.cu": code}).text("a.cu").count("CUDAMEND_IN_STEP(lanes, ") == 2


def test_says_that_a_long_step_needs_more_than_a_warp_barrier(tmp_path):
    code = kernel("for (int d = blockDim.x / 2; d; d /= 2) if (t < d) s[t] += s[t + d];")
    (finding,) = port_tree(tmp_path, {"a.cu": code}).findings
    assert finding.fix == "review" and "__syncthreads" in finding.message


STEP_MACRO = "#define STEP(d) s[t] += s[t + d]\n"


@pytest.mark.parametrize(
    ("files", "obstacle"),
    [
        ({"a.cu": kernel(f"if (t > 9) goto end; {STEPS} end: ;")}, "goto"),
        ({"a.cu": kernel("for (int d = 1; d <= t; d *= 2) s[t] += s[t - d];")}, "which lanes"),
        (
            {"a.cu": kernel("for (;;) { s[t] += s[t + 2]; if (g[t]) break; s[t] += s[t + 1]; }")},
            "which lanes",
        ),
        ({"a.cu": f"__host__ __device__ void f(volatile int *s, int t) {{ {STEPS} }}"}, "host"),
        ({"a.cu": STEP_MACRO + kernel("if (t < 32) STEP(32); __syncthreads(); STEP(2); STEP(1);")}, "STEP"),
        ({"a.cu": '#include "a.h"\n' + kernel("STEP(2); STEP(1);"), "a.h": STEP_MACRO}, "STEP"),
    ],
)
def test_says_why_it_has_no_fix(tmp_path, files, obstacle):
    ported = port_tree(tmp_path, files)
    assert not ported.changed
    assert [obstacle in finding.message.partition("no fix")[2] for finding in ported.remaining] == [True]


@pytest.mark.parametrize(
    "code",
    [
        kernel("s[t] += s[t + 16]; __syncwarp(); s[t] += s[t + 8];"),
        kernel("for (int d = 32; d > 0; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); }"),
        kernel("s[t] += s[t + 256]; s[t] += s[t + 128];"),
        kernel("g[t] += g[t + 16]; g[t] += g[t + 8];"),
        kernel("if (t == 0) for (int i = 1; i < 64; ++i) s[i] += s[i - 1];"),
        kernel("if (g) s[t] += s[t + 16]; else s[t] += s[t + 8];"),
        kernel("s[4 * t] += s[4 * t + 1]; s[4 * t] += s[4 * t + 2];"),
        kernel("for (int d = 32; d; d /= 2) { if (t < d) { s[t] += s[t + d]; __syncthreads(); } }"),
        kernel("volatile float *flag = s; while (!flag[t]) {}"),
        f"#if __CUDA_ARCH__ < 300\n{UNROLLED}#endif\n",
    ],
)
def test_leaves_alone(tmp_path, code):
    assert port_tree(tmp_path, {"a.cu": code}).untouched


def test_leaves_alone_for_a_gpu_before_volta(tmp_path):
    assert port_tree(tmp_path, {"a.cu": UNROLLED}, cuda=(12, 9), archs=(Arch(61),)).untouched


REDUCTIONS = Path(__file__).with_name("warp_reductions.cu").read_text()
KERNELS = re.findall(r"__global__ void (\w+)", REDUCTIONS)


def test_every_common_shape_is_ported_and_compiles(tmp_path, cuda13):
    ported = port_tree(tmp_path, {"a.cu": REDUCTIONS})
    assert len(ported.findings) == len(KERNELS) and not ported.remaining
    built = cuda13.nvcc("-Xcompiler=-Wall,-Wshadow", "-c", "a.cu", cwd=tmp_path)
    assert (built.returncode, built.stdout) == (0, "")


def wrong_when_lanes_drift(root: Path) -> set[str]:
    code = re.sub(
        r"(\S+)<<<1, (\w+)>>>(.*);", r"drifting::launch(\2, [&] { \1\3; });", (root / "a.cu").read_text()
    )
    write_tree(root, {"on_cpu.cxx": code})
    built = run("g++", f"-I{Path(__file__).with_name('drifting')}", "on_cpu.cxx", cwd=root)
    (root / "on_cpu.cxx").unlink()
    assert built.returncode == 0, built.stdout
    runs = [run("./a.out", cwd=root), run("./a.out", cwd=root, REVERSED="1")]
    assert [ran.returncode for ran in runs] == [0, 0], runs
    return {name for name in KERNELS if not all(f"{name}: 0 wrong" in ran.stdout for ran in runs)}


def test_the_numbers_are_right_however_lanes_drift_only_after_the_fix(tmp_path):
    assert wrong_when_lanes_drift(write_tree(tmp_path, {"a.cu": REDUCTIONS})) == set(KERNELS)
    port_tree(tmp_path)
    assert wrong_when_lanes_drift(tmp_path) == set()


@pytest.mark.parametrize("optimisation", ["-O2", "-G"])
def test_the_races_are_gone_and_the_numbers_stay(tmp_path, gpu, optimisation):
    sanitizer = shutil.which("compute-sanitizer") or gpu.nvcc_path.with_name("compute-sanitizer")

    def build():
        built = gpu.nvcc(optimisation, "a.cu", cwd=tmp_path)
        assert built.returncode == 0, built.stdout

    def racecheck(*kernels):
        report = run(sanitizer, "--tool", "racecheck", "./a.out", *kernels, cwd=tmp_path).stdout
        assert "RACECHECK SUMMARY" in report, report
        return report

    write_tree(tmp_path, {"a.cu": REDUCTIONS})
    build()
    assert [name for name in KERNELS if "Race reported" not in racecheck(name)] == []
    port_tree(tmp_path, **gpu.target)
    build()
    assert "RACECHECK SUMMARY: 0 hazards" in racecheck()
    assert run("./a.out", cwd=tmp_path).stdout.splitlines() == [f"{name}: 0 wrong" for name in KERNELS]
