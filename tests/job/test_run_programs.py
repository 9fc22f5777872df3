"""`run --mend` supplies a program that the tree's Python starts."""

import json
import os

import pytest

from support.building import cudamend
from support.channel import serving
from support.packages import user_python, write_wheel
from support.porting import write_tree

PACKAGES = {"ffmpeg": {"bin/ffmpeg": b"#!/bin/sh\necho encoded\n"}}
STARTED = "subprocess.call(['ffmpeg', 'out.mp4'])"


@pytest.fixture
def user(tmp_path):
    """Runs cudamend on a machine whose PATH holds nothing but a Python."""
    write_wheel(tmp_path / "index", "yacs", "1.0")
    python = user_python(tmp_path / "env")
    with serving(packages=PACKAGES) as channel:
        yield lambda *arguments: cudamend(
            *arguments,
            CUDAMEND_HOME=str(tmp_path / "cache"),
            CUDAMEND_CHANNEL=channel.url,
            PIP_FIND_LINKS=str(tmp_path / "index"),
            PATH=str(python.parent),
            VIRTUAL_ENV=str(tmp_path / "env"),
            NO_PROXY="127.0.0.1",
            no_proxy="127.0.0.1",
        )


def demo(user, tmp_path, line, *flags):
    tree = write_tree(
        tmp_path / "tree", {"requirements.txt": "yacs\n", "demo.py": f"import subprocess\n{line}\n"}
    )
    assert user("run", "--tree", tree, "--yes", "--", "python", "-c", "import yacs").returncode == 0
    return user("run", "--tree", tree, *flags, "--", "python", tree / "demo.py")


@pytest.mark.parametrize("line", [STARTED, "subprocess.check_call('ffmpeg out.mp4', shell=True)"])
def test_it_is_installed_and_stays_for_plain_runs(user, tmp_path, line):
    mended = demo(user, tmp_path, line, "--mend", "--yes")
    assert (mended.returncode, mended.stdout.split()[-1:]) == (0, ["encoded"]), mended.stderr
    [prefix] = (tmp_path / "cache/prefixes").glob("*/")
    os.utime(prefix, (0, 0))
    assert json.loads(user("cache", "prune", "--format", "json").stdout)["removed"] == []
    assert demo(user, tmp_path, line).stdout == "encoded\n"


def test_it_is_only_offered_without_consent(user, tmp_path):
    refused = demo(user, tmp_path, STARTED, "--mend")
    assert refused.returncode == 1 and "ffmpeg is not installed" in refused.stderr
    assert not list((tmp_path / "cache").glob("prefixes/*/bin"))


def test_a_missing_file_of_that_name_is_no_program(user, tmp_path):
    failed = demo(user, tmp_path, "open('ffmpeg')", "--mend", "--yes")
    assert failed.returncode == 1 and "conda-forge" not in failed.stderr
