import pytest

from support.porting import port_tree


def test_asks_the_tensor_for_its_type(tmp_path):
    ported = port_tree(tmp_path, {"a.py": "import torch\nsingle = 'Float' in type(x).__name__\n"})
    assert ported.text("a.py") == "import torch\nsingle = 'Float' in x.type()\n"


@pytest.mark.parametrize("line", ["'Conv' in type(layer).__name__", "print(type(x).__name__)"])
def test_leaves_other_uses_of_a_class_name(tmp_path, line):
    assert port_tree(tmp_path, {"a.py": f"import torch\n{line}\n"}).untouched
