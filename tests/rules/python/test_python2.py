import sys
from textwrap import dedent

import pytest

from cudamend import api
from support.porting import port_tree, write_tree
from support.toolkits import run

SETUP = """places = {"nvcc": "print x"}
try:
    for name, folder in places.iteritems():
        print "%s: %s" % (name, folder)  # shown
except (OSError, KeyError), error:
    print(error)
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_runs_on_python_3_after_the_fix(tmp_path, newline):
    ported = port_tree(tmp_path, {"setup.py": SETUP.replace("\n", newline).encode(), "train.py": SETUP})
    assert run(sys.executable, "setup.py", cwd=tmp_path).stdout == "nvcc: print x\n"
    assert ported.text("setup.py").replace(newline, "\n") == ported.text("train.py")
    assert {(found.path, found.code) for found in ported.findings} == {
        ("setup.py", "build-setup-python2"),
        ("train.py", "python2-source"),
    }


MODULE = {"net/_net.cpp": "#include <boost/python.hpp>\n", "net/io.py": "ORIGIN = 'own'\n"}
BINDING = {
    "net/__init__.py": "import io\nfrom batches import split\n",
    "net/batches.py": """
        from itertools import chain, izip, izip_longest
        def split(blobs, size):
            total = len(blobs.itervalues().next())
            count = total / size
            share = total / 2.0
            found = []
            for i in xrange(count):
                found += [row[i * size] for name, row in blobs.iteritems()]
            return found, share, blobs.keys()[0], list(chain(izip_longest([1], []), izip([2], [3])))
        """,
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_binding_gives_python_2s_answers_on_python_3(tmp_path, newline):
    files = {name: dedent(text).replace("\n", newline).encode() for name, text in BINDING.items()}
    port_tree(tmp_path, MODULE | files)
    use = "import net; print(net.io.ORIGIN, *net.split({'data': [5, 6, 7, 8, 9]}, 2))"
    assert run(sys.executable, "-c", use, cwd=tmp_path).stdout == "own [5, 7] 2.5 data [(1, None), (2, 3)]\n"


def test_a_tree_that_is_built_for_python_2_is_left(tmp_path):
    assert port_tree(tmp_path, MODULE | BINDING | {"setup.py": SETUP}, libraries={"python": (2, 7)}).untouched


def test_bytes_outside_the_edits_stay(tmp_path):
    old = b'\xef\xbb\xbf"""Caf\xc3\xa9."""\r\nprint "\xc3\xa9", xrange(1)  # \xc3\xa9'
    port_tree(tmp_path, {"a.py": old})
    assert (tmp_path / "a.py").read_bytes() == (
        b'\xef\xbb\xbf"""Caf\xc3\xa9."""\r\nfrom __future__ import print_function\r\n'
        b'print("\xc3\xa9", range(1))  # \xc3\xa9'
    )


@pytest.mark.parametrize(
    ("code", "problem"), [("x = (\n", "python-syntax"), ("print 1\nx = = 2\n", "python2-source")]
)
def test_a_file_that_does_not_parse_is_counted_as_left(tmp_path, code, problem):
    write_tree(tmp_path, {"a.py": code})
    fixed = api.fix(tmp_path)
    assert ([(left.code, left.fix) for left in fixed.remaining], fixed.changed) == ([(problem, None)], [])


HALF = "def half(size):\n    return size / 2\n"


@pytest.mark.parametrize(
    ("others", "written_for", "is_ported"),
    [
        ({}, {}, False),
        ({}, {"python": (2, 7)}, True),
        ({"README.md": "Use Python 2.7.\n"}, {}, True),
        ({"README.md": "Use Python 2.7 or 3.5.\n"}, {}, False),
        ({"main.py": "print 1\n"}, {}, True),
        ({"main.py": "print 1\n"}, {"python": (3,)}, False),
        ({"side.py": "print 1\n", "main.py": "print(f'{1}')\n"}, {}, False),
        ({"side.py": "print 1\n", "main.py": "print(1)\n"}, {}, False),
    ],
)
def test_a_division_is_ported_only_where_the_tree_shows_python_2(tmp_path, others, written_for, is_ported):
    ported = port_tree(tmp_path, others | {"half.py": HALF}, written_for=written_for)
    assert ("half.py" in ported.changed) == is_ported


def test_a_module_finds_its_siblings_and_the_generated_module_however_it_is_loaded(tmp_path):
    files = {
        "lib/boxes/__init__.py": "from areas import half\n",
        "lib/boxes/areas.py": f"import sizes\n{HALF}print half(sizes.SIDE)\n",
        "lib/boxes/sizes.py": "SIDE = 7\n",
        "README": "Python 2.7",
    }
    port_tree(tmp_path, files)
    ways = [["boxes/areas.py"], ["-m", "boxes.areas"], ["-c", "import boxes"]]
    for way in ways:
        assert run(sys.executable, "-W", "ignore", *way, cwd=tmp_path / "lib").stdout.split()[-1] == "3"


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    from itertools import izip\nexcept ImportError:\n    izip = zip\n",
        "from six.moves import xrange\nxrange(3)\n",
        "import six\nsix.iteritems(blobs)\n",
        "import os\nclass Blobs:\n    def iteritems(self): pass\nBlobs().iteritems()\n",
        "import io\n",
        "import os\ndef f(a):\n    n = a / 2\n    n = int(n)\n    return range(n)\n",
    ],
)
def test_a_binding_that_runs_on_python_3_is_left(tmp_path, code):
    assert port_tree(tmp_path, MODULE | {"net/__init__.py": "", "net/a.py": code}).untouched


def test_a_bindings_libraries_get_todays_names(tmp_path):
    code = "import numpy as np, skimage.io\nskimage.io.imread(f(a, b), as_grey=not color).astype(np.float)\n"
    ported = port_tree(tmp_path, MODULE | {"net/__init__.py": code})
    assert ported.text("net/__init__.py").endswith("imread(f(a, b), not color).astype(float)\n")
    assert ported.changed == ["net/__init__.py"]
