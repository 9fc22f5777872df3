import json
import os

import pytest
from click.testing import CliRunner

from cudamend.cli import doctor
from cudamend.doctor.machine_file import read_machine
from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch
from cudamend.machine import programs, survey
from cudamend.machine.gpus import Gpu, Graphics
from support import layouts
from support.old_tree import cudamend
from support.porting import write_tree

H100, GTX1070 = Gpu("NVIDIA H100", Arch(90), 81559), Gpu("GeForce GTX 1070", Arch(61), 8192)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A machine with an H100 on which everything fits."""
    layouts.bare_machine(tmp_path, monkeypatch)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.39"))
    plug_in(monkeypatch, H100, (580, 65, 6))
    layouts.cudnn(layouts.toolkit(tmp_path / "usr/local/cuda", (13, 0)), "9.14.0")
    layouts.gcc(tmp_path / "usr/bin", "13.3.0")
    programs.find_program.cache_clear()
    yield tmp_path
    programs.find_program.cache_clear()


def plug_in(monkeypatch, gpu, driver):
    monkeypatch.setattr(survey, "find_graphics", lambda: Graphics((gpu,), driver))


def output(*arguments):
    return CliRunner().invoke(doctor.command, arguments, catch_exceptions=False).stdout


def report(*arguments):
    return json.loads(output("--format", "json", *arguments))


def problems(*arguments):
    judgements = report(*arguments)["judgements"]
    return [f"{one['message']} {one['advice']}" for one in judgements if one["level"] == "problem"]


def pick(build):
    return next(one for one in report()["picks"] if one["build"] == build)


def test_a_machine_that_fits_has_no_problem(root):
    assert problems() == []
    assert pick("cudamend build")["toolkit"] == pick("CMake")["toolkit"] == str(root / "usr/local/cuda")
    text = output()
    assert all(
        part in text for part in ("NVIDIA H100, sm_90, 80 GiB", "580.65.06", "header 9.14.0", "gcc 13.3.0")
    )


def test_an_incomplete_toolkit_is_picked_up_by_plain_builds_only(root):
    (root / "usr/local/cuda/include/cublas_v2.h").unlink()
    (problem,) = problems()
    assert "lacks cublas, and builds pick it up unasked" in problem
    assert "cublas" in report()["toolkits"][0]["missing"] and pick("CMake")["toolkit"]
    ours = pick("cudamend build")
    assert ours["toolkit"] is None and "lacks cublas" in ours["reasons"][0]


def test_a_gpu_that_is_too_old_for_toolkit_and_cudnn(root, monkeypatch):
    plug_in(monkeypatch, GTX1070, (580, 65))
    toolkit, cudnn = problems()
    assert "CUDA 13.0 cannot compile for the GeForce GTX 1070" in toolkit and "needs sm_75" in cudnn
    assert pick("cudamend build")["summary"].startswith("CUDA 12.9 from conda-forge")
    assert problems("--arch", "h100") == []


def test_a_driver_that_is_too_old(root, monkeypatch):
    plug_in(monkeypatch, H100, (535, 104))
    (problem,) = problems()
    assert "needs driver 580" in problem and "535.104" in problem


def test_the_toolkits_own_check_decides_which_gcc_is_too_new(root):
    write_tree(root / "usr/local/cuda/include", {"crt/host_config.h": b"#if __GNUC__ > 12\r\n"})
    layouts.gcc(root / "usr/bin", "12.3.0", "-12")
    (problem,) = problems()
    assert "takes gcc up to 12" in problem and f"-ccbin {root}/usr/bin/g++-12" in problem


def test_ways_that_lead_to_different_toolkits(root):
    other = layouts.toolkit(root / "opt/cuda-12.4", (12, 4))
    os.environ["CUDA_HOME"] = str(other)
    (problem,) = problems()
    assert "CUDA_HOME is CUDA 12.4" in problem and "/usr/local/cuda is CUDA 13.0" in problem
    assert pick("a PyTorch extension")["toolkit"] == str(other) != pick("CMake")["toolkit"]


def test_a_variable_that_leads_nowhere_stays_text(root):
    os.environ["CUDA_HOME"] = "/gone\x1b[2J"
    assert "CUDA_HOME leads to /gone\\x1b[2J, where there is no CUDA toolkit" in output()


def test_header_and_library_of_different_cudnn_releases(root):
    layouts.cudnn(root / "usr/local/cuda", "7.6.5", library="unused")
    (cudnn,) = report()["cudnn"]
    assert (cudnn["header_version"], cudnn["library_version"]) == ("7.6.5", "9.14.0")
    assert (
        "is of cuDNN 7.6.5" in problems()[0] and "cuDNN from conda-forge" in pick("cudamend build")["summary"]
    )


def test_cudnn_for_another_cuda(root):
    write_tree(root / "usr/local/cuda/lib64", {"libcudnn_graph.so.9": b"\0libcublasLt.so.12\0"})
    (problem,) = problems()
    assert "is built for CUDA 12, and the toolkit here is CUDA 13" in problem


def test_stubs_and_conda_on_the_library_path(root):
    (root / "env/conda-meta").mkdir(parents=True)
    os.environ["LD_LIBRARY_PATH"] = f"{root}/usr/local/cuda/lib64/stubs:{root}/env/lib:{root}/usr/lib"
    stubs, conda = problems()
    assert "empty libraries" in stubs and "conda's libraries replace" in conda


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_json_reads_back_as_the_same_machine(root, encoding):
    (root / "machine.json").write_text(output("--format", "json"), encoding, newline="\r\n")
    assert read_machine(root / "machine.json") == survey.survey()


def test_a_machine_file_can_be_written_by_hand(tmp_path):
    content = {
        "gpus": [{"name": "Jetson TX2"}],
        "toolkits": [{"root": "/cuda", "version": 10.2, "missing": []}],
    }
    (tmp_path / "machine.json").write_text(json.dumps(content))
    machine = read_machine(tmp_path / "machine.json")
    assert (machine.gpus[0].arch, machine.toolkits[0].version) == (Arch(62), (10, 2))


@pytest.mark.parametrize(
    "content", [None, "", "[]", '{"gpus": []}', '{"gpus": [3], "toolkits": []}', '{"schema": 2}', "\xff"]
)
def test_a_bad_machine_file_gets_one_message(tmp_path, content):
    if content is not None:
        (tmp_path / "machine.json").write_text(content, "latin-1")
    with pytest.raises(CudamendError, match="does not describe a machine"):
        read_machine(tmp_path / "machine.json")


def test_this_machine_has_the_promised_keys(tmp_path):
    done = cudamend("doctor", "--format", "json", cwd=tmp_path)
    found = json.loads(done.stdout)
    assert (done.returncode, found["schema"], type(found["gpus"])) == (0, 1, list)
    assert all({"root", "version", "missing"} <= toolkit.keys() for toolkit in found["toolkits"])
