import pytest

from cudamend import compat
from cudamend.rules import engine
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from support.porting import port_tree, write_tree

SHUFFLES = "__global__ void sum(float *x) { x[0] += __shfl_down(x[0], 1); }\n"
READS_THE_CLOCK = "int rate(cudaDeviceProp prop) { return prop.clockRate; }\n"
HEADER, TWEAK = "cudamend_cuda.h", b"#define MY_TWEAK 1\n"


def replaced(root):
    fixed = engine.port(SourceTree(root, Target())).fixed
    return [finding.path for finding in fixed if finding.code == "generated-header-replaced"]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_edited_header_stays_until_it_must_change_and_is_then_named(tmp_path, newline):
    port_tree(tmp_path, {"a.cu": SHUFFLES})
    write_tree(tmp_path, {HEADER: ((tmp_path / HEADER).read_bytes() + TWEAK).replace(b"\n", newline)})
    assert port_tree(tmp_path).untouched
    assert replaced(write_tree(tmp_path, {"b.cu": READS_THE_CLOCK})) == [HEADER]


def test_an_unedited_header_grows_without_a_word(tmp_path):
    port_tree(tmp_path, {"a.cu": SHUFFLES})
    assert replaced(write_tree(tmp_path, {"b.cu": READS_THE_CLOCK})) == []


def test_a_header_without_a_digest_is_named_if_it_differs(tmp_path):
    assert port_tree(tmp_path, {HEADER: compat.render("cuda", ["warp"])}).untouched
    assert replaced(write_tree(tmp_path, {HEADER: compat.render("cuda", ["warp"]) + TWEAK})) == [HEADER]


def test_a_deleted_header_comes_back_where_it_is_included(tmp_path):
    port_tree(tmp_path, {"src/a/a.cu": READS_THE_CLOCK, "src/b.cu": SHUFFLES})
    (tmp_path / "src" / HEADER).unlink()
    assert (
        f"src/{HEADER}"
        in port_tree(tmp_path, {"src/b.cu": '#include "cudamend_cuda.h"\n' + SHUFFLES}).changed
    )


@pytest.mark.parametrize(
    ("builds", "homes"),
    [
        ({"one/Makefile": "", "deep/two/CMakeLists.txt": "project(two)"}, ["deep/two/src/", "one/src/"]),
        ({"setup.py": "", "deep/two/setup.py": ""}, ["deep/two/src/", "one/src/"]),
        ({"Makefile": "DIRS = one deep/two", "one/Makefile": "", "deep/two/Makefile": ""}, [""]),
        ({"one/Makefile": "include ../common.mk", "deep/two/CMakeLists.txt": "add_library(two)"}, [""]),
    ],
)
def test_projects_that_are_built_apart_each_get_a_copy(tmp_path, builds, homes):
    ported = port_tree(tmp_path, {"one/src/a.cu": SHUFFLES, "deep/two/src/b.cu": READS_THE_CLOCK, **builds})
    headers = [path for path in ported.changed if path.endswith(HEADER)]
    assert headers == [home + HEADER for home in homes]
    # They have one include guard, so a file that meets both must find every part in the first.
    assert len(set(map(ported.text, headers))) == 1
