"""What a CMake project fetches while it builds: FetchContent, ExternalProject and git submodules."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from cudamend.tree.cmakelists import Call, CMakeProject
from cudamend.tree.makefile import Reader

_CHECKSUM = re.compile(r"(md5|sha1|sha224|sha256|sha384|sha512)=([0-9a-f]+)", re.I)
_ALGORITHM_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256"}


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    way: Literal["content", "project", "submodule"]
    """Through FetchContent, ExternalProject or git. A submodule's name is its path in the tree."""
    required: bool
    """False where an installed package may serve, or the build may not get that far."""
    is_git: bool = False
    checksum: tuple[str, str] | None = None
    """The algorithm and the digest."""
    patches: tuple[str, ...] = ()
    """Files of the tree that the build applies to it."""
    tag: str = ""
    """The branch, tag or commit of a repository."""


def declared_downloads(project: CMakeProject, folder: str, read: Reader) -> list[Download]:
    """`folder` holds the project's top CMakeLists.txt."""
    listed = dict(_manifest_rows(project, folder, read))
    found: dict[str, Download] = {}
    for call in project.calls:
        if download := _declared_by(call, project, listed, folder):
            # Declared in several branches, any of which may be taken: only what they agree on is sure.
            first = found.get(download.name, download)
            patches = tuple(one for one in first.patches if one in download.patches)
            found[download.name] = replace(first, patches=patches)
    return list(found.values())


def submodules(project: CMakeProject, folder: str, read: Reader) -> Iterator[Download]:
    """Each submodule of the tree, required if the build is sure to descend into it."""
    entered = [
        posixpath.normpath(posixpath.join(folder, re.sub(r"^\$\{\w+\}/", "", call.arguments[0])))
        for call in project.calls
        if call.name == "add_subdirectory" and call.certain
    ]
    for home, url in listed_submodules(read(".gitmodules") or "").items():
        required = any(f"{path}/".startswith(f"{home}/") for path in entered)
        if url:
            yield Download(home, url, "submodule", required, is_git=True)


def listed_submodules(gitmodules: str) -> dict[str, str]:
    """The URL of each, by its path."""
    sections = gitmodules.split("[submodule")[1:]
    entries = (dict(re.findall(r"^\s*(path|url)\s*=\s*(.*\S)", section, re.M)) for section in sections)
    return {entry["path"]: entry.get("url", "") for entry in entries if "path" in entry}


def _manifest_rows(project: CMakeProject, folder: str, read: Reader) -> Iterator[tuple[str, list[str]]]:
    """Rows of `name;url;checksum` in the files that the project reads line by line."""
    for call in project.calls:
        if call.name == "file" and call.arguments[0] == "STRINGS" and call.arguments[1:]:
            text = read(posixpath.join(folder, re.sub(r"^\$\{\w+\}/", "", call.arguments[1]))) or ""
            for name, url, digest in re.findall(r"^([\w-]+);([^;\n]+);(\w*)", text, re.M):
                yield name, [url, digest]


def _declared_by(
    call: Call, project: CMakeProject, listed: dict[str, list[str]], folder: str
) -> Download | None:
    is_content = call.name.endswith("fetchcontent_declare")
    if not (is_content or call.name == "externalproject_add"):
        return None
    after = dict(zip(call.arguments, call.arguments[1:], strict=False))
    source = after.get("URL") or after.get("GIT_REPOSITORY") or ""
    rows = [name for name in listed if source.endswith(f"_{name}}}")]
    if rows:
        url, digest = listed[max(rows, key=len)]
        pinned = f"{_ALGORITHM_BY_LENGTH.get(len(digest))}={digest}"
    else:
        url = project.expansions(source)[0]
        pinned = project.expansions(after.get("URL_HASH") or f"md5={after.get('URL_MD5')}")[0]
    if not re.match(r"\w+://|\w+@", url) or url.startswith("file:"):
        return None
    checksum = _CHECKSUM.fullmatch(pinned)
    words = [
        word
        for argument in call.arguments
        for word in project.variables.get(argument.strip("${}"), [argument])
        if word.endswith((".patch", ".diff"))
    ]
    return Download(
        call.arguments[0],
        url,
        "content" if is_content else "project",
        call.certain and "FIND_PACKAGE_ARGS" not in call.arguments,
        "GIT_REPOSITORY" in after,
        (checksum[1].lower(), checksum[2].lower()) if checksum else None,
        tuple(
            posixpath.normpath(posixpath.join(folder, re.sub(r"^.*\$\{\w+\}/", "", word))) for word in words
        ),
        project.expansions(after["GIT_TAG"])[0] if "GIT_TAG" in after else "",
    )
