import pytest

from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from support.porting import write_tree


def tree_of(root, files):
    return SourceTree(write_tree(root, files), Target())


@pytest.mark.parametrize(
    ("arguments", "arity"),
    [
        ("", 0),
        ("\"a, b\", ',' /* , */", 2),
        ("g(1, 2), T{1, 2}, pair<int, int>(1, 2)", 3),
        ("a < b, c > d", 2),
        ("1, TWO", 3),
        ("BOTH(a, b), 3", 3),
        ("1,\n#if CUDNN_MAJOR >= 6\n2,\n#endif\n3", 3),
        ("1,\n#if CUDNN_MAJOR < 6\n2,\n#endif\n3", 2),
        ("1,\n#ifdef OPEN\n2,\n#endif\n3", None),
        ("1 MAYBE", None),
    ],
)
def test_counts_arguments_as_the_compiler_will(tmp_path, arguments, arity):
    macros = """
        #define TWO 1, 2
        #define BOTH(x, y) x, y
        #ifdef OPEN
        #define MAYBE , 2
        #else
        #define MAYBE
        #endif
        """
    source = tree_of(tmp_path, {"a.h": macros, "a.cpp": f"int x = f({arguments});\n"}).c_source("a.cpp")
    assert [source.arity(call) for call in source.calls(["f"])] == [arity]


def test_a_version_macro_from_another_file_settles_a_branch(tmp_path):
    files = {"a.h": "#define NEW(n) (CUDNN_MAJOR >= n)\n", "a.c": "#if NEW(5)\nyes\n#else\nno\n#endif\n"}
    assert tree_of(tmp_path, files).c_source("a.c").code.split() == ["yes"]


def test_scans_source_but_not_outputs_or_links(tmp_path):
    names = ["Makefile.config.example", "src/a.cu", "build/CMakeCache.txt", "build/a.cu", ".git/a.c", "a.md"]
    root = write_tree(tmp_path / "tree", dict.fromkeys(names, ""))
    write_tree(tmp_path / "outside", {"b.cu": ""})
    (root / "folder").symlink_to(tmp_path / "outside")
    (root / "b.cu").symlink_to(tmp_path / "outside/b.cu")
    assert SourceTree(root, Target()).kinds == {"Makefile.config.example": Kind.MAKE, "src/a.cu": Kind.C}


def test_says_why_it_skips_a_file(tmp_path):
    assert "UTF-16" in tree_of(tmp_path, {"a.cu": "int a;".encode("utf-16")}).skipped["a.cu"]


def test_the_index_follows_changes(tmp_path):
    tree = tree_of(tmp_path, {"a.c": "one two", "b.c": "two", "c.c": "twofold"})
    tree.change({"c.c": b"one"})
    assert (tree.paths_with(["one"]), tree.paths_with(["two"])) == (["a.c", "c.c"], ["a.c", "b.c"])


def test_names_links_to_source_that_it_cannot_reach(tmp_path):
    root = write_tree(tmp_path / "tree", {"src/a.cu": ""})
    write_tree(tmp_path, {"kernels/deep/b.cu": "", "data/cat.jpg": ""})
    links = {"ops": "../kernels", "b.cu": "../kernels/deep/b.cu", "data": "../data", "inner": "src"}
    for name, target in (links | {"gone.cu": "../nothing.cu", "loop.h": "loop.h"}).items():
        (root / name).symlink_to(target)
    assert SourceTree(root, Target()).skipped.keys() == {"ops", "b.cu"}


def test_leaves_out_a_cache_inside_the_tree(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDAMEND_HOME", str(tmp_path / "ci/cache"))
    tree = tree_of(tmp_path, {"ci/a.cu": "", "ci/cache/packages/foo/include/foo.h": ""})
    assert list(tree.kinds) == ["ci/a.cu"]
