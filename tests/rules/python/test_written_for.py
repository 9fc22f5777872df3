"""A silent change is ported in an older tree, left in a newer one, and reported where the age is unknown."""

import os
import subprocess

import pytest

from cudamend import api
from support.porting import port_tree, write_tree

WARP = {"net/warp.py": "import torch.nn.functional as F\nF.grid_sample(image, grid)\n"}


def outcome(ported):
    found = [finding for finding in ported.findings if finding.code == "python-changed-meaning"]
    return "left" if not found else "ported" if found[0].fix else "reported"


def commit(root, day):
    git = ["git", "-C", root, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    environment = os.environ | {"GIT_AUTHOR_DATE": f"{day}T12:00:00"}
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "a"]):
        subprocess.run([*git, *arguments], check=True, env=environment)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "reported"),
        ({"requirements.txt": "torch==1.3.1\n"}, "ported"),
        ({"requirements.txt": b"\xef\xbb\xbftorch==1.1.0+cu100\r\n"}, "ported"),
        ({"requirements.txt": "torch==1.4.0\n"}, "left"),
        ({"requirements.txt": "torch>=1.0\ntorchvision==0.2.1\nefficientnet-pytorch==0.5\n"}, "reported"),
        ({"requirements.txt": "torch>=1.0,<1.3\n"}, "ported"),
        ({"requirements.txt": "torch>=1.10\n"}, "left"),
        ({"environment.yml": "dependencies:\n  - pytorch=1.0.1=py3.7_cuda10\n"}, "ported"),
        ({"setup.py": "# torch 1.9\nsetup(install_requires=['torch==1.2'])\n"}, "ported"),
        ({"docker/Dockerfile": "FROM pytorch/pytorch:1.2-cuda10.0-cudnn7-devel\n"}, "ported"),
        ({"README.md": "- [PyTorch](http://pytorch.org) v0.4.1\n"}, "ported"),
        ({"README.md": "PyTorch 1.0 or later\n"}, "reported"),
        ({"README.md": "Tested with PyTorch 1.1 and 1.7\n"}, "reported"),
        ({"README.md": "It does not run on PyTorch 0.4.\n"}, "reported"),
        ({"README.md": "PyTorch 1.1\n", "requirements.txt": "torch==2.2\n"}, "reported"),
        ({"README.md": "PyTorch 1.1\n", "train.py": "torch.inference_mode()\n"}, "reported"),
        ({"train.py": "torch.inference_mode()\n"}, "left"),
        ({"train.py": "# inference_mode\n"}, "reported"),
    ],
)
def test_the_trees_own_files_date_it(tmp_path, files, expected):
    assert outcome(port_tree(tmp_path, WARP | files)) == expected


def test_the_last_commit_to_python_outranks_a_raised_pin(tmp_path):
    commit(write_tree(tmp_path, WARP), "2019-06-01")
    commit(write_tree(tmp_path, {"requirements.txt": "torch==2.2\n"}), "2024-08-01")
    assert outcome(port_tree(tmp_path)) == "ported"


def test_a_recent_commit_proves_nothing(tmp_path):
    commit(write_tree(tmp_path, WARP), "2024-08-01")
    assert outcome(port_tree(tmp_path)) == "reported"


def test_reading_the_history_starts_no_program_that_the_tree_names(tmp_path):
    root = write_tree(tmp_path / "tree", WARP)
    commit(root, "2019-06-01")
    for key in ("core.fsmonitor", "core.pager", "pager.rev-list", "gpg.program", "diff.external"):
        subprocess.run(["git", "-C", root, "config", key, f"touch {tmp_path}/ran"], check=True)
    assert [finding.fix for finding in api.check(root)] == ["review"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("setting", "options", "fixes"),
    [
        ("", {"written_for": ["PyTorch==1.2"]}, ["safe"]),
        ("", {"written_for": {"torch": "1.10"}}, []),
        ("written-for = { torch = 1.10 }", {}, []),
        ("written-for = 'torch=1.10'", {"written_for": ["torch=1.1, numpy=1.16"]}, ["safe"]),
    ],
)
def test_what_the_user_says_outranks_the_tree(tmp_path, setting, options, fixes):
    write_tree(tmp_path, WARP | {"README.md": "PyTorch 0.4 and 1.9", "cudamend.toml": setting})
    assert [finding.fix for finding in api.check(tmp_path, **options)] == fixes


@pytest.mark.parametrize("text", ["1.2", "torch", "torch=old", "jax=0.1"])
def test_a_release_that_makes_no_sense_is_refused(tmp_path, text):
    with pytest.raises(api.CudamendError):
        api.check(tmp_path, written_for=[text])


def test_scripted_code_gets_the_keyword_itself(tmp_path):
    code = (
        "import torch\n@torch.jit.script\ndef warp(a, b):\n    return torch.nn.functional.grid_sample(a, b)\n"
    )
    ported = port_tree(tmp_path, {"a.py": code}, written_for={"torch": (1, 2)})
    assert ported.text("a.py") == code.replace("sample(a, b)", "sample(a, b, align_corners=True)")
