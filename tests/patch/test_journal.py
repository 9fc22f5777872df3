import errno
import hashlib
import itertools
import json
import os
import sys
from pathlib import Path

import pytest

from cudamend.errors import CudamendError
from cudamend.patch import journal
from support.porting import snapshot, write_tree
from support.toolkits import run

OLD = {"a.cu": b"old a\r\n", "src/b.cu": b"old b"}
NEW = {"a.cu": b"new a\r\n", "src/b.cu": b"new b", "src/added.h": b"added"}
# Ends the process, with no clean-up, just before its Nth rename.
KILLED_RUN = f"""
import itertools, os, sys
from pathlib import Path
from cudamend.patch import journal
renames = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == int(sys.argv[2]) and os._exit(9))
journal.apply(Path(), {NEW!r}) if sys.argv[1] == "apply" else journal.undo(Path())
"""


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "tree", OLD)


def test_undo_takes_back_several_fixes(root):
    journal.apply(root, NEW)
    journal.apply(root, {"a.cu": b"newer"})
    assert journal.undo(root) == journal.Undone(["a.cu", "src/b.cu"], ["src/added.h"], [])
    assert snapshot(root) == OLD
    assert journal.undo(root) == journal.Undone([], [], [])


def test_nothing_to_change_leaves_no_trace(root):
    assert journal.apply(root, OLD) == []
    assert not (root / ".cudamend").exists()


@pytest.mark.parametrize("mode", [0o755, 0o444, 0o600])
def test_keeps_modes(root, mode):
    (root / "a.cu").chmod(mode)
    for step in (lambda: journal.apply(root, NEW), lambda: journal.undo(root)):
        step()
        assert (root / "a.cu").stat().st_mode & 0o777 == mode


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write another user's files")
def test_keeps_the_owner_when_root_runs_it(root):
    os.chown(root / "a.cu", 1234, 1234)
    journal.apply(root, NEW)
    assert (root / "a.cu").stat().st_uid == 1234


@pytest.mark.parametrize("step", ["apply", "undo"])
def test_undo_restores_after_a_kill_at_any_point(tmp_path, step):
    for point in itertools.count():
        root = write_tree(tmp_path / str(point), OLD)
        if step == "undo":
            journal.apply(root, NEW)
        killed = run(sys.executable, "-c", KILLED_RUN, step, str(point), cwd=root)
        assert killed.returncode in (0, 9), killed.stdout
        assert all(snapshot(root)[path] in (OLD[path], NEW[path]) for path in OLD)
        assert not journal.undo(root).conflicts
        assert snapshot(root) == OLD
        if killed.returncode == 0:
            break
    assert point > 2


@pytest.mark.parametrize("point", range(7))
def test_a_full_disk_loses_nothing(root, monkeypatch, point):
    writes = itertools.count()

    def sync(_descriptor):
        if next(writes) >= point:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", sync)
        journal.apply(root, NEW)
    journal.apply(root, NEW)
    assert snapshot(root) == NEW
    journal.undo(root)
    assert snapshot(root) == OLD


def test_a_read_only_folder_stops_before_any_change(root, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _mode: Path(path).name != "src")
    with pytest.raises(CudamendError, match="read-only"):
        journal.apply(root, NEW)
    assert snapshot(root) == OLD


@pytest.mark.parametrize("fixed_again", [False, True])
def test_undo_keeps_later_edits_until_forced(root, fixed_again):
    journal.apply(root, NEW)
    (root / "a.cu").write_bytes(NEW["a.cu"] + b"mine")
    if fixed_again:
        journal.apply(root, {"a.cu": NEW["a.cu"] + b"mine, ported"})
    mine = (root / "a.cu").read_bytes()
    assert journal.undo(root).conflicts == ["a.cu"]
    assert snapshot(root) == {**OLD, "a.cu": mine, "src/added.h": b"added"}
    journal.undo(root, force=True)
    assert snapshot(root) == OLD
    assert (root / ".cudamend/rescued/a.cu").read_bytes() == mine


@pytest.mark.parametrize("upstream", [b"old a\nnewer\n", b"rewritten\n"])
def test_undo_restores_the_revision_that_the_last_fix_found(root, upstream):
    journal.apply(root, NEW)
    (root / "a.cu").write_bytes(upstream)
    journal.apply(root, {"a.cu": b"new a\nnewer\n"})
    assert journal.originals(root)["a.cu"] == upstream
    assert not journal.undo(root).conflicts
    assert snapshot(root) == {**OLD, "a.cu": upstream}


def test_every_rescued_version_stays(root):
    for week in (b"1", b"2", b"2", b"3"):
        journal.apply(root, NEW)
        (root / "a.cu").write_bytes(week)
        assert journal.undo(root, force=True).rescued == ["a.cu"]
    kept = {path.name: path.read_bytes() for path in (root / journal.RESCUED).iterdir()}
    assert kept == {"a.cu": b"3", "a.cu.~1~": b"1", "a.cu.~2~": b"2"}


def test_an_edited_addition_is_rescued_when_it_is_written_anew(root):
    said = []
    journal.apply(root, NEW)
    journal.apply(root, {"src/added.h": b"other"}, said.append)
    assert said == []
    (root / "src/added.h").write_bytes(b"other\nmine")
    journal.apply(root, NEW, said.append)
    assert len(said) == 1 and ".cudamend/rescued/src/added.h" in said[0]
    assert (root / ".cudamend/rescued/src/added.h").read_bytes() == b"other\nmine"
    assert not journal.undo(root).conflicts
    assert snapshot(root) == OLD


@pytest.mark.parametrize("files", [{}, {"a.cu": b"newer"}])
def test_the_next_fix_removes_what_a_kill_left(root, files):
    journal.apply(root, NEW)
    (root / "src/.cudamend-abcd1234.tmp").write_bytes(b"half")
    journal.apply(root, files)
    assert snapshot(root) == NEW | files


@pytest.mark.parametrize("added_keys", [{}, {"later": [1]}])
def test_opens_format_1_as_first_released(tmp_path, added_keys):
    """That release stored no content for `after`."""
    old, new, mine, newer = b"old\n", b"new\n", b"new\nmine\n", b"newer\nmine\n"
    name = {
        content: hashlib.sha256(content).hexdigest() for content in (old, new, mine, newer, None) if content
    }
    steps = {"a.cu": [(old, new)], "b.cu": [(old, new), (mine, newer)], "added.h": [(None, new)]}
    files = {
        path: [{"before": name.get(before), "after": name[after], **added_keys} for before, after in pairs]
        for path, pairs in steps.items()
    }
    write_tree(tmp_path, {"a.cu": new, "b.cu": newer, "added.h": new})
    write_tree(tmp_path / ".cudamend/originals", {name[old]: old, name[mine]: mine})
    write_tree(tmp_path, {".cudamend/journal.json": json.dumps({"format": 1, "files": files, **added_keys})})
    assert journal.undo(tmp_path) == journal.Undone(["a.cu"], [], ["b.cu"])
    journal.undo(tmp_path, force=True)
    assert snapshot(tmp_path) == {"a.cu": old, "b.cu": old}
    assert (tmp_path / ".cudamend/rescued/b.cu").read_bytes() == newer


def test_a_damaged_backup_is_not_restored(root):
    journal.apply(root, NEW)
    for backup in (root / ".cudamend/originals").iterdir():
        backup.write_bytes(b"rot")
    with pytest.raises(CudamendError, match="damaged"):
        journal.undo(root)
    assert snapshot(root) == NEW


@pytest.mark.parametrize("link", ["src", ".cudamend"])
def test_never_writes_through_a_link(tmp_path, link):
    root, outside = (
        write_tree(tmp_path / "tree", {"a.cu": ""}),
        write_tree(tmp_path / "outside", {"b.cu": ""}),
    )
    (root / link).symlink_to(outside)
    with pytest.raises(CudamendError, match="link"):
        journal.apply(root, NEW)
    assert [path.name for path in outside.iterdir()] == ["b.cu"]


@pytest.mark.parametrize("path", ["../kept", "{parent}/kept", "link/kept", ".git/config", "a\0b"])
def test_a_downloaded_journal_cannot_reach_out_of_the_source(root, path):
    write_tree(root.parent, {"kept": b"mine", "tree/.git/config": b"mine"})
    (root / "link").symlink_to(root.parent)
    step = {"before": None, "after": hashlib.sha256(b"mine").hexdigest()}
    record = {"format": 1, "files": {path.format(parent=root.parent): [step]}}
    write_tree(root, {".cudamend/journal.json": json.dumps(record)})
    with pytest.raises(CudamendError):
        journal.undo(root, force=True)
    assert (root.parent / "kept").exists() and (root / ".git/config").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1, "files": {"a.cu": []}}', "damaged"),
        ('{"format": 1, "files": {"a.cu": [{"before": "../../x", "after": ""}]}}', "damaged"),
        ('{"format": 2}', "format 2"),
    ],
)
def test_refuses_a_journal_that_it_cannot_read(root, text, message):
    write_tree(root, {".cudamend/journal.json": text})
    with pytest.raises(CudamendError, match=message):
        journal.undo(root)
