import json

from cudamend.facts.gpus import Arch
from cudamend.toolchain import record
from support.porting import write_tree


def test_opens_format_1_with_keys_that_it_does_not_know(tmp_path):
    stored = {
        "format": 1, "view": "0123abcd", "cuda": [13, 0], "cudnn": None, "archs": ["90a"],
        "libraries": {"gcc": [12, 2]}, "packages": ["ccache ==4.14 h1_0"], "later": {"a": 1},
    }  # fmt: skip
    write_tree(tmp_path, {".cudamend/toolchain.json": json.dumps(stored)})
    assert record.load(tmp_path) == record.Record(
        "0123abcd", (13, 0), None, (Arch(90, "a"),), {"gcc": (12, 2)}, ["ccache ==4.14 h1_0"]
    )
