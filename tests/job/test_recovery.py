"""Failures that reading the tree cannot foresee, each mended after a real compiler reports it."""

from pathlib import Path

import pytest

from support.building import KERNEL, build
from support.toolkits import run

pytestmark = pytest.mark.toolchain

APP = "app: k.cu\n\tnvcc $(FLAGS) $< -o $@\n"


def recoveries(root, files, *flags):
    report = build(root, files, *flags)
    assert report["ok"], report["said"]
    return report["recoveries"]


@pytest.mark.skipif(Path("/usr/include/lmdb.h").exists(), reason="needs a system without LMDB")
def test_adds_a_dependency_and_remembers_it(tmp_path):
    files = {"Makefile": APP, "k.cu": "#define STORE <lmdb.h>\n#include STORE\n" + KERNEL}
    assert recoveries(tmp_path, files) == ["adding lmdb"]
    assert recoveries(tmp_path, {}) == []


def test_raises_the_standard(tmp_path):
    source = "#if __cplusplus < 201703L\n#error C++17 or later compatible compiler is required\n#endif\n"
    files = {"Makefile": "FLAGS = -std=c++11\n" + APP, "k.cu": source + KERNEL}
    assert recoveries(tmp_path, files) == ["raising the standard to C++17"]


def test_lets_device_code_call_a_constexpr_function_of_the_library(tmp_path):
    source = "#include <algorithm>\n__global__ void cap(int *x) { *x = std::min(x[0], x[1]); }\n"
    assert recoveries(tmp_path, {"Makefile": APP, "k.cu": source + KERNEL}) == [
        "adding --expt-relaxed-constexpr"
    ]


OLD_CXX = {
    "switch.cpp": "void turn(bool &on) { on++; }\n",
    "complex.cpp": "#include <complex>\nvoid set(std::complex<float> &z) { z.real() = 1; }\n",
    "member.cpp": "struct Box { void Box::open(); };\n",
    "windows.cpp": "#include <xlocale.h>\n#include <cmath>\nfloat root(float x) { return std::sqrtf(x); }\n",
}
WITH_HOST_FILES = "app: k.cu $(patsubst %.cpp,%.o,$(wildcard *.cpp))\n\tnvcc $^ -o $@\n"


def test_compiles_old_cxx_in_its_own_dialect_and_remembers_that(tmp_path):
    said = " ".join(recoveries(tmp_path, {"Makefile": WITH_HOST_FILES, "k.cu": KERNEL, **OLD_CXX}))
    assert all(flag in said for flag in ("-std=gnu++14", "-std=gnu++98", "-fpermissive"))
    assert "<locale.h>" in (tmp_path / "windows.cpp").read_text()
    assert recoveries(tmp_path, {"switch.cpp": OLD_CXX["switch.cpp"] + "\n"}) == []


def test_an_argument_of_the_wrong_type_is_never_let_through(tmp_path):
    source = OLD_CXX["member.cpp"] + "void take(int count);\nvoid give(float *data) { take(data); }\n"
    report = build(tmp_path, {"Makefile": WITH_HOST_FILES, "k.cu": KERNEL, "call.cpp": source})
    assert (report["ok"], report["recoveries"]) == (False, [])


def test_chooses_another_compiler(tmp_path):
    source = (
        "#if __GNUC__ > 11\n#error -- unsupported GNU version! "
        "gcc versions later than 11 are not supported!\n#endif\n"
    )
    report = build(tmp_path, {"Makefile": APP, "k.cu": source + KERNEL})
    assert report["ok"] and int(report["toolchain"]["gcc"].split(".")[0]) <= 11, report["said"]


def test_lowers_the_jobs_after_a_kill_and_goes_on_incrementally(tmp_path):
    # Stands in for the kernel, which kills the compiler proper when memory runs out.
    killer = '#!/bin/sh\ncase "$MAKEFLAGS" in *-j4*) kill -9 $$;; esac\nexec "$@"\n'
    makefile = "app: k.o big.o\n\tnvcc $^ -o $@\nk.o: k.cu\n\tnvcc -c $<\n"
    makefile += "big.o: big.cpp k.o\n\tg++ -wrapper sh,killer -c $<\n"
    files = {"Makefile": makefile, "k.cu": KERNEL, "big.cpp": "int big;\n", "killer": killer}
    assert recoveries(tmp_path, files, "-j4") == ["going on with -j2"]
    assert (tmp_path / ".cudamend/build.log").read_text().count("nvcc -c k.cu") == 1


def test_clears_dependency_lists_of_a_toolkit_that_is_gone(tmp_path):
    makefile = "app: k.o\n\tnvcc $^ -o $@\nk.o: k.cu\n\tnvcc -c $<\n-include k.d\n"
    assert recoveries(tmp_path, {"Makefile": makefile, "k.cu": KERNEL}) == []
    stale = {"k.d": "k.o: k.cu /usr/local/cuda-8.0/include/cuda_runtime.h\n"}
    assert recoveries(tmp_path, stale) == ["clearing the stale build cache"]


def test_ports_what_the_scan_missed(tmp_path):
    # Without <cuda.h> the macro is undefined, so the branch for old toolkits is the one compiled.
    source = "void wait() {\n#if CUDA_VERSION < 4000\n  cudaThreadSynchronize();\n#endif\n}\n"
    assert recoveries(tmp_path, {"Makefile": APP, "k.cu": source + KERNEL}) == [
        "porting what the scan missed"
    ]


def test_a_vendored_file_that_the_build_names_is_ported_at_once(tmp_path):
    files = {
        "Makefile": "all:\n\tnvcc k.cu third_party/kit/wait.cu -o app\n",
        "k.cu": KERNEL,
        "third_party/kit/wait.cu": "void wait() { cudaThreadSynchronize(); }\n",
        "third_party/kit/spare.cu": "void wait() { cudaThreadSynchronize(); }\n",
    }
    report = build(tmp_path, files)
    assert (report["ok"], report["recoveries"]) == (True, []), report["said"]
    assert report["changed"] == ["third_party/kit/wait.cu"]


def test_a_new_name_reaches_all_vendored_files_in_one_round(tmp_path):
    files = {
        "Makefile": APP,
        "k.cu": '#include <cub/device/device_scan.cuh>\n#include "third_party/marks/ranges.hpp"\n' + KERNEL,
        "third_party/marks/nvtx3.hpp": "namespace nvtx3 {\nstruct domain {};\n"
        "struct domain_thread_range { domain own; };\n}\n",
        "third_party/marks/ranges.hpp": '#include "nvtx3.hpp"\nusing range = ::nvtx3::domain_thread_range;\n',
    }
    report = build(tmp_path, files)
    assert report["ok"] and report["said"].count("porting what the scan missed") == 1, report["said"]


def test_goes_on_when_a_parallel_build_used_a_header_before_generating_it(tmp_path):
    makefile = (
        "all: made.h app\n"
        "made.h:\n\twhile [ ! -e tried ]; do sleep 0.1; done; touch $@\n"
        "app: k.cu\n\tnvcc $< -o $@ || { touch tried; false; }\n"
    )
    files = {"Makefile": makefile, "k.cu": '#include "made.h"\n' + KERNEL}
    assert recoveries(tmp_path, files, "-j2") == ["going on, now that made.h has been generated"]


def test_searches_a_folder_of_the_tree_that_its_build_forgets(tmp_path):
    files = {"Makefile": APP, "k.cu": '#include "nets/small.h"\n' + KERNEL, "zoo/nets/small.h": ""}
    assert recoveries(tmp_path, files) == ["searching zoo of the tree for nets/small.h"]


def test_adds_a_standard_header_that_another_library_used_to_bring(tmp_path):
    files = {"Makefile": APP, "k.cu": KERNEL + "std::map<int, int> counts;\n"}
    assert len(recoveries(tmp_path, files)) == 1
    assert "#include <cstdio>\n#include <map>\n" in (tmp_path / "k.cu").read_text()


@pytest.mark.parametrize("kind", ["std::uintptr_t", "uint32_t"])
@pytest.mark.parametrize("source", ["k.cu", "k.cpp"])
def test_adds_the_header_of_fixed_widths_beside_a_header_of_cuda(tmp_path, source, kind):
    files = {
        "Makefile": f"app: {source}\n\tnvcc $< -o $@\n",
        source: '#include "state.h"\nint main() { return State().count; }\n',
        "state.h": f"#include <cuda_runtime_api.h>\nstruct State {{ {kind} count; }};\n",
    }
    assert recoveries(tmp_path, files) == ["porting what the scan missed"]


def test_compiles_host_files_as_cuda_where_thrust_needs_that(tmp_path):
    files = {"Makefile": "app: k.cu sum.cpp\n\tnvcc $^ -o $@\n", "k.cu": KERNEL}
    files["sum.cpp"] = "#include <cub/util_ptx.cuh>\n"
    assert recoveries(tmp_path, files) == ["compiling the C++ files that go through nvcc as CUDA"]


def test_keeps_a_bundled_cub_from_the_toolkits_thrust(tmp_path):
    makefile = "app: k.cu pool.o\n\tnvcc -I vendor $^ -o $@\npool.o: pool.cpp\n\tg++ -Ivendor -c $<\n"
    files = {"Makefile": makefile, "vendor/cub/util_namespace.cuh": "#define OLD_CUB 1\n", "vendor/own.h": ""}
    files["k.cu"] = "#include <own.h>\n#include <cub/util_macro.cuh>\n" + KERNEL
    files["pool.cpp"] = "#include <cub/util_namespace.cuh>\nint pool = OLD_CUB;\n"
    assert recoveries(tmp_path, files) == ["preferring the toolkit's CUB and Thrust to those in vendor"]


def test_takes_a_packaged_pybind11_for_a_bundled_one_that_fails(tmp_path):
    files = {
        "Makefile": "app: k.cu bind.o\n\tnvcc $^ -o $@\nbind.o: bind.cpp\n\tg++ -Ivendor/include -c $<\n",
        "k.cu": KERNEL,
        "bind.cpp": "#if !__has_include(<pybind11/gil.h>)\n#include <pybind11/cast.h>\n#endif\n"
        "// Only a later release has gil.h.\n",
        "vendor/include/pybind11/cast.h": "struct Frame;\ninline int line(Frame *f) { return f->line; }\n",
        "vendor/include/pybind11/detail/common.h": "#define PYBIND11_VERSION_MAJOR 2\n"
        "#define PYBIND11_VERSION_MINOR 6\n",
    }
    assert recoveries(tmp_path, files) == ["taking a newer pybind11 than that in vendor/include"]


def test_names_the_type_of_a_maximum_that_became_mixed(tmp_path):
    source = """
        #include <algorithm>
        #include <math.h>
        double fine(double x) { return std::max(x, 1.); }
        double scale(float a, float b) { return std::max(
            std::max(fabs(a), fabs(b)), 1.); }
        int main() {}
    """
    files = {"Makefile": "NVCC = nvcc\napp: a.cpp\n\tg++ $< -o $@\n", "a.cpp": source}
    assert recoveries(tmp_path, files) == ["porting what the scan missed"]
    ported = (tmp_path / "a.cpp").read_text()
    assert ported.count("<double>") == 1 and "std::max<double>(\n" in ported


def test_adds_a_return_whose_absence_crashes_the_program(tmp_path):
    source = """
        #include <cstdio>
        int greet() {
        \tstd::puts("once");
        }
        struct Log { bool close() { std::puts("closed"); } };
        void quiet() {}
        int main() { greet(); Log().close(); }
    """
    files = {"Makefile": "NVCC = nvcc\napp: a.cpp\n\tg++ -O2 $< -o $@\n", "a.cpp": source}
    assert recoveries(tmp_path, files) == ["adding the returns that are missing"]
    assert run("./app", cwd=tmp_path).stdout == "once\nclosed\n"
    ported = (tmp_path / "a.cpp").read_text()
    assert '\tstd::puts("once");\n\treturn 0;\n}' in ported and ported.count("return") == 2


@pytest.mark.parametrize(
    ("name", "header", "product", "release"),
    [("cudaLaunchCooperativeKernelMultiDevice", "cuda_runtime.h", "cuda", "12"),
     ("cudnnCreateAlgorithmDescriptor", "cudnn.h", "cudnn", "8")],
)  # fmt: skip
def test_goes_back_a_release_for_what_no_rule_ports(tmp_path, name, header, product, release):
    source = f"#include <{header}>\nvoid *old = (void *){name};\n{KERNEL}"
    report = build(
        tmp_path, {"Makefile": f"FLAGS = {'-lcudnn' * (product == 'cudnn')}\n{APP}", "k.cu": source}
    )
    assert report["ok"] and report["toolchain"][product].split(".")[0] == release, report["said"]
    assert recoveries(tmp_path, {}) == []


def test_keeps_to_a_release_that_the_user_named(tmp_path):
    source = f"void *old = (void *)cudaLaunchCooperativeKernelMultiDevice;\n{KERNEL}"
    report = build(tmp_path, {"Makefile": APP, "k.cu": source}, "--cuda", "13")
    assert (report["recoveries"], report["diagnoses"][0]["code"]) == ([], "cuda-removed-symbol")


def test_stops_when_a_problem_comes_back(tmp_path):
    source = "#error C++17 or later compatible compiler is required\n"
    report = build(tmp_path, {"Makefile": APP, "k.cu": source})
    assert (report["status"], len(report["recoveries"])) == (1, 1)
    [diagnosis] = report["diagnoses"]
    log = (tmp_path / ".cudamend/build.log").read_text().splitlines()
    assert diagnosis["cause"] == "cxx-standard" and "k.cu:1" in log[diagnosis["line"] - 1]


SWITCHED = {
    "Makefile": """
        ifeq ($(WITH_LOCKS), yes)
        FLAGS += -DWITH_LOCKS
        endif
        _net.so: k.o lock.o
        \tnvcc -shared $^ -o $@
        %.o: %.cu
        \tnvcc -c -Xcompiler -fPIC $(FLAGS) $<
        """,
    "lock.h": "namespace net { extern int lock; }\ninline int take() { return net::lock++; }\n",
    "k.cu": '#include "lock.h"\n__global__ void fill(int *out) { *out = 1; }\nint f() { return take(); }\n',
    "lock.cu": "#ifdef WITH_LOCKS\nnamespace net { int lock; }\n#endif\n",
}


def test_sets_the_switch_that_defines_a_missing_symbol_and_remembers_it(tmp_path):
    assert recoveries(tmp_path, SWITCHED) == ["setting WITH_LOCKS, under which it is defined"]
    assert recoveries(tmp_path, {}) == []
    refused = build(tmp_path, {}, "--set", "WITH_LOCKS=no")
    assert not refused["ok"] and refused["recoveries"] == []
