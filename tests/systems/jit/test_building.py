"""Builds trees that compile while they run. The extension includes no header of PyTorch, to stay cheap."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from support.building import build, builders_of, plan_of, project_of
from support.porting import write_tree
from support.pytorch import torch_python

KERNEL = """
    #include "answer.h"
    __global__ void spread(float *x) { x[0] = __shfl(x[0], 0); }
    extern "C" int answer() { return ANSWER + OFFSET; }
"""
BINDING = """
    #include <Python.h>
    extern "C" int answer();
    #define JOIN(a, b) a##b
    #define INIT(name) JOIN(PyInit_, name)
    PyMODINIT_FUNC INIT(TORCH_EXTENSION_NAME)() {
      static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "plugin"};
      PyObject *module = PyModule_Create(&definition);
      PyModule_AddIntConstant(module, "answer", answer());
      return module;
    }
"""
WRAPPER = """
    import importlib
    import os
    import torch.utils.cpp_extension

    def get_plugin(name, files, **options):
        try:
            os.environ["TORCH_CUDA_ARCH_LIST"] = ""
            if os.environ.get("ASK_FOR_THE_GPU"):
                torch.cuda.get_device_name()
            sources = [os.path.join(os.path.dirname(__file__), "src", file) for file in files]
            torch.utils.cpp_extension.load(name=name, sources=sources, **options)
            return importlib.import_module(name)
        except Exception:
            return None
"""
OPERATOR = """
    from . import plugins

    def answer():
        plugin = plugins.get_plugin("plugin", ["binding.cpp", "kernel.cu"], extra_cuda_cflags=["-DOFFSET=2"])
        return plugin.answer if plugin else "slow path"

    def train():
        import absent_dependency
"""
TREE = {
    "ops/__init__.py": "",
    "ops/plugins.py": WRAPPER,
    "ops/operator.py": OPERATOR,
    "ops/src/binding.cpp": BINDING,
    "ops/src/kernel.cu": KERNEL,
    "ops/src/answer.h": "#define ANSWER 40\n",
}
LOAD = "from torch.utils.cpp_extension import load\n"
STRING = """
    from pynvrtc.compiler import Program
    kernel = 'extern "C" __global__ void spread(float *x) { x[0] = __shfl(x[0], 0); }'
    def ptx():
        return Program(kernel.encode(), b"spread.cu").compile()
    def sized(width):
        return Program(kernel.replace("0", width)).compile()
"""


def answer_without_a_compiler(tree):
    command = [torch_python(), "-c", "from ops.operator import answer; print(answer())"]
    bare = {"PATH": "", "CUDA_HOME": os.devnull, "HOME": str(tree.parent)}
    return subprocess.run(
        command, cwd=tree, env=bare, capture_output=True, text=True, timeout=300, check=True
    )


@pytest.mark.toolchain
def test_an_extension_is_compiled_once_and_then_imported_at_once(tmp_path):
    tree, flags = tmp_path / "tree", ("--python", str(torch_python()))
    report = build(tree, TREE, *flags, CUDA_VISIBLE_DEVICES="", ASK_FOR_THE_GPU="1")
    assert report["ok"] and {"module": "plugin", "ok": True} in report["imports"], report["said"]
    [library] = [tree / path for path in report["artifacts"]]
    (library.parent / "lock").touch()
    assert answer_without_a_compiler(tree).stdout == "42\n"
    assert answer_without_a_compiler(shutil.copytree(tree, tmp_path / "moved")).stdout == "42\n"

    write_tree(tree, {"ops/src/answer.h": "#define ANSWER nonsense\n"})
    outdated = answer_without_a_compiler(tree)
    assert outdated.stdout == "slow path\n" and "plugin could not be compiled" in outdated.stderr
    report = build(tree, None, *flags, CUDA_VISIBLE_DEVICES="")
    assert not report["ok"] and "nonsense" in report["said"]


@pytest.mark.toolchain
def test_load_inline_is_compiled_ahead_too(tmp_path):
    script = f"""
        from torch.utils.cpp_extension import load_inline
        def answer():
            text = {textwrap.dedent(BINDING)!r} + "int answer() {{ return 42; }}"
            return load_inline("plugin", text, no_implicit_headers=True).answer
    """
    report = build(tmp_path / "tree", {"ops/operator.py": script}, "--python", str(torch_python()))
    assert report["ok"], report["said"]
    assert answer_without_a_compiler(tmp_path / "tree").stdout == "42\n"


@pytest.mark.toolchain
def test_a_string_for_pycuda_is_compiled_with_nvcc(tmp_path):
    """Only the folder of PyCUDA is looked at, so an empty package serves."""
    site = write_tree(tmp_path / "site", {"pycuda/__init__.py": ""})
    script = "from pycuda.compiler import SourceModule\n"
    script += "SourceModule('__global__ void k() { VALUE; }', options=[%r])\n"
    for option, is_good in (("-DVALUE=", True), ("-DVALUE=nonsense", False)):
        report = build(
            tmp_path / "tree", {"op.py": script % option}, "--python", sys.executable, PYTHONPATH=str(site)
        )
        assert report["ok"] == is_good, report["said"]


def test_a_failure_that_the_wrapper_hides_fails_the_script(tmp_path):
    """No compiler fails here, so only the loader knows."""
    files = {**TREE, "ops/operator.py": OPERATOR.replace("kernel.cu", "absent.cu")}
    [builder] = project_of(tmp_path, files, python=torch_python()).builders
    write_tree(tmp_path, plan_of(builder).files)
    ran = subprocess.run(
        [torch_python(), tmp_path / "cudamend_ahead.py"], capture_output=True, text=True, check=False
    )
    assert ran.returncode == 1 and "absent.cu" in ran.stdout and "ops/operator.py:4: failed" in ran.stdout


@pytest.mark.toolchain
def test_a_string_whose_text_is_known_is_ported_and_compiled(tmp_path):
    flags = ("--python", str(torch_python()))
    report = build(tmp_path, {"lib/__init__.py": "import absent_dependency\n", "lib/op.py": STRING}, *flags)
    assert report["ok"] and "lib/op.py:9 compiles what only the running program knows" in report["said"]

    file = tmp_path / "lib/op.py"
    file.write_text(file.read_text().replace("x[0] =", "nonsense ="))
    report = build(tmp_path, None, *flags)
    assert not report["ok"] and '"nonsense" is undefined' in report["said"]


@pytest.mark.toolchain
def test_nvcc_that_python_calls_is_run_for_the_target(tmp_path):
    script = """
        import os
        import absent_dependency
        here = os.path.dirname(__file__)
        if not os.path.exists(here + "/libop.so"):
            os.system("nvcc -arch=sm_30 -shared -Xcompiler -fPIC -o {0}/libop.so {0}/op.cu".format(here))
    """
    report = build(
        tmp_path, {"op.py": script, "op.cu": "__global__ void k() {}\n"}, "--python", sys.executable
    )
    assert report["ok"] and report["artifacts"] == ["libop.so"], report["said"]


@pytest.mark.parametrize(
    ("files", "systems"),
    [
        ({"a.py": LOAD + "load('a', ['a.cu'])\n", "tests/b.py": LOAD + "load('b', ['b.cu'])\n"}, ["jit"]),
        (
            {
                "Makefile": "all:\n\tnvcc a.cu\n",
                "a.cu": "",
                "bench.py": "import os\nos.system('nvcc a.cu')\n",
            },
            ["make"],
        ),
        (
            {
                "setup.py": "from torch.utils.cpp_extension import CUDAExtension\nsetup(ext_modules=[])\n",
                "op.py": LOAD
                + "try:\n    import op_cuda\nexcept ImportError:\n    load('op_cuda', ['a.cu'])\n",
            },
            ["setuptools"],
        ),
        (
            {
                "setup.py": "from torch.utils.cpp_extension import CUDAExtension\nsetup(ext_modules=[])\n",
                "ops/__init__.py": "# from .loading import module\n",
                "ops/loading.py": LOAD + "module = load('op_cuda', ['a.cu'])\n",
            },
            ["setuptools"],
        ),
    ],
)
def test_takes_only_what_no_other_build_makes(tmp_path, files, systems):
    assert [builder.system for builder in builders_of(tmp_path, files)] == systems
