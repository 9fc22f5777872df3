import json
import os
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from cudamend.cli import cache
from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch
from cudamend.locks import taking_turns
from cudamend.storage import write_record
from cudamend.toolchain import conda, record
from cudamend.toolchain.toolchain import Toolchain
from support.porting import snapshot, write_tree

USED, UNUSED, FRESH, HALF, VIEW, ORPHAN = (letter * 12 for letter in "abcdef")
MEGABYTE = 10**6


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "cache"
    monkeypatch.setenv("CUDAMEND_HOME", str(home))
    add_prefix(home, USED, "shared", "cudnn")
    add_prefix(home, UNUSED, "shared", "old")
    add_prefix(home, FRESH, "shared")
    add_view(home, VIEW, USED)
    add_view(home, ORPHAN, "0" * 12)
    write_tree(home, {f"prefixes/{HALF}/lib/part": "x", "ccache/0/object": "x", "views/notes.txt": "mine"})
    for name in (USED, UNUSED):
        os.utime(home / "prefixes" / name, (0, 0))
    return home


def add_prefix(home, name, *packages):
    prefix = home / "prefixes" / name
    write_record(
        prefix / "cudamend-prefix.json", conda.FORMAT, {"packages": dict.fromkeys(packages, ("9.1", "0"))}
    )
    for package in packages:
        file = home / f"packages/{package}-9.1-0/content"
        if not file.exists():
            write_tree(home / "packages", {f"{package}-9.1-0.lock": "", str(file): b"x" * MEGABYTE})
        (prefix / package).hardlink_to(file)


def add_view(home, name, prefix_name):
    prefix = home / "prefixes" / prefix_name
    toolchain = Toolchain(
        home / "views" / name, (13, 0), None, (13,), (Arch(90),), prefix, prefix, True, {}, {}, None
    )
    record.save(home.parent / "tree", toolchain, [])
    (toolchain.root / "lib64").symlink_to(prefix)


def run(*arguments):
    return CliRunner().invoke(cache.command, arguments, catch_exceptions=False)


def report(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)


def states():
    return {entry["name"]: entry["state"] for entry in report("list")["entries"]}


def test_list_counts_a_shared_file_once(home):
    assert report("list")["bytes"] // MEGABYTE == 3
    assert states() == {
        USED: "in use",
        UNUSED: "unused",
        FRESH: "new",
        HALF: "incomplete",
        VIEW: "in use",
        ORPHAN: "incomplete",
        "packages": "in use",
        "ccache": "in use",
    }
    assert "cuDNN 9.1, 2 packages" in run("list").stdout


def test_prune_takes_only_waste_and_the_packages_that_it_held(home):
    assert report("prune")["bytes"] // MEGABYTE == 1
    assert states().keys() == {USED, FRESH, VIEW, "packages", "ccache"}
    assert sorted(path.parent.name for path in home.glob("packages/*/content")) == [
        "cudnn-9.1-0",
        "shared-9.1-0",
    ]
    assert run("prune").stdout == "Nothing to remove.\n"


@pytest.mark.parametrize("lost", [f"views/{VIEW}/toolchain.json", f"prefixes/{USED}/cudamend-prefix.json"])
def test_prune_keeps_a_toolchain_whose_record_a_purge_took(home, lost):
    write_tree(home / "views" / VIEW, {"probes/passed": ""})
    (home / "views" / VIEW / "probes/link").symlink_to(home / "prefixes" / USED / "cudnn")
    os.utime(home / "views" / VIEW, (0, 0))
    (home / lost).unlink()
    run("prune")
    assert (home / "views" / VIEW / "lib64/cudnn").exists()


def test_prune_keeps_a_view_whose_toolkit_only_other_nodes_see(home):
    manifest = home / "views" / VIEW / "toolchain.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"toolkit_root": "/absent/cuda"}))
    run("prune")
    assert states()[VIEW] == states()[USED] == "in use"


def test_prune_keeps_what_fetch_holds_ready(home):
    (home / "prefixes" / UNUSED / conda.RESERVED).touch()
    os.utime(home / "prefixes" / UNUSED, (0, 0))
    run("prune")
    assert states()[UNUSED] == "in use"


def test_a_dry_run_removes_nothing(home):
    before = snapshot(home)
    assert "Would free 3 MB" in run("prune", "--all", "--dry-run").stdout
    assert before.items() <= snapshot(home).items()


def test_a_toolchain_in_use_goes_only_with_consent_and_takes_its_views_along(home):
    with pytest.raises(CudamendError, match="nothing was removed"):
        run("prune", USED)
    assert states()[USED] == "in use"
    assert "will not start" in run("prune", USED, "--yes").stderr
    assert not states().keys() & {USED, VIEW} and UNUSED in states()


def test_removing_a_view_does_not_follow_its_links(home):
    run("prune", VIEW, "--yes")
    assert (home / "prefixes" / USED / "cudnn").exists() and states()[USED] == "unused"


def test_all_leaves_the_users_own_files(home):
    write_tree(home, {"packages/my-own-work/file": "mine"})
    run("prune", "--all", "--yes")
    assert states() == {}
    assert {name for name, content in snapshot(home).items() if content} == {
        "views/notes.txt",
        "packages/my-own-work/file",
    }


@pytest.mark.parametrize("name", ["unknown", "../tree", "views"])
def test_only_listed_names_can_be_removed(home, name):
    with pytest.raises(CudamendError, match="holds nothing named"):
        run("prune", name)


def test_an_interrupted_removal_is_finished_by_the_next(home, monkeypatch):
    def interrupt(_path: Path):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("shutil.rmtree", interrupt)
        run("prune", USED, "--yes")
    assert all("cudnn" not in prefix.packages for prefix in conda.installed_prefixes())
    run("prune")
    assert not list(home.glob("**/.new-*"))


def test_prune_waits_for_an_install(home):
    pruning = threading.Thread(target=run, args=["prune"])
    with taking_turns(conda.install_lock()):
        pruning.start()
        pruning.join(0.3)
        assert (home / "prefixes" / HALF).exists()
    pruning.join()
    assert not (home / "prefixes" / HALF).exists()
