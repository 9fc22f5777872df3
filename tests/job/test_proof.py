"""A build that ends well has made every product from today's source, with today's toolchain and switches."""

import json
import shutil
import sys

import pytest

from support.building import build, cudamend
from support.packages import user_python, write_torch
from support.porting import write_tree
from support.toolkits import run

pytestmark = pytest.mark.toolchain

LAUNCH = "__global__ void twice(float *x) { x[0] *= 2; }\nvoid launch() { twice<<<1, 1>>>(0); }\n"
MAIN = """
    #include <cstdio>
    #include "value.h"
    void launch();
    int main(int count, char **) {
    #ifdef GPU
      if (count > 9) launch();
      std::printf("gpu %d", VALUE);
    #endif
    }
    """
# It tracks no header, and builds for the CPU unless it is told otherwise.
FORGETFUL = {
    "Makefile": """
        GPU = 0
        ifeq ($(GPU),1)
        FLAGS = -DGPU
        OBJECTS = k.o -lcudart
        app: k.o
        endif
        app: main.o
        \tg++ main.o $(OBJECTS) -o app
        main.o: main.cpp
        \tg++ $(FLAGS) -c main.cpp
        k.o: k.cu
        \tnvcc -c k.cu
        """,
    "main.cpp": MAIN,
    "value.h": "#define VALUE 1\n",
    "k.cu": LAUNCH,
}


def output_after(root, files=None, *flags):
    report = build(root, files, *flags)
    assert report["ok"], report["said"]
    return run(root / "app", cwd=root).stdout


def codes(report):
    assert (report["ok"], report["status"]) == (False, 1), report["said"]
    return [diagnosis["code"] for diagnosis in report["diagnoses"]]


def origin_check(root):
    checks = json.loads(cudamend("verify", root, "--format", "json").stdout)["checks"]
    return next(check for check in checks if check["name"] == "origin")


def test_a_header_that_the_makefile_does_not_track_counts(tmp_path):
    assert output_after(tmp_path, FORGETFUL) == "gpu 1"
    kernel = (tmp_path / "k.o").stat().st_mtime_ns
    write_tree(tmp_path, {"value.h": "#define VALUE 2\n"})
    assert "value.h has changed" in origin_check(tmp_path)["detail"]
    assert output_after(tmp_path) == "gpu 2"
    assert (origin_check(tmp_path)["status"], (tmp_path / "k.o").stat().st_mtime_ns) == ("passed", kernel)


def test_what_a_plain_make_left_is_made_again(tmp_path):
    output_after(tmp_path, FORGETFUL)
    assert run("make", "-B", cwd=tmp_path).returncode == 0 and run("./app", cwd=tmp_path).stdout == ""
    assert origin_check(tmp_path)["status"] == "failed"
    assert output_after(tmp_path) == "gpu 1"


def test_an_edit_of_the_makefiles_flags_counts(tmp_path):
    output_after(tmp_path, FORGETFUL | {"value.h": "#ifndef VALUE\n#define VALUE 1\n#endif\n"})
    assert (
        output_after(tmp_path, {"Makefile": FORGETFUL["Makefile"].replace("-DGPU", "-DGPU -DVALUE=5")})
        == "gpu 5"
    )


def test_a_rule_without_prerequisites_is_run_again(tmp_path):
    files = FORGETFUL | {"Makefile": "app:\n\tnvcc -DGPU main.cpp k.cu -o app\n"}
    assert output_after(tmp_path, files) == "gpu 1"
    assert output_after(tmp_path, {"value.h": "#define VALUE 2\n"}) == "gpu 2"


@pytest.mark.parametrize("prerequisites", ["main.cpp", ""])
def test_a_program_from_before_cudamend_is_made_again(tmp_path, prerequisites):
    makefile = (
        f"all: app k.o\napp: {prerequisites}\n\tnvcc -DGPU main.cpp k.cu -o app\nk.o:\n\tnvcc -c k.cu\n"
    )
    write_tree(tmp_path, FORGETFUL | {"Makefile": makefile})
    run("g++", "main.cpp", "-o", "app", cwd=tmp_path)
    assert output_after(tmp_path) == "gpu 1"


def test_an_outdated_product_that_the_build_no_longer_makes_is_named_and_kept(tmp_path):
    makefile = FORGETFUL["Makefile"] + "extra: main.cpp\n        \tg++ main.cpp -o extra\n"
    output_after(tmp_path, FORGETFUL | {"Makefile": makefile}, "--target", "app", "--target", "extra")
    report = build(tmp_path, {"value.h": "#define VALUE 2\n"})
    assert (report["ok"], report["artifacts"]) == (True, ["app"]) and (tmp_path / "extra").exists()
    assert "extra is outdated" in report["said"] and build(tmp_path)["recoveries"] == []


def test_a_ready_made_object_is_taken_and_its_loss_is_noticed(tmp_path):
    write_tree(tmp_path, {"blob.c": "int blob;\n"})
    run("gcc", "-c", "blob.c", cwd=tmp_path)
    (tmp_path / "blob.c").unlink()
    files = FORGETFUL | {"Makefile": FORGETFUL["Makefile"].replace("k.o -l", "k.o blob.o -l")}
    assert output_after(tmp_path, files) == "gpu 1"
    (tmp_path / "blob.o").unlink()
    assert not build(tmp_path)["ok"]


def test_the_compiler_cache_sees_an_edit_of_the_host_side(tmp_path, monkeypatch):
    source = """
        #include <cstdio>
        __host__ __device__ int value() {
        #ifdef __CUDA_ARCH__
          return 2;
        #else
          return 3;
        #endif
        }
        __global__ void apply(int *out) { *out = value(); }
        int main() { std::printf("%d", value()); }
        """
    makefile = "app: main.o\n\tnvcc main.o -o app -lcublas\nmain.o: main.cu\n\tnvcc -c main.cu\n"
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    assert output_after(tmp_path / "tree", {"Makefile": makefile, "main.cu": source}) == "3"
    assert any(path.stat().st_size > 2000 for path in (tmp_path / "ccache").rglob("*") if path.is_file())
    assert output_after(tmp_path / "tree", {"main.cu": source.replace("3", "7")}) == "7"


def test_a_loop_in_a_makefile_hides_no_failed_compile(tmp_path):
    files = {f"gpu/{name}": text for name, text in FORGETFUL.items()}
    files |= {"tool/Makefile": "tool: tool.c\n\tgcc tool.c -o tool\n", "tool/tool.c": "int main() {}\n"}
    files["Makefile"] = "all:\n\tfor d in gpu tool; do $(MAKE) -C $$d; done\n"
    assert build(tmp_path, files)["artifacts"] == ["gpu/app", "tool/tool"]
    report = build(tmp_path, {"gpu/main.cpp": "this is not C++\n"})
    assert codes(report) == [] and report["artifacts"] == ["tool/tool"]


def test_a_trial_compile_that_fails_is_no_fault(tmp_path):
    trials = "A := $(shell g++ -c trial.cpp 2>/dev/null)\nB := $(shell echo x >t.c; gcc -c t.c; rm t.c)\n"
    trials += "C := $(shell g++ -M -include absent.h main.cpp)\n"
    files = {"Makefile": trials + "app: k.cu\n\tnvcc -DGPU main.cpp k.cu -o app\n", "trial.cpp": "no\n"}
    assert output_after(tmp_path, FORGETFUL | files) == "gpu 1"


def test_kernels_in_a_header_must_reach_the_product_too(tmp_path):
    files = {"Makefile": "NVCC = nvcc\napp: main.cpp\n\tg++ main.cpp -o app\n", "k.h": LAUNCH}
    assert codes(build(tmp_path, FORGETFUL | files | {"k.cu": '#include "k.h"\n'})) == [
        "verify-no-device-code"
    ]


def test_a_project_without_a_build_type_keeps_its_asserts(tmp_path):
    project = "project(t CXX)\nfind_package(CUDA REQUIRED)\ncuda_add_executable(app main.cpp k.cu)\n"
    main = "#include <cassert>\nint main() { int calls = 0; assert(++calls); return calls; }\n"
    assert build(tmp_path, {"CMakeLists.txt": project, "main.cpp": main, "k.cu": LAUNCH})["ok"]
    assert run("build/app", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_tree_uses_its_own_files(tmp_path, relocate):
    makefile = "app: main.cpp libk.so\n\tg++ -DGPU main.cpp -L. -lk -o app\n"
    makefile += "libk.so: k.cu\n\tnvcc -shared -Xcompiler -fPIC k.cu -o libk.so\n"
    output_after(tmp_path / "first", FORGETFUL | {"Makefile": makefile})
    relocate(tmp_path / "first", tmp_path / "run 10:30")
    assert output_after(tmp_path / "run 10:30", {"value.h": "#define VALUE 2\n"}) == "gpu 2"
    shutil.rmtree(tmp_path / "first", ignore_errors=True)
    assert run("./app", cwd=tmp_path / "run 10:30").stdout == "gpu 2"


def test_products_may_lie_behind_a_link(tmp_path):
    makefile = "all:\n\tcd build && nvcc -c $(CURDIR)/k.cu && ar rcs libk.a k.o\n"
    tree = write_tree(tmp_path / "tree", {"Makefile": makefile, "k.cu": LAUNCH})
    (tmp_path / "scratch").mkdir()
    (tree / "build").symlink_to("../scratch")
    report = build(tree)
    assert (report["ok"], report["artifacts"]) == (True, ["../scratch/libk.a"]), report["said"]


def test_a_record_that_came_with_the_tree_touches_nothing_outside(tmp_path):
    victim = write_tree(tmp_path, {"victim.o": "mine"}) / "victim.o"
    entry = {"tool": "g++", "directory": "/", "arguments": [], "sources": [], "output": str(victim)}
    entry |= {
        "links": True,
        "status": 0,
        "generation": "",
        "made": {str(victim): "0"},
        "inputs": {"/a.o": "0"},
    }
    before = victim.stat().st_mtime_ns
    output_after(tmp_path / "tree", FORGETFUL | {".cudamend/commands.jsonl": json.dumps(entry) + "\n"})
    assert victim.stat().st_mtime_ns == before


MODULE = """
    #include <Python.h>
    extern "C" void PyEval_ReInitThreads();
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "ops"};
    PyMODINIT_FUNC ENTRY() { CALL return PyModule_Create(&module); }
    """
SETUP = """
    import subprocess
    from setuptools import Extension, setup
    subprocess.check_call(["nvcc", "-Xcompiler", "-fPIC", "-c", "k.cu"])
    module = Extension("ops", ["ops.cpp"], extra_objects=["k.o"], libraries=["cudart"])
    setup(name="ops", ext_modules=[module])
    """


@pytest.mark.parametrize(
    ("entry", "call", "imports"),
    [("PyInit_ops", "", True), ("PyInit_old", "", False), ("PyInit_ops", "PyEval_ReInitThreads();", False)],
)
def test_a_module_must_import(tmp_path, entry, call, imports):
    files = {
        "setup.py": SETUP,
        "k.cu": LAUNCH,
        "ops.cpp": MODULE.replace("ENTRY", entry).replace("CALL", call),
    }
    report = build(tmp_path, files, "--python", sys.executable, "--target", "inplace")
    assert (report["ok"], report["imports"]) == (imports, [{"module": "ops", "ok": imports}]), report["said"]
    assert bool(report["python"]) == imports


def test_a_port_that_the_build_takes_back_goes_to_the_template_or_is_named(tmp_path):
    old = "#include <cuda_runtime_api.h>\nvoid wait() {\n  cudaThreadSynchronize();\n}\n"
    makefile = "all:\n\tcp wait.tmpl wait.cpp\n\tg++ -c wait.cpp\n\tnvcc -c k.cu\n"
    files = {"Makefile": makefile, "wait.tmpl": old, "wait.cpp": old, "k.cu": LAUNCH}
    report = build(tmp_path / "a", files)
    assert report["ok"] and "wait.tmpl" in report["changed"], report["said"]
    assert build(tmp_path / "a")["changed"] == []
    hidden = {
        "Makefile": makefile.replace("cp wait.tmpl", "base64 -d data >"),
        "wait.cpp": old,
        "k.cu": LAUNCH,
    }
    hidden["data"] = run("base64", write_tree(tmp_path, {"old": old}) / "old", cwd=tmp_path).stdout
    report = build(tmp_path / "b", hidden, "--cuda", "13")
    assert "build-edit-overwritten" in codes(report) and "wait.cpp" in report["diagnoses"][-1]["why"]


def test_a_later_build_leaves_generated_source_alone(tmp_path):
    makefile = "all: made.cpp\n\tnvcc -c k.cu\nmade.cpp:\n\techo 'void f() throw(int);' >$@\n"
    assert build(tmp_path, {"Makefile": makefile, "k.cu": LAUNCH})["ok"]
    assert build(tmp_path)["changed"] == [] and (tmp_path / "made.cpp").exists()


def test_libtools_stand_ins_do_not_hide_an_outdated_object(tmp_path):
    files = {
        "configure.ac": """
            AC_INIT([t], [1])
            AM_INIT_AUTOMAKE([foreign no-dependencies])
            LT_INIT([disable-static])
            AC_PROG_CXX
            AC_ARG_WITH([cuda], [--with-cuda=DIR], [LIBS="-L$withval/lib64 -lcudart"], [exit 1])
            AC_CONFIG_FILES([Makefile])
            AC_OUTPUT
            """,
        "Makefile.am": "lib_LTLIBRARIES = libvalue.la\nlibvalue_la_SOURCES = value.cpp\n"
        "bin_PROGRAMS = app\napp_SOURCES = main.cpp\napp_LDADD = libvalue.la\n",
        "main.cpp": '#include <cstdio>\nint value();\nint main() { std::printf("%d", value()); }\n',
        "value.cpp": '#include "value.h"\nint value() { return VALUE; }\n',
        "value.h": "#define VALUE 1\n",
    }
    assert output_after(tmp_path, files) == "1"
    assert output_after(tmp_path, {"value.h": "#define VALUE 2\n"}) == "2"


def test_gpu_code_from_another_nvcc_is_no_success(tmp_path, cuda13):
    other = f"{cuda13.nvcc_path} -ccbin {cuda13.host_prefix}g++ -arch=sm_90"
    report = build(tmp_path, FORGETFUL | {"Makefile": FORGETFUL["Makefile"].replace("nvcc", other)})
    assert codes(report) == ["build-stale-product"] and "k.o was not made by" in report["diagnoses"][0]["why"]


def test_another_pytorch_outdates_what_was_built_for_the_old_one(tmp_path):
    python = user_python(tmp_path / "env", write_torch(tmp_path / "wheels", "2.14.1"))
    files = FORGETFUL | {"Makefile": FORGETFUL["Makefile"] + "# Flags as in torch.utils.cpp_extension.\n"}
    output_after(tmp_path / "tree", files, "--python", str(python))
    [version] = (tmp_path / "env").glob("lib/*/site-packages/torch/version.py")
    version.write_text(version.read_text().replace("2.14.1", "2.14.2"))
    assert "torch/version.py has changed" in origin_check(tmp_path / "tree")["detail"]
