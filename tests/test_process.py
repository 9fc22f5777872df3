import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from cudamend import process
from cudamend.errors import CudamendError

# A plain child, one that ignores SIGTERM, and a daemon with its own session and no parent.
FAMILY = """
sleep 300 & echo $! >>pids
(trap '' TERM; exec sleep 300) & echo $! >>pids
(setsid sleep 300 & echo $! >>pids)
"""


class Enough(Exception):
    pass


def stream(folder, script, on_line=None, **more):
    lines = []
    status = process.stream(
        ["sh", "-c", script], cwd=folder, env=os.environ, on_line=on_line or lines.append, **more
    )
    return status, lines


def living(folder):
    pids = list(map(int, (folder / "pids").read_text().split()))
    assert pids
    statuses = {found.pid: found.info["status"] for found in psutil.process_iter(["status"])}
    return [pid for pid in pids if statuses.get(pid, psutil.STATUS_ZOMBIE) != psutil.STATUS_ZOMBIE]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_hands_over_whole_lines_and_the_status(tmp_path):
    script = r"printf 'a\r\nb'; sleep 0.2; printf 'c\n\377' >&2; exit 3"
    assert stream(tmp_path, script) == (3, [b"a\r\n", b"bc\n", b"\xff"])
    assert stream(tmp_path, "kill -9 0") == (-signal.SIGKILL, [])
    assert len(stream(tmp_path, "seq 100000")[1]) == 100000


def test_the_command_gets_exactly_its_arguments_and_environment(tmp_path):
    lines = []
    odd = os.fsdecode(b"\xff $(x)")
    process.stream(["/usr/bin/env", f"B={odd}"], cwd=tmp_path, env={"A.1": odd}, on_line=lines.append)
    assert sorted(lines) == [b"A.1=\xff $(x)\n", b"B=\xff $(x)\n", f"PWD={tmp_path}\n".encode()]


def test_an_absent_program(tmp_path):
    with pytest.raises(CudamendError, match="cannot run no-such-program: No such file"):
        process.stream(["no-such-program"], cwd=tmp_path, env=os.environ, on_line=print)
    assert process.capture(["no-such-program"]).status == process.NOT_STARTED


def test_what_a_step_leaves_behind_is_ended_and_not_waited_for(tmp_path):
    assert stream(tmp_path, FAMILY + "echo done") == (0, [b"done\n"])
    assert living(tmp_path) == []


def test_a_compile_in_the_background_may_finish(tmp_path):
    (tmp_path / "nvcc").write_text("#!/bin/sh\nsleep 2; echo compiled\n")
    (tmp_path / "nvcc").chmod(0o755)
    assert stream(tmp_path, "./nvcc &") == (0, [b"compiled\n"])


def test_raising_from_a_line_ends_the_step(tmp_path):
    def stop(_line):
        raise Enough

    with pytest.raises(Enough):
        stream(tmp_path, FAMILY + "echo started; wait", on_line=stop)
    assert living(tmp_path) == []


@pytest.mark.parametrize(
    "rest", ["exec sleep 300", "exec sleep 300 >&- 2>&-", "while echo; do sleep .01; done"]
)
def test_ticks_come_with_or_without_output_and_can_end_the_step(tmp_path, rest):
    ticks = []

    def tick():
        ticks.append((tmp_path / "pids").exists())
        if sum(ticks) == 2:
            raise Enough

    with pytest.raises(Enough):
        stream(tmp_path, f"echo $$ >pids; {rest}", on_tick=tick)
    assert living(tmp_path) == []


def test_a_probe_takes_its_children_with_it(tmp_path):
    helper = "sleep 300 & echo $! >>pids; echo said"
    assert process.capture(["sh", "-c", helper], cwd=tmp_path) == process.Output(0, "said\n")
    hung = process.capture(["sh", "-c", helper + "; wait"], cwd=tmp_path, timeout=1)
    assert hung.status == process.NOT_STARTED and "timed out" in hung.text
    eventually(lambda: not living(tmp_path))


@pytest.mark.parametrize(
    ("call", "script"),
    [
        ("stream(sys.argv[1:], cwd=pathlib.Path.cwd(), env=os.environ, on_line=print)", FAMILY),
        ("capture(sys.argv[1:])", "sleep 300 & echo $! >>pids\n"),
    ],
    ids=["stream", "capture"],
)
def test_nothing_survives_a_sigkill_of_cudamend(tmp_path, call, script):
    program = f"import os, pathlib, sys; from cudamend import process; process.{call}"
    script += "echo $$ >>pids; touch ready; wait"
    with subprocess.Popen([sys.executable, "-c", program, "sh", "-c", script], cwd=tmp_path) as parent:
        eventually((tmp_path / "ready").exists)
        assert living(tmp_path)
        parent.kill()
    eventually(lambda: not living(tmp_path))
