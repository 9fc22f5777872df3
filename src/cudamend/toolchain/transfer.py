"""Talks to the channel: tries again after a passing fault, gives up on a stall, and names the true cause."""

import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cudamend import process
from cudamend.errors import CudamendError, NoFitError
from cudamend.machine import certificates
from cudamend.storage import cache_home

ATTEMPTS = 3
SECONDS_OF_SILENCE = 60
SECONDS_BEFORE_RETRY = 1

_WORKER = Path(__file__).with_name("transfer_worker.py")
# rattler's errors arrive as text, with the causes in it.
_DISK_FULL = re.compile(r"No space left|quota exceeded", re.I)
_CANNOT_WRITE = re.compile(
    r"(File too large|Permission denied|Read-only file system|Input/output error|Too many open files"
    r"|File name too long|Not a directory|No locks available)"
)
_CERTIFICATE = re.compile(r"[^:\n]*certificate.*", re.I)
_NEARLY_NOTHING = 2**24


class UnsolvableError(NoFitError):
    """conda-forge has no set of packages that meets the specs."""


class _PassingError(Exception):
    """Another attempt may succeed."""


def ask(
    request: Mapping[str, object],
    folder: Path,
    on_progress: Callable[[int], None] = lambda _bytes: None,
    bytes_left: Callable[[], int] = lambda: 0,
) -> Any:
    """Runs a job of the worker, which downloads into `folder`. An attempt that gains a package is free."""
    total = left = bytes_left()
    failures = 0

    def report(done: int) -> None:
        on_progress(total - left + done)

    while True:
        try:
            return _attempt(request, folder, report)
        except _PassingError as error:
            before, left = left, bytes_left()
            failures = 1 if left < before else failures + 1
            if failures >= ATTEMPTS:
                raise CudamendError(
                    f"cannot download from conda-forge, after {ATTEMPTS} attempts: {error}",
                    "Check the network and HTTPS_PROXY, set CUDAMEND_CHANNEL to a mirror, "
                    "or name an installed toolkit with --cuda-home.",
                ) from None
        time.sleep(SECONDS_BEFORE_RETRY * failures**2)


def disk_full(detail: str) -> CudamendError:
    return CudamendError(
        f"no room on the disk of {cache_home()}: {detail}",
        "Free some space, or set CUDAMEND_HOME to a folder on a larger disk.",
    )


def _attempt(request: Mapping[str, object], folder: Path, on_progress: Callable[[int], None]) -> Any:
    watch = _Watch(folder, on_progress)
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch) / "exchange.json"
        exchange.write_text(json.dumps({**request, "folder": str(folder)}), encoding="utf-8")
        status = process.stream(
            [sys.executable, "-P", _WORKER, exchange],
            cwd=Path.cwd(),
            env={**os.environ, **_trusted_certificates(Path(scratch))},
            on_line=watch.hear,
            on_tick=watch.check,
        )
        answer = json.loads(exchange.read_bytes()) if status == 0 else {}
    if "result" in answer:
        return answer["result"]
    if "unsolvable" in answer:
        raise UnsolvableError(f"conda-forge has no packages that fit together:\n{answer['unsolvable']}")
    if "error" in answer:
        raise _cause(answer["error"], folder)
    raise CudamendError(
        f"py-rattler ended with status {status}: {watch.last_words or 'it was killed'}",
        "Check CUDAMEND_CHANNEL, and that there is memory and disk space to spare.",
    )


class _Watch:
    """Ends an attempt that waits for the network and gets nothing."""

    def __init__(self, folder: Path, on_progress: Callable[[int], None]) -> None:
        self._folder, self._on_progress = folder, on_progress
        self._is_waiting, self._heard, self._changed = True, time.monotonic(), 0
        self.last_words = ""

    def hear(self, line: bytes) -> None:
        self._heard = time.monotonic()
        if progress := re.fullmatch(rb"downloaded (\d+)\s*", line):
            self._is_waiting = True
            self._on_progress(int(progress[1]))
        elif line.strip() == b"local":
            self._is_waiting = False
        elif line.strip():
            self.last_words = line.decode(errors="replace").strip()

    def check(self) -> None:
        # The index reports no progress, but its files grow.
        if (changed := _last_change(self._folder)) != self._changed:
            self._changed, self._heard = changed, time.monotonic()
        elif self._is_waiting and time.monotonic() - self._heard > SECONDS_OF_SILENCE:
            raise _PassingError(f"the server sent nothing for {SECONDS_OF_SILENCE} s")


def _last_change(folder: Path) -> int:
    with suppress(OSError):
        return max((entry.stat().st_mtime_ns for entry in folder.iterdir()), default=0)
    return 0


def _cause(said: str, folder: Path) -> Exception:
    if _DISK_FULL.search(said) or (folder.is_dir() and shutil.disk_usage(folder).free < _NEARLY_NOTHING):
        return disk_full("it filled up during the download")
    if (refusal := _CANNOT_WRITE.search(said)) and "connect error" not in said:
        return CudamendError(
            f"cannot write to the cache in {cache_home()}: {refusal[0]}",
            "Check the folder's mode and `ulimit -a`, or set CUDAMEND_HOME to another folder.",
        )
    if distrust := _CERTIFICATE.search(re.sub(r"\S*ca-certificates\S*", "", said)):
        return CudamendError(
            f"the certificate of conda-forge's server is not trusted: {distrust[0].strip()}",
            certificates.REMEDY,
        )
    return _PassingError(" ".join(said.split()))


def _trusted_certificates(scratch: Path) -> dict[str, str]:
    """rattler reads SSL_CERT_FILE alone, so the files that other tools are told of join that one."""
    import ssl

    if not (bundles := certificates.extra_bundles()):
        return {}
    usual = ssl.get_default_verify_paths().cafile
    joined = scratch / "certificates.pem"
    joined.write_bytes(
        b"\n".join(path.read_bytes() for path in [*bundles, *([Path(usual)] if usual else [])])
    )
    return {"SSL_CERT_FILE": str(joined)}
