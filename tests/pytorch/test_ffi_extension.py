"""An extension for `torch.utils.ffi`, ported and then built by its own script with no cudamend in sight."""

import os
import shutil
from pathlib import Path

import pytest

from support.porting import port_tree
from support.pytorch import torch_python
from support.toolkits import run

HERE = Path(__file__).parent
CHECKS = HERE / "ffi_extension_checks.py"


def build_by_hand(tree, toolkit):
    python = torch_python()
    shutil.copytree(HERE / "ffi_extension", tree)
    assert not port_tree(tree, **toolkit.target).remaining
    folders = [python.parent, toolkit.nvcc_path.parent, os.environ["PATH"]]
    built = run(
        *("bash", "-e", "make.sh"),
        cwd=tree,
        PATH=os.pathsep.join(map(str, folders)),
        CUDA_HOME=str(toolkit.include_dirs[0].parent),
        NVCC_CCBIN=f"{toolkit.host_prefix}g++",
        FORCE_CUDA="1",
    )
    assert built.returncode == 0, built.stdout
    return python


@pytest.mark.parametrize(
    ("device", "fixture"), [("cpu", "cuda13"), pytest.param("cuda", "gpu", marks=pytest.mark.gpu)]
)
@pytest.mark.toolchain
def test_the_trees_own_script_builds_it_and_it_computes(tmp_path, request, device, fixture):
    tree = tmp_path / "my tree"
    python = build_by_hand(tree, request.getfixturevalue(fixture))
    checked = run(python, CHECKS, device, cwd=tree, PYTHONPATH=str(tree))
    assert checked.returncode == 0, checked.stdout
