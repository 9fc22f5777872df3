import shutil
from pathlib import Path

import pytest

from support.building import build, builders_of
from support.pytorch import torch_python

SCRIPT = "from torch.utils.ffi import create_extension\nffi = create_extension('_ext.op', [], [])\n"
MAKE = "cd op\nnvcc -c k.cu\npython build.py\n"
FIXTURE = Path(__file__).parents[1] / "pytorch/ffi_extension"


@pytest.mark.parametrize(
    ("files", "taken"),
    [
        ({"a/build.py": SCRIPT, "b/c/build.py": SCRIPT}, ["a/build.py", "b/c/build.py"]),
        ({"make.sh": MAKE, "op/build.py": SCRIPT, "op/make.sh": MAKE}, ["make.sh"]),
        ({"make.sh": MAKE, "op/build.py": SCRIPT, "other/build.py": SCRIPT}, ["make.sh", "other/build.py"]),
        (
            {"Makefile": "all:\n\tnvcc a.cu\n", "op/build.py": SCRIPT, "op/make.sh": MAKE},
            ["Makefile", "op/make.sh"],
        ),
        ({"kernels.sh": "nvcc -c k.cu\n", "build.py": SCRIPT}, ["kernels.sh", "build.py"]),
        ({"Makefile": "all:\n\tnvcc -c k.cu\n\tpython build.py\n", "build.py": SCRIPT}, ["Makefile"]),
        ({"setup.py": "setup(cffi_modules=['build.py:ffi'])\n", "build.py": SCRIPT}, ["setup.py"]),
        ({"setup.py": SCRIPT + "setup(ext_modules=[ffi.distutils_extension()])\n"}, ["setup.py"]),
    ],
)
def test_takes_the_route_of_the_author(tmp_path, files, taken):
    assert [builder.path for builder in builders_of(tmp_path, files)] == taken


@pytest.mark.toolchain
def test_compiles_the_kernels_that_no_script_does_and_replaces_a_committed_object(tmp_path):
    tree = shutil.copytree(FIXTURE, tmp_path / "tree", ignore=shutil.ignore_patterns("make.sh", "_ext"))
    (tree / "ops/src/tile_kernel.cu.o").write_text("of 2017")
    report = build(tree, None, "--python", str(torch_python()), CUDA_VISIBLE_DEVICES="")
    assert {"module": "ops._ext.legacy._legacy", "ok": True} in report["imports"], report["said"]
    assert report["ok"]


@pytest.mark.toolchain
def test_a_script_that_goes_on_after_python_failed_does_not_pass(tmp_path):
    tree = shutil.copytree(FIXTURE, tmp_path / "tree")
    (tree / "make.sh").write_text((tree / "make.sh").read_text() + "python absent.py\necho finished\n")
    report = build(tree, None, "--python", str(torch_python()), CUDA_VISIBLE_DEVICES="")
    assert not report["ok"] and "absent.py" in report["said"]
    assert any(path.startswith("ops/_ext/legacy/_legacy.") for path in report["artifacts"])
