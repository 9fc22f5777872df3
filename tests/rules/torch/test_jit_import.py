import pytest

from support.porting import port_tree

HEAD = "import importlib\nfrom torch.utils.cpp_extension import load\n"


@pytest.mark.parametrize(
    ("name", "fetch"),
    [("name", "importlib.import_module(name)"), ("'op'", "import op"), ("'op'", "from op import f")],
)
def test_registers_a_module_that_is_then_imported(tmp_path, name, fetch):
    ported = port_tree(tmp_path, {"a.py": f"{HEAD}load({name}, files)\n{fetch}\n"})
    assert ported.text("a.py") == f"import sys\n{HEAD}sys.modules[{name}] = load({name}, files)\n{fetch}\n"


@pytest.mark.parametrize(
    "body", ["op = load('op', files)\n", "load('op', files, is_python_module=False)\nimport other\n"]
)
def test_leaves_other_calls(tmp_path, body):
    assert port_tree(tmp_path, {"a.py": HEAD + body}).untouched
