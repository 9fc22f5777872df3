"""Runs git without a terminal, with a limit on stalls, and again after a passing fault."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.inputs.sources import Repository, without_secrets

_ATTEMPTS = 3
_PASSING = re.compile(r"early EOF|RPC failed|unexpected disconnect|reset by peer|too slow|error: 5\d\d")
_SETTINGS = ("http.lowSpeedLimit=1", "http.lowSpeedTime=60", "advice.detachedHead=false")
# Set when cudamend runs in a hook, for another repository.
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(CudamendError):
    """git's own account of a failure."""


def run(folder: Path, *arguments: str, settings: Sequence[str] = ()) -> str:
    if not shutil.which("git"):
        raise GitError("git is not installed", "Install it, or name an archive or a folder.")
    command = ["git", *(word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)), *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
    for _ in range(_ATTEMPTS):
        lines: list[bytes] = []
        status = process.stream(command, cwd=folder, env=environment, on_line=lines.append)
        said = b"".join(lines).decode(errors="replace")
        if status == 0:
            return said
        if not _PASSING.search(said):
            break
    reason = re.search(r"(?m)^(?:fatal|error|ssh): (.*)", said)
    raise GitError(
        without_secrets(reason[1] if reason else said.strip() or f"git ended with status {status}")
    )


def addresses(url: str) -> list[str]:
    """The URL and its HTTPS twin. Hosts have closed `git://`, and SSH needs a key even for public code."""
    if url.startswith("git://"):
        return [url.replace("git", "https", 1), url]
    ssh = re.fullmatch(r"ssh://git@([\w.-]+)/(.+)", url) or re.fullmatch(r"git@([\w.-]+):/?(.+)", url)
    return [url, f"https://{ssh[1]}/{ssh[2]}"] if ssh else [url]


def clone(repository: Repository, folder: Path) -> str:
    """Returns the folder in the clone that the ref goes on to name, if any."""
    reasons = []
    for url in addresses(repository.url):
        try:
            run(folder.parent, "clone", "--quiet", "--origin=origin", "--", url, str(folder))
        except GitError as error:
            reasons.append(error)
        else:
            return _check_out(repository, folder) if repository.ref else ""
    raise CudamendError(
        f"cannot clone {without_secrets(repository.url)}: {reasons[0]}",
        reasons[0].hint
        or "Check the address, the network and HTTPS_PROXY. If it needs a password, clone it yourself.",
    )


def _check_out(repository: Repository, folder: Path) -> str:
    parts = repository.ref.split("/")
    for length in range(len(parts), 0, -1):
        ref = "/".join(parts[:length])
        if _knows(folder, ref) or _knows(folder, f"origin/{ref}"):
            run(folder, "checkout", "--quiet", ref, "--")
            return "/".join(parts[length:])
    # A pull request's head, or a commit that no branch leads to, comes only when asked for.
    try:
        run(folder, "fetch", "--quiet", "--", "origin", repository.ref)
        run(folder, "checkout", "--quiet", "FETCH_HEAD", "--")
    except GitError:
        raise CudamendError(
            f"{without_secrets(repository.url)} has no branch, tag or commit {repository.ref}",
            "Check its spelling.",
        ) from None
    return ""


def _knows(folder: Path, ref: str) -> bool:
    try:
        run(folder, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
    except GitError:
        return False
    return True
