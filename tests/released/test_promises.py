"""Holds today's code to samples that the release bb89315 made from `tree`. Samples are only ever added."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cudamend import api, state
from cudamend.settings import load_settings
from cudamend.toolchain import record
from support.building import CUDAMEND, build, environment
from support.porting import snapshot
from support.shapes import REPORTS, shape, surface

HERE = Path(__file__).parent
LOG = "nvcc fatal   : Unsupported gpu architecture 'compute_30'\n"


@pytest.fixture
def built_by_the_release(tmp_path):
    root = shutil.copytree(HERE / "tree", tmp_path / "tree")
    shutil.copytree(HERE / "after_build", root, dirs_exist_ok=True)
    (root / "state").rename(root / ".cudamend")
    return root


@pytest.mark.parametrize("part", ["flags", "api"])
def test_no_flag_or_name_is_gone(part):
    released, today = json.loads((HERE / "surface.json").read_text())[part], surface()[part]
    gone = {name: set(words) - set(today[name]) for name, words in released.items()}
    assert {name: words for name, words in gone.items() if words} == {}


@pytest.mark.toolchain
def test_every_report_keeps_its_status_its_keys_and_their_types(tmp_path):
    root = shutil.copytree(HERE / "tree", tmp_path / "tree")
    for name, released in json.loads((HERE / "reports.json").read_text()).items():
        command, *flags = REPORTS[name]
        arguments = [*CUDAMEND, command, "--format", "json", *flags]
        done = subprocess.run(
            arguments, cwd=root, env=environment(), input=LOG, capture_output=True, text=True, check=False
        )
        assert done.returncode == released["status"], (name, done.stderr)
        today = shape(json.loads(done.stdout))
        for key, kind in released["shape"].items():
            if today.get(key.rpartition(".")[0]) == "dict" and not key.endswith("[]"):
                assert key in today, name
            if kind and today.get(key):
                assert today[key] == kind, (name, key)


def test_the_stored_files_open_whole(built_by_the_release):
    last, toolchain = state.load(built_by_the_release), record.load(built_by_the_release)
    assert (last.artifacts, last.cudnn) == (["libnet.so"], True)
    assert last.lessons == state.Lessons(include_dirs=("zoo",), switches={"WITH_LOCKS": "yes"})
    assert (toolchain.cuda, toolchain.cudnn, list(map(str, toolchain.archs))) == ((13, 0), (9, 20, 0), ["90"])
    assert any(pin.startswith("cudnn ==9.20") for pin in toolchain.packages)
    settings = load_settings(built_by_the_release, {})
    assert (settings.system, settings.target, settings.set) == ("make", ("libnet.so",), {"NOTE": "kept"})


def test_its_journal_still_undoes(built_by_the_release):
    assert api.undo(built_by_the_release).restored == ["Makefile", "net.cu"]
    assert snapshot(built_by_the_release) == snapshot(HERE / "tree")


@pytest.mark.toolchain
def test_a_build_goes_on_from_what_the_release_learnt(built_by_the_release):
    report = build(built_by_the_release)
    assert (report["ok"], report["recoveries"]) == (True, []), report["said"]
