import sys

import pytest

from support.porting import port_tree, write_tree
from support.toolkits import run

LOOP = """
try:
    from apex import amp
except ImportError:
    raise ImportError("install apex")
import sys
model, optimizer = amp.initialize("model", "optimizer", opt_level=sys.argv[1])
with amp.scale_loss(amp.float_function(abs)(-2), optimizer) as loss:
    print(model, loss)
"""


def test_float32_runs_without_apex_and_mixed_precision_does_not(tmp_path):
    assert [found.fix for found in port_tree(tmp_path, {"train.py": LOOP}).findings] == ["review"]
    assert run(sys.executable, "train.py", "O0", cwd=tmp_path).stdout == "model 2\n"
    assert "mixed precision needs apex.amp" in run(sys.executable, "train.py", "O1", cwd=tmp_path).stdout


def test_an_installed_apex_is_still_used(tmp_path):
    port_tree(tmp_path / "tree", {"a.py": "import apex.amp as mixed\nprint(mixed.origin)\n"})
    site = write_tree(tmp_path / "site", {"apex/amp.py": "origin = 'installed'\n"})
    assert run(sys.executable, "a.py", cwd=tmp_path / "tree", PYTHONPATH=str(site)).stdout == "installed\n"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "try:\n    from apex import amp\nexcept ImportError:\n    amp = None\n"},
        {"a.py": "if half:\n    from apex import amp\n"},
        {"a.py": "from apex import amp, optimizers\n"},
        {"a.py": "from apex import amp\n", "apex/amp.py": ""},
    ],
)
def test_leaves_alone(tmp_path, files):
    assert port_tree(tmp_path, files).findings == []
