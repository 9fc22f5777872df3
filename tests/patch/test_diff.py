import difflib
import subprocess

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cudamend.patch import matching
from cudamend.patch.diff import unified_diff

TEXTS = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"}\n", b"\n", b"d", b"e\n"]), max_size=25)


@seed(3)
@settings(database=None, deadline=None, max_examples=80)
@given(TEXTS.map(b"".join), TEXTS.map(b"".join).filter(bool))
def test_git_turns_the_old_text_into_the_new(tmp_path_factory, old, new):
    root = tmp_path_factory.mktemp("tree")
    (root / "a.cu").write_bytes(old)
    if patch := unified_diff(root, {"a.cu": new}):
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=root, check=True)
    assert (root / "a.cu").read_bytes() == new


def test_thousands_of_edits_give_a_minimal_patch_from_small_comparisons(tmp_path, monkeypatch):
    sizes = []

    def measured(junk, old, new):
        sizes.append(len(old) * len(new))
        return difflib.SequenceMatcher(junk, old, new)

    monkeypatch.setattr(matching, "SequenceMatcher", measured)
    old = b"{\nold();\n}\n" * 3000
    (tmp_path / "a.cu").write_bytes(old)
    patch = unified_diff(tmp_path, {"a.cu": b"#include <a>\n" + old.replace(b"old", b"new")})
    assert [line for line in patch.splitlines()[2:] if line.startswith(b"-")] == [b"-old();"] * 3000
    assert max(sizes) == 1
