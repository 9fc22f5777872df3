"""Reads the word that names a tree."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from cudamend.errors import CudamendError

_GIT_SCHEMES = ("https", "http", "ssh", "git", "file")
_ARCHIVE_SCHEMES = ("https", "http", "file")
_ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar(\.(gz|bz2|xz))?|t(gz|bz2?|xz))$", re.I)
_URL = re.compile(r"(?P<server>(?:git\+)?(?P<scheme>[a-z][a-z0-9+.-]*)://[^/]*)(?P<path>.*)", re.I | re.S)
_SSH_SHORTHAND = re.compile(r"(?P<server>\w[\w.-]*@\w[\w.-]*:)(?P<path>.+)", re.S)
_WITHOUT_SCHEME = re.compile(r"(www\.)?(github\.com|gitlab\.com|gitee\.com|bitbucket\.org)/.+")
# What a browser shows for a branch, a commit or a folder.
_PAGE = re.compile(r"(?P<repository>(/[^/]+){2,}?)(/-)?/(tree|commit|releases/tag)/(?P<ref>.+)")


@dataclass(frozen=True)
class Repository:
    url: str
    name: str
    ref: str = ""
    """It may go on with a folder, as in `main/ops`. Only the repository can tell where the ref ends."""


@dataclass(frozen=True)
class Archive:
    place: Path | str
    """A file, or a URL."""
    name: str


Source = Path | Repository | Archive


def parse_source(text: str) -> Source:
    """What is on the disk comes first, so that no folder is mistaken for a URL."""
    if os.path.isdir(text or "."):  # noqa: PTH112 - a URL may be too long for a file name
        return Path(text).resolve()
    if os.path.isfile(text) and _ARCHIVE_SUFFIX.search(text):  # noqa: PTH113
        return Archive(Path(text).absolute(), _folder_name(text, text))
    typed = f"https://{text.strip()}" if _WITHOUT_SCHEME.fullmatch(text.strip()) else text.strip()
    if url := _URL.fullmatch(typed):
        return _from_url(typed, url["scheme"].lower(), url["server"].removeprefix("git+"), url["path"])
    if shorthand := _SSH_SHORTHAND.fullmatch(typed):
        return _repository(shorthand["server"], shorthand["path"])
    problem = "is not a folder or an archive" if os.path.lexists(text) else "does not exist"
    raise CudamendError(
        f"{text} {problem}", "Name the folder that holds the source, a git URL, or a .zip or .tar archive."
    )


def without_secrets(text: str) -> str:
    """For messages and records: a URL may carry a password or a token."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def _from_url(typed: str, scheme: str, server: str, rest: str) -> Source:
    path = re.split("[?#]", rest)[0].rstrip("/")
    if scheme in _ARCHIVE_SCHEMES and _ARCHIVE_SUFFIX.search(path):
        return Archive(typed, _folder_name(unquote(path), typed))
    if scheme not in _GIT_SCHEMES:
        raise CudamendError(f"cannot fetch a {scheme}: URL", f"Use one of {', '.join(_GIT_SCHEMES)}.")
    if scheme.startswith("http") and "@" not in path and (page := _PAGE.fullmatch(path)):
        path = f"{page['repository']}@{unquote(page['ref'])}"
    return _repository(server, path)


def _repository(server: str, path: str) -> Repository:
    path, at, ref = path.partition("@")
    if at and (not ref or ref.startswith("-")):
        raise CudamendError(f"{ref!r} is not a branch, tag or commit", "Write URL@REF, or leave the @ out.")
    url = server + path.rstrip("/")
    return Repository(url, _folder_name(unquote(path).rstrip("/").removesuffix(".git"), url), ref)


def _folder_name(path: str, typed: str) -> str:
    name = _ARCHIVE_SUFFIX.sub("", re.split(r"[/\\]", path.rstrip("/"))[-1])
    if not name.strip(".") or not name.isprintable():
        raise CudamendError(f"{without_secrets(typed)} names no repository or archive", "Check the address.")
    return name
