"""Each slice is run, with a `load` that records its arguments."""

import os
import sys
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from cudamend.systems.jit.sites import sites
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from support.porting import write_tree

IMPORT = "import os, sys\nimport absent_dependency\nfrom torch.utils.cpp_extension import load\n"


def sites_of(root, files):
    return sites(SourceTree(write_tree(root, files), Target()))


def loads_in(root, text):
    calls = []
    recorder = SimpleNamespace(load=lambda *given, **named: calls.append([*given, *named.values()]))
    with patch.dict(sys.modules, {"torch.utils.cpp_extension": recorder}), patch.dict(os.environ):
        for site in sites_of(root, {"op.py": (IMPORT + text).encode()}):
            exec(site.program, {"__name__": "op"})
    return calls


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("absent_dependency.train()\nop = load('é', ['a.cu'])\nop.run()\n", [["é", ["a.cu"]]]),
        (
            "flags = ['-O2']\nif sys.platform != 'none':\n    absent_dependency.f()\n    flags += ['-g']\n"
            "flags.append('-w')\nload('op', flags)\nflags.clear()\n",
            [["op", ["-O2", "-g", "-w"]]],
        ),
        ("for name in 'ab':\n    load(name)\n", [["a"], ["b"]]),
        ("ops = {name: load(name) for name in 'ab'}\n", [["a"], ["b"]]),
        ("if os.name == 'nt':\n    load('windows')\nelse:\n    load('posix')\n", [["posix"]]),
        ("if os.environ['NOT_SET'] == '1':\n    load('op')\n", [["op"]]),
        (
            "_op = None\ndef get(x):\n    global _op\n    if _op is None and x.is_cuda:\n        try:\n"
            "            _op = load(NAME)\n        except Exception:\n            pass\nNAME = 'late'\n",
            [["late"]],
        ),
        ("def get(gl=False):\n    return load('op_gl' if gl else 'op')\n", [["op"]]),
        ("class Op:\n    def __init__(self):\n        self.op = load('op')\n", [["op"]]),
        (
            "def path(name):\n    return ROOT + name\nROOT = 'src/'\n"
            "def get(name, **more):\n    return load(name, path(name), **more)\n"
            "get('a')\nget('b', flags=1)\n",
            [["a", "src/a"], ["b", "src/b", 1]],
        ),
        ("os.environ['OP_NAME'] = 'op'\nload(os.environ['OP_NAME'])\n", [["op"]]),
    ],
)
def test_a_slice_makes_the_call_and_nothing_else(tmp_path, text, expected):
    assert loads_in(tmp_path, text) == expected


def test_source_that_the_file_writes_first_is_written(tmp_path):
    target = tmp_path / "made.cu"
    text = f"path = {str(target)!r}\nwith open(path, 'w') as file:\n    file.write('x')\nload('op', [path])\n"
    assert loads_in(tmp_path, text) and target.read_text() == "x"


def test_arguments_that_only_the_program_knows_leave_the_site_open(tmp_path):
    text = IMPORT + "class Op:\n    def __init__(self, width):\n        load(f'op{width}')\n"
    assert [(site.line, site.program) for site in sites_of(tmp_path, {"op.py": text})] == [(6, None)]


def test_a_wrapper_is_followed_to_its_callers_and_not_to_its_namesakes(tmp_path):
    files = {
        "lib/plugins.py": IMPORT + "def build(name):\n    return load(name)\n",
        "lib/a.py": "from . import plugins\nplugins.build('a')\n",
        "b.py": "from lib.plugins import build\n\nbuild('b')\n",
        "c.py": "from models import build\nbuild('c')\n",
    }
    assert [(site.path, site.line) for site in sites_of(tmp_path, files)] == [("b.py", 3), ("lib/a.py", 2)]


def test_only_a_command_that_compiles_is_a_site(tmp_path):
    text = "import os\nos.system('nvcc --version')\nos.system('rm a.cu')\n"
    text += "line = 'nvcc -o a a.cu'\nos.system(line)\n"
    assert [site.line for site in sites_of(tmp_path, {"op.py": text})] == [5]
