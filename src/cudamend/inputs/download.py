"""Fetches one file."""

import shutil
import ssl
import time
import urllib.request
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from typing import IO
from urllib.error import HTTPError, URLError

from cudamend.errors import CudamendError
from cudamend.inputs.sources import without_secrets
from cudamend.machine import certificates

ATTEMPTS = 3
SECONDS_OF_SILENCE = 60
SECONDS_BEFORE_RETRY = 1
_TOO_MANY_REQUESTS = 429


def download(url: str, file: Path) -> None:
    """An error of the disk is not one of the network, and passes through."""
    remedy = "Check the address, the network and HTTPS_PROXY, or download it yourself and name the file."
    for attempt in range(ATTEMPTS):
        time.sleep(SECONDS_BEFORE_RETRY * attempt**2)
        try:
            with file.open("wb") as written:
                _copy(url, written)
            return
        except (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError, ValueError) as error:
            reason = error.reason if isinstance(error, URLError) else error
            if isinstance(error, HTTPError):
                reason = f"{error.code} {reason}"
                if error.code < 500 and error.code != _TOO_MANY_REQUESTS:
                    break
            elif isinstance(reason, ssl.SSLCertVerificationError):
                reason, remedy = (
                    f"its certificate is not trusted: {reason.verify_message}",
                    certificates.REMEDY,
                )
                break
    raise CudamendError(without_secrets(f"cannot download {url}: {reason}"), remedy)


def _copy(url: str, written: IO[bytes]) -> None:
    if without_secrets(url) != url:
        raise CudamendError("an archive's URL cannot carry a password", "Download it, and name the file.")
    context = ssl.create_default_context()
    for bundle in certificates.extra_bundles():
        context.load_verify_locations(bundle)
    with urllib.request.urlopen(url, timeout=SECONDS_OF_SILENCE, context=context) as response:
        shutil.copyfileobj(response, written)
        if lacking := getattr(response, "length", 0):
            raise IncompleteRead(b"", lacking)
