import pytest

from cudamend.target import Target
from cudamend.tree.declared import declared_in
from cudamend.tree.index import SourceTree
from cudamend.tree.python_imports import programs
from support.porting import write_tree

LIST = "# Pins\nNumPy == 1.16  # old\nPyYAML>=3 \\\n  --hash=sha256:00\n\tdask[array]\n"


def read(root, files):
    return declared_in(SourceTree(write_tree(root / "tree", files), Target()), [])


def names(root, files):
    return list(map(str, read(root, files).listing.wanted))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    saved = LIST.replace("\n", ending).encode(encoding)
    assert names(tmp_path, {"requirements.txt": saved}) == ["numpy==1.16", "pyyaml>=3", "dask[array]"]


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"requirements.txt": "-r lists/a.txt\n", "lists/a.txt": "a\n-r ../requirements.txt\n"}, ["a"]),
        (
            {"requirements-dev.txt": "a\n", "docs/requirements.txt": "b\n", "requirements_gpu.txt": "c\n"},
            ["c"],
        ),
        ({"code/requirements.txt": "a\n"}, ["a"]),
        ({"code/requirements.txt": "a\n", "requirements.txt": "b\n"}, ["b"]),
        ({"requirements.txt": "-e git+ssh://host/a.git@v1#egg=a\n"}, ["git+ssh://host/a.git@v1#egg=a"]),
        (
            {"setup.py": "x = ['a<2']\nsetup(install_requires=x + ['b'], setup_requires=['pytest-runner'])"},
            ["a<2", "b"],
        ),
        ({"setup.py": "def needs():\n    x = ['a']\n    return x\nsetup(install_requires=needs())\n"}, ["a"]),
        ({"setup.py": "setup(install_requires=open('list.txt').read().split())\n"}, []),
        ({"setup.cfg": "[options]\ninstall_requires =\n    a==1\n    b\n"}, ["a==1", "b"]),
        (
            {"pyproject.toml": '[project]\ndependencies = ["a==1"]\n[build-system]\nrequires = ["b==1"]\n'},
            ["a==1", "b"],
        ),
    ],
)
def test_reads_each_kind_of_statement(tmp_path, files, wanted):
    assert names(tmp_path, files) == wanted


def test_bad_lines_are_named_and_no_file_outside_the_tree_is_read(tmp_path):
    (tmp_path / "private.txt").write_text("private\n")
    files = {"requirements.txt": "a=1.0\n-r ../private.txt\nb\n", "environment.yml": "dependencies: [\n"}
    listing = read(tmp_path, files).listing
    assert list(map(str, listing.wanted)) == ["b"]
    assert [fault.partition(" is ")[0] for fault in listing.faults] == [
        "requirements.txt: 'a=1.0'", "../private.txt", "environment.yml",
    ]  # fmt: skip


def test_training_is_the_likeliest_program(tmp_path):
    files = dict.fromkeys(
        ["setup.py", "tools/test_net.py", "tools/train_net.py", "view.py", "net/train.py"], ""
    )
    tree = SourceTree(
        write_tree(tmp_path, {**files, "README.md": "python setup.py\npython view.py\n"}), Target()
    )
    assert programs(tree) == ["tools/train_net.py", "view.py", "tools/test_net.py"]
