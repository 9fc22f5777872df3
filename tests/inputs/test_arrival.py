import io
import os
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest

from cudamend.errors import CudamendError
from cudamend.inputs import download
from cudamend.inputs.arrival import tree_of
from cudamend.inputs.sources import parse_source
from support.channel import serving
from support.porting import write_tree
from support.repositories import HOST, git


def bring(typed, into=None, said=None):
    say = (lambda _label, text: said.append(text)) if said is not None else (lambda *_: None)
    with tree_of(parse_source(str(typed)), into and Path(into), say) as root:
        return root


def tar_of(file, *members):
    """A member is a name, a type, and its content or the target of its link."""
    with tarfile.open(file, "w:gz") as tar:
        for name, kind, text in members:
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode, entry.mtime = kind, 0o4755, 10**9
            entry.size, entry.linkname = (len(text), "") if kind == tarfile.REGTYPE else (0, text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    return file


@pytest.fixture
def first_commit(forge):
    first = forge.commit("lab/net", {"a.cu": "first", "ops/b.cu": "b"})
    for command in ("tag v1", "branch fix/old", "update-ref refs/pull/7/head HEAD"):
        git(forge.home / "lab/net", *command.split())
    forge.commit("lab/net", {"a.cu": "second"})
    return first


@pytest.mark.parametrize("ref", ["", "@v1", "@fix/old", "@{commit:.8}", "@pull/7/head"])
def test_a_url_lands_in_a_folder_of_its_name(here, first_commit, ref):
    root = bring(f"{HOST}lab/net{ref.format(commit=first_commit)}")
    assert (root / "a.cu").read_text() == ("first" if ref else "second")
    assert list(here.iterdir()) == [root] == [here / "net"] and git(root, "status", "--short") == ""


def test_the_page_of_a_folder_means_that_folder(here, first_commit):
    for _ in range(2):
        assert bring(f"{HOST}lab/net/tree/fix/old/ops") == here / "net/ops"


def test_the_same_command_goes_on_with_the_same_folder_and_another_is_refused(here, first_commit):
    (bring(f"{HOST}lab/net") / "a.cu").write_text("mine")
    assert (bring(f"{HOST}lab/net") / "a.cu").read_text() == "mine"
    with pytest.raises(CudamendError, match="nothing is written over it"):
        bring(f"{HOST}lab/net@v1")
    assert (bring(f"{HOST}lab/net@v1", "deep/other") / "a.cu").read_text() == "first"


def test_an_empty_working_folder_can_take_it(here, first_commit):
    before = here.stat().st_ino
    assert bring(f"{HOST}lab/net", ".") == here and here.stat().st_ino == before
    assert {path.name for path in here.iterdir()} == {".git", ".cudamend", "a.cu", "ops"}


def test_a_dry_run_leaves_nothing(here, first_commit):
    with tree_of(parse_source(f"{HOST}lab/net"), Path("a/b"), lambda *_: None, dry_run=True) as root:
        assert (root / "a.cu").exists()
    assert not root.exists() and not any(here.iterdir())


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("lab/net@v9", "no branch, tag or commit v9"),
        ("lab/net@v1/../..", "no folder"),
        ("lab/$(touch x);`touch y`", "cannot clone"),
    ],
)
def test_a_failure_leaves_nothing(here, first_commit, path, message):
    with pytest.raises(CudamendError, match=message):
        bring(HOST + path)
    assert not any(here.iterdir())


def test_a_token_is_not_repeated(here, forge):
    said = []
    with pytest.raises(CudamendError) as error:
        bring("https://me:secret@forge.invalid/net", said=said)
    assert said and "secret" not in f"{said} {error.value}"


def test_a_tar_keeps_programs_dates_and_inner_links(here, tmp_path):
    members = [
        ("./top/configure", tarfile.REGTYPE, "#!/bin/sh"),
        ("./top/copy", tarfile.LNKTYPE, "./top/configure"),
        ("./top/src/link", tarfile.SYMTYPE, "../configure"),
    ]
    root = bring(tar_of(tmp_path / "net-1.0.tar.gz", *members))
    assert root == here / "net-1.0" == bring(tmp_path / "net-1.0.tar.gz")
    assert (root / "copy").read_text() == (root / "src/link").read_text() == "#!/bin/sh"
    status = (root / "configure").stat()
    assert (status.st_mode & (stat.S_ISUID | stat.S_IXUSR), status.st_mtime) == (stat.S_IXUSR, 10**9)


def test_a_zip_from_any_system(here, tmp_path):
    with zipfile.ZipFile(tmp_path / "Net.ZIP", "w") as zipped:
        zipped.writestr("top\\src\\a.cu", "a")
        zipped.writestr("__MACOSX/top/._a.cu", "")
        for name, mode, text in (("top/run.sh", 0o100755, ""), ("top/link", 0o120777, "src/a.cu")):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            zipped.writestr(entry, text)
    root = bring(tmp_path / "Net.ZIP")
    assert (root / "link").read_text() == "a" and os.access(root / "run.sh", os.X_OK)


@pytest.mark.parametrize("name", ["../out", "top/../../out", "{outside}/out", "..\\out"])
def test_an_archive_that_leads_out_is_refused(here, tmp_path, name):
    archive = tar_of(tmp_path / "net.tgz", (name.format(outside=tmp_path), tarfile.REGTYPE, "x"))
    with pytest.raises(CudamendError, match="leads out"):
        bring(archive)
    assert not any(here.iterdir()) and not (tmp_path / "out").exists()


def test_nothing_is_written_through_a_link(here, tmp_path):
    outside = write_tree(tmp_path / "outside", {"kept": "mine"})
    members = [
        ("data", tarfile.SYMTYPE, str(outside)),
        ("data/kept", tarfile.REGTYPE, "theirs"),
        ("other", tarfile.SYMTYPE, str(outside)),
        ("other/new", tarfile.SYMTYPE, "x"),
        ("up", tarfile.SYMTYPE, "self/.."),
        ("self", tarfile.SYMTYPE, "."),
        ("pipe", tarfile.FIFOTYPE, ""),
    ]
    said = []
    root = bring(tar_of(tmp_path / "net.tgz", *members), said=said)
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]
    assert {path.name for path in root.iterdir()} == {".cudamend", "data", "self"}
    assert said[-1].endswith("data, other, other/new, pipe, up")


@pytest.mark.parametrize("length", [0, 20, 3000])
def test_a_cut_archive_is_called_damaged(here, tmp_path, length):
    archive = tar_of(tmp_path / "net.tgz", ("a.cu", tarfile.REGTYPE, os.urandom(4000).hex()))
    archive.write_bytes(archive.read_bytes()[:length])
    with pytest.raises(CudamendError, match="damaged"):
        bring(archive)
    assert not any(here.iterdir())


def test_a_download_outlasts_passing_faults(here, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, value in (("SECONDS_BEFORE_RETRY", 0), ("SECONDS_OF_SILENCE", 2), ("ATTEMPTS", 4)):
        monkeypatch.setattr(download, name, value)
    with serving() as server:
        server.faults["large"] = ["busy", "cut", "stall"]
        assert (bring(f"{server.url}/linux-64/large-1.0-0.tar.bz2") / "lib/large.bin").exists()
        with pytest.raises(CudamendError, match="404"):
            bring(f"{server.url}/absent.zip")
