"""Plans for other Linux machines: nothing here is consulted, changed or run."""

import json
from pathlib import Path

import pytest

from cudamend.errors import CudamendError
from support.exporting import KERNEL, describe, plan
from support.old_tree import cudamend
from support.porting import snapshot, write_tree

TREE = {
    "Makefile": "app: a.cu\n\ttouch ran; nvcc -arch=sm_20 a.cu -o app -lcudnn -lz -lopencv_core\n",
    "a.cu": KERNEL,
}
EXTENSION = {
    "setup.py": """
        from setuptools import setup
        from torch.utils.cpp_extension import BuildExtension, CUDAExtension
        setup(ext_modules=[CUDAExtension("op", ["op.cu"])], cmdclass={"build_ext": BuildExtension})
        """,
    "op.cu": "#include <torch/extension.h>\n",
}


@pytest.fixture
def tree(tmp_path: Path) -> Path:
    return write_tree(tmp_path / "tree", TREE)


def test_a_plan_for_another_machine_never_runs_here_and_needs_no_network(tree: Path, tmp_path: Path) -> None:
    machine = describe(tmp_path / "node.json", gpus=[{"name": "Tesla V100"}], driver="535.54.03")
    before, cache = snapshot(tree), tmp_path / "cache"

    done = cudamend(
        "build", "--yes", "--machine", machine, "--format", "json",
        cwd=tree, CUDAMEND_HOME=str(cache), CUDAMEND_CHANNEL=(tmp_path / "no channel").as_uri(), PATH="",
    )  # fmt: skip

    report = json.loads(done.stdout)
    assert done.returncode == 0 and b"nothing is changed or run here" in done.stderr
    assert (report["toolchain"]["cuda"], report["toolchain"]["archs"]) == ("12.2", ["70"])
    assert {"cudnn >=9,<9.11", "zlib", "libopencv 4.*", "make"} <= set(report["packages"])
    assert snapshot(tree) == before and not cache.exists() and not (tree / ".cudamend").exists()


def test_doctors_report_is_a_machine_file(tree: Path, tmp_path: Path) -> None:
    (tmp_path / "here.json").write_bytes(cudamend("doctor", "--format", "json", cwd=tree).stdout)

    assert plan(tree, "--machine", tmp_path / "here.json", "--arch", "h100")["toolchain"]["archs"] == ["90"]


@pytest.mark.parametrize(
    ("name", "arch", "cuda", "cudnn"),
    [
        ("Jetson Nano", "53", "10.2", "8.2.1"),
        ("tx2", "62", "10.2", "8.2.1"),
        ("XAVIER NX", "72", "11.4", "8.6.0"),
        ("orin", "87", "12.6", "9.3.0"),
    ],
)
def test_a_jetson_named_by_its_gpu_has_jetpack(
    tree: Path, tmp_path: Path, name: str, arch: str, cuda: str, cudnn: str
) -> None:
    report = plan(tree, "--arch", name, "--export", tmp_path / "build.sh")

    toolchain, script = report["toolchain"], (tmp_path / "build.sh").read_text()
    assert (toolchain["cuda"], toolchain["cudnn"], toolchain["root"]) == (cuda, cudnn, "/usr/local/cuda")
    assert f"code=sm_{arch}" in script and "apt install libopencv-dev zlib1g-dev" in script
    assert not report["packages"] and "conda" not in script


def test_cudnn_8_on_a_jetson_means_jetpacks_own(tree: Path) -> None:
    done = cudamend("build", "--platform=linux", "--arch=tx2", "--cudnn=8", "--format=json", cwd=tree)
    assert json.loads(done.stdout)["toolchain"]["cudnn"] == "8.2.1"


def test_a_jetsons_toolkit_is_never_replaced(tree: Path, tmp_path: Path) -> None:
    toolkit = {"root": "/usr/local/cuda-11.4", "version": "11.4"}
    orin = describe(tmp_path / "orin.json", gpus=[{"name": "Orin"}], toolkits=[toolkit])

    assert plan(tree, "--machine", orin)["toolchain"]["root"] == "/usr/local/cuda-11.4"
    for arguments in (
        ["--machine", orin, "--cuda", "12.9"],
        [
            "--machine",
            describe(tmp_path / "bare.json", jetson=True, toolkits=[toolkit | {"missing": ["nvcc"]}]),
        ],
        ["--arch", "nano", "--cuda", "12.9", "--platform", "linux"],
        ["--machine", orin, "--export", tmp_path / "environment.yml"],
    ):
        with pytest.raises(CudamendError) as refusal:
            plan(tree, *arguments)
        assert "JetPack" in f"{refusal.value} {refusal.value.hint}"
    plan(tree, "--machine", orin, "--export", tmp_path / "Dockerfile")
    dockerfile = (tmp_path / "Dockerfile").read_text()
    assert "FROM ${BASE_IMAGE}" in dockerfile and "conda" not in dockerfile


def test_an_arm_node_gets_arm_packages(tree: Path, tmp_path: Path) -> None:
    toolkit = {"root": "/opt/cuda", "version": "12.6", "library_dirs": ["/opt/cuda/targets/sbsa-linux/lib"]}
    machine = describe(tmp_path / "node.json", gpus=[{"name": "GH200"}], toolkits=[toolkit])

    assert "gxx_linux-aarch64 13.*" in plan(tree, "--machine", machine)["packages"]


def test_an_extension_is_planned_without_pytorch_here(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", "/only/here")
    tree, machine = write_tree(tmp_path / "tree", EXTENSION), describe(tmp_path / "node.json")

    report = plan(
        tree,
        "--machine",
        machine,
        "--arch",
        "a100",
        "--python",
        "/env/bin/python",
        "--export",
        tmp_path / "b.sh",
    )

    script = (tmp_path / "b.sh").read_text()
    assert report["commands"] == [["/env/bin/python", "setup.py", "build_ext", "--inplace"]]
    assert "TORCH_CUDA_ARCH_LIST=8.0+PTX" in script and "/only/here" not in script
