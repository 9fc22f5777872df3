import sys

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
