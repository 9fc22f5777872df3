import json
import signal
import sys

import pytest

from cudamend import porting
from cudamend.cli import main, output
from support.old_tree import cudamend


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check absent --format json", "absent does not exist"),
        ("fix --format=JSON --arch 99", "unknown GPU architecture"),
        ("undo --no-such-flag --format json", "--no-such-flag"),
        ("no-such-command --format json", "no-such-command"),
        ("cache prune a --all --format json", "not both"),
        ("explain absent.log --format json", "absent.log"),
    ],
)
def test_status_2_comes_with_json(tmp_path, arguments, message):
    failed = cudamend(*arguments.split(), cwd=tmp_path, CUDAMEND_HOME=str(tmp_path / "cache"))
    report = json.loads(failed.stdout)
    assert (failed.returncode, report["schema"], report["ok"]) == (2, 1, False)
    assert message in report["error"]["message"] and report["error"]["remedy"]
    assert message.encode() in failed.stderr


@pytest.mark.parametrize("arguments", ["verify absent -- tool --format json", "check absent --format"])
def test_only_cudamends_own_flag_asks_for_json(tmp_path, arguments):
    failed = cudamend(*arguments.split(), cwd=tmp_path)
    assert (failed.returncode, failed.stdout) == (2, b"")


def test_a_fault_of_our_own_does_not_pass_for_findings(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(porting, "check", lambda *_: 1 / 0)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(output, "_has_printed_json", False)
    monkeypatch.setattr(sys, "argv", ["cudamend", "check", str(tmp_path), "--format", "json"])
    with pytest.raises(SystemExit, match="2"):
        main.main()
    said = capsys.readouterr()
    assert "ZeroDivisionError" in json.loads(said.out)["error"]["message"] and "Traceback" in said.err
