import sys
import sysconfig

import numpy
import pytest

from support.porting import port_tree, write_tree
from support.toolkits import run

OLD = """# -*- coding: latin-1 -*-
import numpy as np
cimport numpy as np

def middle(scores, np.float threshold):
    cdef np.ndarray[np.int_t, ndim=1] order = np.argsort(scores).astype(np.int)
    print "caf\xe9"
    return len(order) / 2, threshold
"""


def translate(root):
    return run(sys.executable, "-m", "cython", "ranks.pyx", cwd=root)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_old_module_keeps_its_whole_division_and_its_double(tmp_path, newline):
    write_tree(tmp_path, {"ranks.pyx": OLD.replace("\n", newline).encode("latin-1")})
    assert translate(tmp_path).returncode
    port_tree(tmp_path)
    assert translate(tmp_path).returncode == 0
    includes = [f"-I{numpy.get_include()}", f"-I{sysconfig.get_path('include')}"]
    assert (
        run("gcc", "-shared", "-fPIC", *includes, "ranks.c", "-o", "ranks.so", cwd=tmp_path).returncode == 0
    )
    use = "import ranks; print(ranks.middle([3, 1, 2], 0.1))"
    assert run(sys.executable, "-c", use, cwd=tmp_path).stdout.endswith("(1, 0.1)\n")


def test_one_old_module_dates_the_others(tmp_path):
    files = {"a.pyx": "for i in xrange(3): pass\n", "b.pyx": "# distutils: language = c++\nhalf = n / 2\n"}
    ported = port_tree(tmp_path, files)
    assert ported.changed == ["b.pyx"]
    assert ported.text("b.pyx") == "# cython: language_level=2\n" + files["b.pyx"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.pyx": "half = n / 2\n"},
        {"a.pyx": "# cython: language_level=3\nfor i in xrange(3): i / 2\n"},
        {"a.pyx": "for i in xrange(3): i / 2\n", "setup.py": "cythonize('a.pyx', language_level=3)\n"},
        {"a.pyx": "cimport other as np\ncdef np.int_t count\n"},
    ],
)
def test_modules_that_mean_the_same_today_are_left(tmp_path, files):
    assert port_tree(tmp_path, files).untouched
