"""The one place that starts other programs. None outlives cudamend, or hangs it with an open pipe."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from cudamend.errors import CudamendError

Arguments = Sequence[str | Path]
Environment = Mapping[str, str]

NOT_STARTED = 127
_KEEPER = Path(__file__).with_name("keeper.py")
_SECONDS_BETWEEN_TICKS = 0.3
_SECONDS_FOR_LAST_OUTPUT = 2
_CHUNK = 2**16
_KEPT_ERRORS = 2**20
_SECONDS_TO_END = 5


@dataclass(frozen=True)
class Output:
    status: int
    text: str

    @property
    def ok(self) -> bool:
        return self.status == 0


def capture(
    arguments: Arguments, *, cwd: Path | None = None, env: Environment | None = None, timeout: float = 120
) -> Output:
    """Runs a short probe. A program that is absent or hangs is a failed probe, not an error."""
    deadline = time.monotonic() + timeout
    output = bytearray()
    try:
        with ExitStack() as cleanup:
            child = subprocess.Popen(
                arguments,
                cwd=cwd,
                env={**(os.environ if env is None else env), "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=cleanup.enter_context(_doomed_group()),
            )
            cleanup.callback(child.wait)
            cleanup.callback(child.kill)
            for chunk in _output_of(child):
                output += chunk
                if child.returncode is not None:
                    cleanup.close()
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(arguments, timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Output(NOT_STARTED, str(error))
    return Output(child.returncode, output.decode(errors="replace"))


def stream(
    arguments: Arguments,
    *,
    cwd: Path,
    env: Environment,
    on_line: Callable[[bytes], None],
    on_tick: Callable[[], None] | None = None,
) -> int:
    """Runs a long command, hands over its output line by line, and leaves no descendant behind.

    `on_tick` is called about three times a second, output or not. Raising from either callback ends the
    command. Both run in the caller's thread.
    """
    request = {"arguments": list(map(str, arguments)), "cwd": str(cwd), "env": {**env, "PWD": str(cwd)}}
    # -P keeps this folder, whose names would hide the standard library's, off the import path.
    keeper = subprocess.Popen(
        [sys.executable, "-P", _KEEPER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert keeper.stdin and keeper.stderr
    with keeper.stderr:
        try:
            keeper.stdin.write(json.dumps(request).encode() + b"\n")
            keeper.stdin.flush()
            _hand_out(_output_of(keeper), on_line, on_tick)
        finally:
            with suppress(OSError):
                keeper.stdin.close()
            keeper.wait()
        said = keeper.stderr.read().decode(errors="replace").strip()
    if keeper.returncode != 0:
        raise CudamendError(f"{arguments[0]} was cut off: {said or 'killed'}", "Run the same command again.")
    answer = json.loads(said.splitlines()[-1])
    if "error" in answer:
        raise _cannot_start(arguments, answer["error"])
    return int(answer["status"])


def attend(arguments: Arguments, env: Environment) -> Output:
    """Runs a user's command on the terminal. Its standard error passes through, and the end of it is kept."""
    try:
        child = subprocess.Popen(arguments, env=env, stderr=subprocess.PIPE)
    except OSError as error:
        raise _cannot_start(arguments, error.strerror) from None
    errors = bytearray()
    try:
        for chunk in _output_of(child, child.stderr):
            sys.stderr.buffer.write(chunk)
            sys.stderr.buffer.flush()
            errors += chunk
            del errors[:-_KEPT_ERRORS]
    except BaseException:
        _end_with_descendants(child)
        raise
    # A shell gives the same number to a command that a signal ended.
    status = child.returncode if child.returncode >= 0 else 128 - child.returncode
    return Output(status, errors.decode(errors="replace"))


def _end_with_descendants(child: "subprocess.Popen[bytes]") -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        family = [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
        # Ctrl-C has reached them too, and a program may save its work then.
        for end in (psutil.Process.terminate, psutil.Process.kill):
            family = psutil.wait_procs(family, timeout=_SECONDS_TO_END)[1]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    end(member)


def hand_over(arguments: Arguments, env: Environment) -> int:
    """Gives the terminal, signals and exit status to a user's command."""
    try:
        if sys.platform == "win32":
            return subprocess.call(arguments, env=env)
        os.execvpe(arguments[0], tuple(arguments), env)
    except OSError as error:
        raise _cannot_start(arguments, error.strerror) from None


def _cannot_start(arguments: Arguments, reason: str | None) -> CudamendError:
    return CudamendError(f"cannot run {arguments[0]}: {reason}", "Check the command's name and mode.")


@contextmanager
def _doomed_group() -> Iterator[int | None]:
    """A process group that is killed when the block or cudamend ends. Probes are too many for the keeper."""
    if sys.platform == "win32":
        yield None
        return
    script = "read -r line; kill -s KILL 0"
    with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0) as guard:
        yield guard.pid


def _hand_out(
    chunks: Iterator[bytes], on_line: Callable[[bytes], None], on_tick: Callable[[], None] | None
) -> None:
    unfinished, ticked = bytearray(), time.monotonic()
    for chunk in chunks:
        *ends, start = chunk.split(b"\n")
        for end in ends:
            on_line(bytes(unfinished) + end + b"\n")
            unfinished.clear()
        unfinished += start
        if on_tick and time.monotonic() - ticked >= _SECONDS_BETWEEN_TICKS:
            ticked = time.monotonic()
            on_tick()
    if unfinished:
        on_line(bytes(unfinished))


def _output_of(child: "subprocess.Popen[bytes]", pipe: IO[bytes] | None = None) -> Iterator[bytes]:
    """Chunks of output, and an empty one for each pause, until the child has ended."""
    pause = _SECONDS_BETWEEN_TICKS / 3
    chunks: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    threading.Thread(target=_read_all, args=(pipe or child.stdout, chunks), daemon=True).start()
    silence_after_end = 0.0
    while silence_after_end < _SECONDS_FOR_LAST_OUTPUT:
        has_ended = child.poll() is not None
        try:
            chunk = chunks.get(timeout=pause)
        except queue.Empty:
            chunk = b""
            silence_after_end += pause if has_ended else 0
        if chunk is None:
            break
        yield chunk
    while child.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            child.wait(pause)
        yield b""


def _read_all(pipe: IO[bytes], chunks: "queue.SimpleQueue[bytes | None]") -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK):
            chunks.put(chunk)
    chunks.put(None)
