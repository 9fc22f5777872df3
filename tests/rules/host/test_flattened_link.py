"""Symbolic links that were saved as text."""

import pytest

from support.host_tools import fails_until_fixed
from support.porting import port_tree
from support.toolkits import run

ENTRY = {
    "src/entry.cpp": '#include "answer.h"\nint entry() { return ANSWER; }\n',
    "src/answer.h": "#define ANSWER 1\n",
}


@pytest.mark.parametrize(("link", "target"), [("src/gpu.cc", "entry.cpp"), ("gpu/a.cc", "../src/entry.cpp")])
def test_compiles_only_after_the_fix(tmp_path, link, target):
    ported = fails_until_fixed(
        tmp_path, ENTRY | {link: target}, lambda: run("g++", "-fsyntax-only", link, cwd=tmp_path), "error"
    )
    assert ported.changed == [link]


@pytest.mark.parametrize("text", ["absent.cpp", "gpu.cc", "../../entry.cpp", "entry.cpp\nint more;\n"])
def test_what_names_no_other_source_is_left(tmp_path, text):
    assert port_tree(tmp_path, ENTRY | {"src/gpu.cc": text}).untouched
