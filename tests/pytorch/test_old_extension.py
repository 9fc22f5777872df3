"""Builds an extension in the style of 2018 against a real PyTorch, and checks its numbers."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import cudamend
from cudamend.machine.interpreter import read_interpreter
from cudamend.verify.elf import read_elf
from support.toolkits import run

HERE = Path(__file__).parent
pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module")
def python():
    if not os.environ.get("CUDAMEND_TEST_PYTHON"):
        pytest.skip("CUDAMEND_TEST_PYTHON must name an interpreter that has a CUDA build of PyTorch")
    return os.environ["CUDAMEND_TEST_PYTHON"]


@pytest.fixture(scope="module")
def site(python, tmp_path_factory):
    """The unpacked wheel, built with any GPU hidden from the script."""
    tree = tmp_path_factory.mktemp("extension") / "my tree"
    shutil.copytree(HERE / "old_extension", tree)
    search_path = [str(Path(cudamend.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    built = subprocess.run(
        [sys.executable, "-m", "cudamend", "build", tree, "--python", python, "--yes", "--format", "json"],
        env={
            **os.environ,
            "CUDA_VISIBLE_DEVICES": "",
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        },
        capture_output=True,
        text=True,
        check=False,
    )
    assert built.returncode == 0, built.stdout + built.stderr
    [wheel] = [path for path in json.loads(built.stdout)["artifacts"] if path.endswith(".whl")]
    with zipfile.ZipFile(tree / wheel) as archive:
        archive.extractall(tree.parent / "site")
    # Another environment with the same PyTorch.
    for name in ("torch", "nvidia"):
        (tree.parent / "site" / name).symlink_to(read_interpreter(Path(python)).torch.home.with_name(name))
    return tree.parent / "site"


def assert_checks_pass(python, site, device):
    checked = run(python, HERE / "old_extension_checks.py", device, cwd=site, PYTHONPATH=str(site))
    assert checked.returncode == 0, checked.stdout


def test_imports_and_computes_on_the_cpu(python, site):
    assert_checks_pass(python, site, "cpu")


def test_computes_on_the_gpu(gpu, python, site):
    assert_checks_pass(python, site, "cuda")


def test_its_run_paths_are_relative(site):
    [module] = map(read_elf, site.glob("oldops/_C*.so"))
    paths = module.runpath or module.rpath
    assert "$ORIGIN/../torch/lib" in paths and all(path.startswith("$ORIGIN") for path in paths)


def test_loads_no_second_cuda_runtime(python, site):
    """The module is loaded ahead of PyTorch, so that its own run path decides."""
    [module] = site.glob("oldops/_C*.so")
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(open('/proc/self/maps').read())"
    loaded = set(run(python, "-c", script, module, cwd=site).stdout.split())
    pytorchs = set(
        run(python, "-c", "import torch; print(open('/proc/self/maps').read())", cwd=site).stdout.split()
    )
    runtimes = {path for path in loaded if "libcudart" in path or "libcublas" in path}
    assert runtimes and runtimes <= pytorchs
