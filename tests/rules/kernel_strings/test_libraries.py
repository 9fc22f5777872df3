import sys

import pytest

from support.porting import port_tree
from support.pytorch import torch_python
from support.toolkits import run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("cp.cuda.compile_with_cache(text).get_function(name)", "cp.RawModule(code=text).get_function(name)"),
        ("cp.cuda.compile_with_cache(a + b, ('-O3',))", "cp.RawModule(code=a + b, options=('-O3',))"),
        ("cp.cuda.compiler.compile_with_cache(a, options=b)", "cp.RawModule(code=a, options=b)"),
        ("cp.util.memoize(for_each_device=True)", "cp.memoize(for_each_device=True)"),
        ("cp.core.core.ndarray, cp.int, cp.int32", "cp.ndarray, int, cp.int32"),
        ("from cupy.util import memoize as once", "from cupy import memoize as once"),
    ],
)
def test_ports_removed_names_of_cupy(tmp_path, old, new):
    assert (
        port_tree(tmp_path, {"a.py": f"import cupy as cp\n{old}\n"}).text("a.py")
        == f"import cupy as cp\n{new}\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "cupy.cuda.compile_with_cache(a, arch='70')",
        "cupy.cuda.compile_with_cache((a))",
        "cupy.cuda.compile_with_cache(a).get_function(b).linear_launch(1, ())",
        "from cupy.core import internal",
        "import pynvrtc.interface",
    ],
)
def test_reports_what_has_no_plain_successor(tmp_path, line):
    ported = port_tree(tmp_path, {"a.py": f"import cupy\n{line}\n"})
    assert not ported.changed and [finding.line for finding in ported.remaining] == [2]


PROGRAM = """
    from pynvrtc.compiler import Program, ProgramException
    kernel = 'extern "C" __global__ void spread(float *x) { x[0] = __shfl(x[0], 0); }'
    assert ".entry spread" in Program(kernel.encode(), b"spread.cu").compile()
    assert ".target sm_80" in Program(kernel).compile(["-arch=compute_80"])
    try:
        Program("nonsense", "bad.cu").compile()
    except ProgramException as error:
        print(error.get_message())
"""


@pytest.mark.parametrize("how", [["ops/spread.py"], ["-m", "ops.spread"]])
def test_a_program_of_pynvrtc_compiles_with_the_nvrtc_beside_pytorch(tmp_path, how):
    ported = port_tree(tmp_path, {"ops/__init__.py": "", "ops/spread.py": PROGRAM})
    assert ported.changed == ["ops/cudamend_nvrtc.py", "ops/spread.py"]
    ran = run(torch_python(), *how, cwd=tmp_path)
    assert ran.returncode == 0 and "bad.cu(1): error" in ran.stdout, ran.stdout


def test_a_file_that_is_both_script_and_module_stays_so(tmp_path):
    head = "if __name__ != '__main__':\n    from . import other\n"
    port_tree(tmp_path, {"ops/a.py": head + "from pynvrtc.compiler import Program\n"})
    assert run(sys.executable, "ops/a.py", cwd=tmp_path).stdout == ""
