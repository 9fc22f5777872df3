import sys
from textwrap import dedent

import pytest

from support.porting import port_tree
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
    assert ported.changed == ["setup.py"]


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


def test_a_package_without_an_extension_module_is_left(tmp_path):
    assert port_tree(tmp_path, BINDING | {"src/net.cpp": "#include <Python.h>\n"}).untouched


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
    ported = port_tree(tmp_path, MODULE | {"net/__init__.py": code, "demo.py": code})
    assert ported.text("net/__init__.py").endswith("imread(f(a, b), not color).astype(float)\n")
    assert ported.changed == ["net/__init__.py"]
