"""The optional features of a vendored header that the tree never turns on."""

import re
from pathlib import PurePosixPath

from cudamend.tree.files import Kind
from cudamend.tree.index import CSource, Source, SourceTree

_VENDOR_FOLDER = re.compile(r"(?i)(?:third|3rd)[-_]?party|extern(?:als?)?|vendor|deps")
_OPTION = re.compile(r"(?i)(?:(\w+?)_)?(?:use|with|enable|have)_\w+")
_REQUIRED = re.compile(r"(?:defined\s*)?\(?\s*(\w+)\s*\)?")


def is_dormant(source: Source, offset: int) -> bool:
    """A compiler's complaint about the file shows that something turns its features on after all."""
    if not isinstance(source, CSource) or not source.is_header or source.path in source.tree.compiled_lines:
        return False
    path = PurePosixPath(source.path.lower())
    is_vendored = any(map(_VENDOR_FOLDER.fullmatch, path.parent.parts))
    for branch in source.branches_around(offset):
        for option in filter(None, map(_OPTION.fullmatch, _required(branch.condition))):
            # A library's options begin with its name, as `cimg_use_opencv` does in CImg.h.
            is_its_own = (option[1] or "").lower() in (path.stem, *path.parent.parts)
            if (is_vendored or is_its_own) and not source.tree.remember(_may_be_set, option[0]):
                return True
    return False


def _required(condition: str) -> list[str]:
    """The macros without which a branch is not compiled."""
    keyword, _, test = condition.partition(" ")
    if keyword not in ("if", "ifdef", "elif") or "||" in test or re.search(r"!\s*\(", test):
        return []
    return [found[1] for term in test.split("&&") if (found := _REQUIRED.fullmatch(term.strip()))]


def _may_be_set(tree: SourceTree, option: str) -> bool:
    """A build may make the name from its ending, as in `-DNET_${FEATURE}`."""
    ending = re.sub(r"(?i)^\w+?_(?=(?:use|with|enable|have)_)", "", option)
    scripts = [kind for kind in Kind if kind is not Kind.C]
    return bool(tree.paths_with([f"#{option}"]) or tree.paths_with([option, f"D{option}", ending], *scripts))
