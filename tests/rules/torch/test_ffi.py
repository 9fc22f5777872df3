import sys
import tomllib
from pathlib import Path

import pytest

from cudamend.compat import th
from support.porting import port_tree, write_tree
from support.toolkits import run

SCRIPT = """
    from torch.utils.ffi import create_extension
    ffi = create_extension("_ext.op", headers=["op.h"], sources=["op.c"], relative_to=__file__)
"""
WRAPPER = "#include <TH/TH.h>\nint op(THFloatTensor *x) { return THFloatTensor_size(x, 0); }\n"
TREE = {"build.py": SCRIPT, "op.c": WRAPPER, "op.h": "int op(THFloatTensor *x);\n"}
GENERATED = ["cudamend_ffi.py", "cudamend_th.h", "cudamend_th.py"]


def test_wrappers_keep_their_text_and_the_header_holds_what_they_use(tmp_path):
    ported = port_tree(tmp_path, TREE)
    assert ported.changed == ["build.py", *GENERATED] and not ported.remaining
    assert ported.text("build.py").startswith("from cudamend_ffi import create_extension\n")
    header = ported.text("cudamend_th.h")
    assert (
        "THFloatTensor_size(" in header
        and "THFloatTensor_stride" not in header
        and "cuda_runtime" not in header
    )


def test_a_call_that_is_added_later_reaches_the_header(tmp_path):
    port_tree(tmp_path, TREE)
    ported = port_tree(tmp_path, {"op.c": WRAPPER.replace("_size", "_stride")})
    assert ported.changed == ["cudamend_th.h"] and "THFloatTensor_stride(" in ported.text("cudamend_th.h")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from torch.utils import ffi\nffi.create_extension()\n",
            "import cudamend_ffi as ffi\nffi.create_extension()\n",
        ),
        (
            "import torch.utils.ffi\ntorch.utils.ffi.create_extension()\n",
            "import torch\nimport cudamend_ffi\ncudamend_ffi.create_extension()\n",
        ),
        (
            "\ufeff# é\r\nif 1:\r\n\timport torch.utils.ffi\r\n\t'é'; torch.utils.ffi.create_extension()\r\n",
            "\ufeff# é\r\nif 1:\r\n\timport torch\r\n\timport cudamend_ffi\r\n"
            "\t'é'; cudamend_ffi.create_extension()\r\n",
        ),
    ],
)
def test_other_spellings_of_the_import(tmp_path, old, new):
    assert port_tree(tmp_path, {**TREE, "build.py": old.encode()}).text("build.py") == new


def test_scripts_in_several_folders_share_one_copy(tmp_path):
    files = {f"lib/{folder}/{name}": text for folder in ("a", "b/c") for name, text in TREE.items()}
    ported = port_tree(tmp_path, files)
    assert [path for path in ported.changed if "cudamend" in path] == [f"lib/{name}" for name in GENERATED]
    assert run(sys.executable, "lib/b/c/build.py", cwd=tmp_path).returncode == 0
    assert (tmp_path / "lib/b/c/_ext/op/__init__.py").exists()


def test_a_file_for_nvcc_names_the_header_and_gets_nothing_of_aten(tmp_path):
    kernel = "#include <THC/THC.h>\nvoid launch() { THCudaCheck(cudaGetLastError()); }\n"
    ported = port_tree(tmp_path, {**TREE, "cuda/k.cu": kernel})
    assert ported.text("cuda/k.cu") == kernel.replace("<THC/THC.h>", '"../cudamend_th.h"')


def test_an_aten_extension_in_the_same_tree_gets_the_other_header(tmp_path):
    modern = "#include <ATen/ATen.h>\n#include <THC/THC.h>\nvoid f() { THCudaCheck(0); }\n"
    ported = port_tree(tmp_path, {**TREE, "new/k.cu": modern})
    assert "cudamend_torch.h" in ported.text("new/k.cu") and "cudamend_th.h" not in ported.text("new/k.cu")


def test_reports_a_call_that_the_header_lacks_but_not_the_trees_own(tmp_path):
    wrapper = (
        WRAPPER
        + "void THFloatTensor_mine(void) {}\nvoid f(void) { THFloatTensor_mine(); THFloatTensor_gesv(); }\n"
    )
    ported = port_tree(tmp_path, {**TREE, "op.c": wrapper})
    assert [(one.line, one.message.split(";")[0]) for one in ported.remaining] == [
        (4, "cudamend_th.h has no THFloatTensor_gesv")
    ]


def test_old_pytorch_is_left_alone(tmp_path):
    assert port_tree(tmp_path, TREE, torch=(0, 4)).untouched


def test_setup_builds_a_module_into_the_package_without_cffi(tmp_path):
    setup = """
        from setuptools import setup
        setup(name="op", setup_requires=["cffi>=1.0.0"], packages=["_ext.op"], cffi_modules=["build.py:ffi"])
    """
    ported = port_tree(tmp_path, {**TREE, "setup.py": setup})
    assert "setup_requires=[]" in ported.text("setup.py")
    built = run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=tmp_path)
    assert built.returncode == 0, built.stdout
    assert len(list(tmp_path.glob("_ext/op/_op.*.so"))) == 1


@pytest.mark.parametrize(("compiler", "language"), [("gcc", "c"), ("g++", "c++")])
def test_every_function_compiles_for_every_type(tmp_path, cuda13, compiler, language):
    table = tomllib.loads((Path(th.__file__).with_name("ffi") / "functions.toml").read_text())
    operations = [
        f"{family}_{signature.split()[1].partition('(')[0]}"
        for family, languages in table.items()
        for bodies in languages.values()
        for signature in bodies
    ] + ["Tensor_get3d", "Tensor_set4d", "Tensor_checkGPU", "Tensor_copyCuda"]
    prefixes = [th.type_prefix(name, is_cuda=is_cuda) for name in th.ELEMENTS for is_cuda in (False, True)]
    names = [prefix + operation for prefix in prefixes for operation in operations]
    assert all(map(th.supplies, names))
    write_tree(tmp_path, {"all.h": th.render([*names, *th.PART_NAMES]), "use.c": '#include "all.h"\n'})
    compiled = cuda13.host(compiler, "-x", language, "-fsyntax-only", "-Wall", "use.c", cwd=tmp_path)
    assert (compiled.returncode, compiled.stdout) == (0, "")
