import shutil

import pytest

from cudamend.inputs import submodules
from cudamend.inputs.git import GitError
from support.repositories import HOST, git


def clone_with(forge, here, url, pinned=None):
    inner = forge.commit("inner", {"inner.h": ""})
    first = forge.commit("lib", {"lib.h": "pinned"}, {"inner": (f"{HOST}inner", inner)})
    forge.commit("lib", {"lib.h": "newer"})
    forge.commit("net", {"src/a.cu": ""}, {"third party/lib": (url, pinned or first)})
    git(here, "clone", "--quiet", f"{HOST}net")
    return here / "net"


@pytest.mark.parametrize("url", [f"{HOST}lib", "../lib", "git://forge.invalid/lib", "git@forge.invalid:lib"])
def test_fetches_the_pinned_commit_and_then_finds_the_nested_one(forge, here, url):
    root = clone_with(forge, here, url)
    (outer,) = submodules.empty_submodules(root)
    submodules.fetch(outer)
    assert (root / "third party/lib/lib.h").read_text() == "pinned"
    (nested,) = submodules.empty_submodules(root)
    submodules.fetch(nested)
    assert (root / "third party/lib/inner/inner.h").exists() and not submodules.empty_submodules(root)
    assert git(root, "status", "--short") == ""


def test_no_other_commit_stands_in_for_one_that_is_gone(forge, here):
    root = clone_with(forge, here, f"{HOST}lib", "1" * 40)
    with pytest.raises(GitError):
        submodules.fetch(*submodules.empty_submodules(root))
    assert len(submodules.empty_submodules(root)) == 1


def test_a_folder_of_a_clone_has_the_submodules_under_it(forge, here):
    root = clone_with(forge, here, f"{HOST}lib")
    assert submodules.empty_submodules(root / "src") == []
    assert submodules.empty_submodules(root / "third party") == submodules.empty_submodules(root)


def test_an_archive_has_no_pin(forge, here):
    root = clone_with(forge, here, f"{HOST}lib")
    shutil.rmtree(root / ".git")
    assert [found.is_pinned for found in submodules.empty_submodules(root)] == [False]


def test_a_listing_from_windows_is_read_and_cannot_lead_out(here):
    for folder in ("net/lib", "outside"):
        (here / folder).mkdir(parents=True)
    listing = (
        '[submodule "a"]\n path = "lib"\n[submodule "b"]\n path = ../outside\n[submodule "c"]\n path = old\n'
    )
    (here / "net/.gitmodules").write_bytes(b"\xef\xbb\xbf" + listing.replace("\n", "\r\n").encode())
    assert [found.path for found in submodules.empty_submodules(here / "net")] == ["lib"]
