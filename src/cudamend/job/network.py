"""Names a build's downloads before it starts, and stops it where they cannot be had."""

import os
from collections.abc import Sequence
from urllib.parse import urlsplit

from cudamend.errors import CudamendError
from cudamend.job.outcome import Observer
from cudamend.tree.downloads import Download

_SECONDS_TO_WAIT = 5
_REMEDY = (
    "Fetch them elsewhere, put the archives or sources into one folder, and name it with --downloads."
    " A submodule goes to its own place in the tree. Behind a proxy, set HTTPS_PROXY."
)


def announce(downloads: Sequence[Download], observer: Observer) -> None:
    for verb, required in (("will", True), ("may", False)):
        if names := [one.name for one in downloads if one.required == required]:
            observer.note(f"the build {verb} download {', '.join(names)}; --downloads names local copies")


def require(downloads: Sequence[Download], observer: Observer) -> None:
    """Goes on where an installed package may stand in for each download that is out of reach."""
    from concurrent.futures import ThreadPoolExecutor

    servers = list(dict.fromkeys(_server(one.url) for one in downloads))
    with ThreadPoolExecutor() as pool:
        answers = dict(zip(servers, pool.map(_answers, servers), strict=True))
    blocked = [one for one in downloads if not answers[_server(one.url)]]
    if any(one.required for one in blocked):
        lines = [
            f"\n  {one.name}: {one.url}{'' if one.required else ' (may not be needed)'}"
            for one in sorted(blocked, key=lambda one: not one.required)
        ]
        raise CudamendError(f"the build needs downloads that cannot be reached:{''.join(lines)}", _REMEDY)
    for one in blocked:
        observer.note(f"{one.url} cannot be reached, so {one.name} must be installed if the build uses it")
    announce([one for one in downloads if one not in blocked], observer)


def _server(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/"


def _answers(server: str) -> bool:
    """CUDAMEND_OFFLINE=1 or 0 gives the answer without asking. Only web servers can be asked."""
    import urllib.request
    from http.client import HTTPException

    if stated := os.environ.get("CUDAMEND_OFFLINE"):
        return stated == "0"
    if not server.startswith(("http://", "https://")):
        return True
    opener = urllib.request.OpenerDirector()
    # With no handler for redirects or errors, any status is an answer, and no other host is contacted.
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    try:
        opener.open(urllib.request.Request(server, method="HEAD"), timeout=_SECONDS_TO_WAIT).close()
    except (OSError, HTTPException) as error:
        # Python may lack a certificate that CMake and git have.
        return hasattr(getattr(error, "reason", None), "verify_code")
    return True
