"""Runs one command for `process.stream`, and ends all that the command started.

It is a process of its own, so it still acts when cudamend is killed. Standard input brings the request
and then stays open for as long as the command is wanted. Standard error takes the answer back.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_TO_FINISH = 1
_SECONDS_TO_CLEAN_UP = 2
_SECONDS_TO_DIE = 5
# A script may leave its last compiles in the background. Unlike a server, they end by themselves.
_COMPILERS = frozenset({"nvcc", "cc1", "cc1plus", "as", "collect2", "ar"})


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    _adopt_orphans()
    try:
        command = subprocess.Popen(
            request["arguments"],
            cwd=request["cwd"],
            env=request["env"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        print(json.dumps({"error": error.strerror}), file=sys.stderr)
        return
    threading.Thread(target=_end_when_unwanted, daemon=True).start()
    status = _wait_for(command)
    if _has_children():
        _let_finish()
        _end_descendants()
    print(json.dumps({"status": status}), file=sys.stderr)


def _adopt_orphans() -> None:
    """Keeps a daemon among our descendants, even in a session of its own and with its parent gone."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _wait_for(command: "subprocess.Popen[bytes]") -> int:
    if sys.platform != "linux":
        return command.wait()
    while True:
        pid, status = os.wait()
        if pid == command.pid:
            command.returncode = os.waitstatus_to_exitcode(status)
            return command.returncode


def _has_children() -> bool:
    """Spares the usual command, which leaves nothing behind, a search of all processes."""
    if sys.platform == "linux":
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return False
    return True


def _end_when_unwanted() -> None:
    os.read(sys.stdin.fileno(), 1)
    _end_descendants()
    os._exit(1)


def _let_finish() -> None:
    deadline = time.monotonic() + _SECONDS_TO_FINISH
    while (living := _descendants()) and time.monotonic() < deadline:
        if _COMPILERS.intersection(living.values()):
            deadline = time.monotonic() + _SECONDS_TO_FINISH
        time.sleep(0.1)


def _end_descendants() -> None:
    import psutil

    # A polite signal first, so that make deletes half-written targets.
    for member in _descendants():
        with suppress(psutil.Error):
            member.terminate()
    started = time.monotonic()
    while (living := _descendants()) and (waited := time.monotonic() - started) < _SECONDS_TO_DIE:
        for member in living if waited > _SECONDS_TO_CLEAN_UP else ():
            with suppress(psutil.Error):
                member.kill()
        time.sleep(0.05)


def _descendants() -> "dict[psutil.Process, str]":
    """Those that still run, with their names."""
    import psutil

    living = {}
    for member in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if member.status() != psutil.STATUS_ZOMBIE:
                living[member] = member.name()
    return living


if __name__ == "__main__":
    main()
