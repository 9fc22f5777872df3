"""Ported code gives the values that the real old release gave. `tools/record_old_python.py` records those."""

import json
import os

import pytest

from cudamend import api
from support.old_python import ERAS, agree, read_results
from support.porting import snapshot


@pytest.mark.parametrize("era", ERAS, ids=lambda era: era.name)
def test_each_case_agrees_once_ported(era, tmp_path):
    python = os.environ.get("CUDAMEND_TEST_PYTHON") or pytest.skip("CUDAMEND_TEST_PYTHON is not set")
    expected, cases, root = json.loads(era.recording.read_text()), era.cases(), era.write(tmp_path / "tree")
    assert expected.keys() == cases.keys(), "run tools/record_old_python.py"
    before, output = snapshot(root), tmp_path / "output"

    def differing():
        return {name for name in cases if not agree(read_results(output).get(name), expected[name])}

    assert api.fix(root).remaining == []
    era.results(python, root, output)
    assert differing() == {name for name, (how, _) in cases.items() if how == "mend"}
    for name in differing():
        (output / f"{name}.json").unlink(missing_ok=True)
    mended = era.mend(python, root, output)
    assert (mended.returncode, differing()) == (0, set()), mended.stderr
    assert api.fix(root).changed == []
    api.undo(root)
    assert {path: data for path, data in snapshot(root).items() if "__pycache__" not in path} == before
