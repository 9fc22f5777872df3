import pytest

from support.porting import port_tree

EXTENSION = {"op.cpp": "#include <torch/extension.h>\n"}


def ported_text(root, code, **target):
    return port_tree(root, {**EXTENSION, "a.py": code.encode()}, **target).text("a.py")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from torch._six import (container_abcs,\n  string_classes as texts, inf)",
            "import collections.abc as container_abcs\ntexts = (str, bytes)\nfrom math import inf",
        ),
        (
            "def f():\n  from torch._six import PY3",
            "def f():\n  import sys\n  PY3 = sys.version_info[0] >= 3",
        ),
        ("import torch._six\nok = torch._six.PY3", "import sys\nimport torch\nok = sys.version_info[0] >= 3"),
        (
            "try:\n  from torch.hub import _download_url_to_file as get\n"
            "except ImportError:\n  from torch.utils.model_zoo import _download_url_to_file as get",
            "try:\n  from torch.hub import _download_url_to_file as get\n"
            "except ImportError:\n  try:\n"
            "      from torch.utils.model_zoo import _download_url_to_file as get\n"
            "  except ImportError:\n      from torch.hub import download_url_to_file as get",
        ),
        (
            "from collections import OrderedDict, Iterable  # both",
            "from collections import OrderedDict\nfrom collections.abc import Iterable  # both",
        ),
        (
            "import collections\nisinstance(x, collections.Sequence)",
            "import collections.abc\nimport collections\nisinstance(x, collections.abc.Sequence)",
        ),
        (
            "import importlib\nbuilt = importlib.find_loader('op') is not None",
            "import importlib.util\nimport importlib\nbuilt = importlib.util.find_spec('op') is not None",
        ),
        ("from pkg_resources import parse_version", "from packaging.version import parse as parse_version"),
        ("print 'old'\nx = y.cuda(0, async=True)", "print('old')\nx = y.cuda(0, non_blocking=True)"),
        (
            "import numpy as np\nnp.zeros(1, np.float) + np.NaN",
            "import numpy as np\nnp.zeros(1, float) + np.nan",
        ),
        ("from torch.legacy import nn\nimport os", "import os"),
        (
            "import pkg_resources\nimport os\npkg_resources.parse_version('1')",
            "import packaging.version\nimport os\npackaging.version.parse('1')",
        ),
        (
            "import importlib, sys\nfrom torch.utils.cpp_extension import load\n"
            "load(op, files)\nimportlib.import_module(op)",
            "import importlib, sys\nfrom torch.utils.cpp_extension import load\n"
            "sys.modules[op] = load(op, files)\nimportlib.import_module(op)",
        ),
        ("print(y.cuda(async=True), 1 / n)", "print(y.cuda(non_blocking=True), 1 / n)"),
        ("batch = self.data_iter.next()", "batch = next(self.data_iter)"),
        ("import os, numpy\nx.astype(numpy.int)", "import os, numpy\nx.astype(int)"),
    ],
)
def test_rewrites(tmp_path, before, after, newline):
    assert ported_text(tmp_path, f"{before}\n".replace("\n", newline)) == f"{after}\n".replace("\n", newline)


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np\nnp.float32, np.bool, np.int_, 'np.float', self.np.float  # np.int",
        "import numpy as np\nnp.float = float",
        "import jax.numpy as jnp, other as np\nnp.float",
        "try:\n  from torch._six import inf\nexcept ImportError:\n  from torch import inf",
        "if NEW:\n  import collections.abc as container_abcs\nelse:\n  from torch._six import container_abcs",
        "if PY3:\n  import importlib\nelse:\n  import imp",
        '"""\nfrom torch._six import inf\n"""',
        "import numpy as np\ndef f(np):\n  return np.float",
        "import numpy as np\nkind = np.float_ if hasattr(np, 'float_') else float",
        "import yaml\nyaml.load(text, yaml.SafeLoader)",
        "import torch\nnet.load_state_dict(torch.load(path))\ntorch.load(path, weights_only=False)",
        "import torch\nif torch.__version__ >= '1.5' and float(torch.__version__[:3]) > 0.4: pass",
        "from torch.autograd.variable import Variable\nVariable(1)",
        "PY2, PY3 = False, True\nif write is None:\n  text = unicode(data)",
        "async def f():\n  x.cuda()",
    ],
)
def test_leaves_alone(tmp_path, code):
    assert port_tree(tmp_path, {**EXTENSION, "a.py": f"{code}\n"}).untouched


def test_a_loader_that_is_used_is_only_reported(tmp_path):
    code = "import importlib\nimportlib.find_loader('op').load_module()\n"
    assert [one.fix for one in port_tree(tmp_path, {**EXTENSION, "a.py": code}).findings] == [None]


def test_follows_the_installed_releases(tmp_path):
    code = "import numpy as np\nfrom torch._six import inf\nnp.bool, np.NaN\n"
    text = ported_text(tmp_path, code, torch=(1, 13), libraries={"numpy": (1, 26)})
    assert text == code.replace("np.bool", "bool")


def test_a_trees_own_module_is_not_the_standard_librarys(tmp_path):
    assert port_tree(tmp_path, {"a.py": "import commands\ncommands.run()\n", "commands.py": ""}).untouched


FUNCTION = """from torch.autograd import Function
class Op(Function):
    'Doc.'

{}    def forward(self, x):
        pass
"""


@pytest.mark.parametrize(
    ("code", "reported"),
    [
        ("from torch.utils.ffi import create_extension\n", [("torch-ffi", 1)]),
        ("from torch._six import with_metaclass\nwith_metaclass()\n", [("torch-python-api", 1)]),
        ("import os\nimport imp\nimp.find_module\n", [("python-removed-module", 2)]),
        ("from skimage import draw, io\ndraw.circle_perimeter\nio.WRAP_LEN\n", [("python-library-api", 3)]),
        ("import numpy\nnumpy.corrcoef(x, ddof=1)\n", [("python-library-api", 2)]),
        (FUNCTION.format("    @staticmethod\n"), []),
        (FUNCTION.format("") + "op = Op.apply\n", []),
        (FUNCTION.format("").replace("torch.autograd", "chainer") + "# autograd\n", []),
    ],
)
def test_reports_what_needs_a_person(tmp_path, code, reported):
    ported = port_tree(tmp_path, {**EXTENSION, "a.py": code.encode()})
    assert [(one.code, one.line) for one in ported.remaining] == reported
    assert not ported.changed


def test_a_successor_is_imported_where_the_files_own_import_comes_too_late(tmp_path):
    text = "import torch\nold = torch._six.PY3\nif old:\n    import sys\n"
    assert port_tree(tmp_path, {"a.py": text}).text("a.py").startswith("import sys\n")
