import json
import subprocess

import pytest

from support.building import cudamend
from support.packages import (
    CUDA_PACKAGE,
    CUDA_SETUP,
    installed,
    snapshot,
    user_python,
    write_sdist,
    write_torch,
    write_wheel,
)
from support.porting import write_tree
from support.repositories import HOST, Forge


@pytest.fixture
def index(tmp_path):
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path / "index", "plain", version, requires=["part"])
    write_wheel(tmp_path / "index", "part", "1.0")
    return tmp_path / "index"


@pytest.fixture
def python(tmp_path):
    return user_python(
        tmp_path / "env", write_torch(tmp_path, "2.9.0"), write_wheel(tmp_path, "plain", "1.0")
    )


def pip(python, *arguments):
    index = python.parents[2] / "index"
    done = cudamend(
        "pip",
        "install",
        "--python",
        python,
        "-f",
        index,
        "--arch",
        "90",
        "--yes",
        "--format",
        "json",
        *arguments,
    )
    return {**json.loads(done.stdout), "status": done.returncode, "said": done.stderr}


def answer(python):
    return subprocess.check_output(
        [python, "-I", "-c", "import fills; print(fills.answer)"], text=True
    ).strip()


def test_wheels_install_as_with_pip(index, python):
    assert pip(python, "plain")["environment"]["installed"] == []
    assert pip(python, "--dry-run", "-U", "plain")["environment"]["installed"] == ["plain==2.0"]
    assert installed(python) == {"torch": "2.9.0", "plain": "1.0"}
    assert pip(python, "-U", "--no-deps", "plain")["environment"]["installed"] == ["plain==2.0"]
    assert pip(python, "plain")["environment"]["installed"] == ["part==1.0"]
    assert pip(python, index / "plain-1.0-py3-none-any.whl")["environment"]["installed"] == ["plain==1.0"]


def test_a_pin_never_replaces_pytorch(index, python):
    write_torch(index, "1.4.0")
    report = pip(python, "torch==1.4.0", "part")
    assert installed(python)["torch"] == "2.9.0" and list(report["environment"]["relaxed"]) == [
        "torch==1.4.0"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plain==2.0", "nowhere"], "nowhere cannot be installed"),
        (["plain==3.0"], "plain==3.0 cannot be installed"),
        (["plain=2.0"], "'plain=2.0' is not a requirement"),
        (["-r", "absent.txt"], "absent.txt is not a file"),
        (["./absent"], "absent does not exist"),
        ([], "name a package"),
    ],
)
def test_what_cannot_be_done_changes_nothing(index, python, arguments, message):
    before = snapshot(python.parents[1])
    report = pip(python, *arguments)
    assert report["status"] == 2 and message in report["error"]["message"]
    assert snapshot(python.parents[1]) == before


@pytest.mark.toolchain
def test_a_cuda_sdist_is_built_once_whatever_its_pins_say(tmp_path, index, python):
    files = {
        **CUDA_PACKAGE,
        "setup.py": "\n    import torch"
        + CUDA_SETUP.replace("requires=[]", "requires=['torch==1.0', 'part==0.1']"),
        "pyproject.toml": f'# {tmp_path}\n[build-system]\nrequires = ["setuptools", "torch==1.0"]\n',
    }
    write_sdist(index, "fills", "1.0", files)
    listing = write_tree(tmp_path, {"requirements.txt": b"fills==1.0\r\nplain>=2\r\n"}) / "requirements.txt"
    report = pip(python, "-r", listing)
    assert report["imports"] == [{"module": "fills", "ok": True}], report
    assert installed(python) == {"torch": "2.9.0", "plain": "2.0", "part": "1.0", "fills": "1.0"}
    other = user_python(tmp_path / "other", write_torch(tmp_path, "2.9.0"))
    again = pip(other, "fills")
    assert (
        again["wheels"] == report["wheels"] and "bdist_wheel" not in again["said"] and answer(other) == "41"
    )
    newer = user_python(tmp_path / "newer", write_torch(tmp_path, "2.10.0"))
    assert pip(newer, "fills")["wheels"] != report["wheels"]


@pytest.mark.toolchain
def test_a_git_url_and_an_editable_folder(tmp_path, index, python, monkeypatch):
    origin = tmp_path / "forge/origin"
    Forge(origin.parent, monkeypatch).commit(
        "origin", {"name": str(tmp_path)} | {f"ops/{path}": text for path, text in CUDA_PACKAGE.items()}
    )
    report = pip(python, f"git+{HOST}origin@main#egg=fills&subdirectory=ops")
    assert report["ok"] and answer(python) == "41", report
    assert pip(python, "-e", origin / "ops")["ok"]
    (origin / "ops/fills/__init__.py").write_text("from fills import _C\nanswer = _C.answer + 1\n")
    assert answer(python) == "42"


@pytest.mark.toolchain
@pytest.mark.parametrize(
    "fault",
    [
        {"fill.cu": "__global__ void fill() { undeclared(); }\n"},
        # It works where it is built, and not once it is installed.
        {"fills/__init__.py": "import os\nopen(os.path.dirname(__file__) + '/../module.c')\n"},
    ],
)
def test_a_failure_leaves_the_environment_as_it_was(tmp_path, index, python, fault):
    before = snapshot(python.parents[1])
    report = pip(python, "plain==2.0", write_tree(tmp_path / "fills", CUDA_PACKAGE | fault))
    assert (report["status"], report["ok"]) == (1, False), report
    assert snapshot(python.parents[1]) == before
