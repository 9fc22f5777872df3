"""What the parts of a tree are to its author: the project, other people's code, or things on the side."""

import posixpath
import re
from collections import defaultdict
from enum import Enum

from cudamend.tree.downloads import listed_submodules
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_VENDORS = re.compile(
    r"(?:(?:3rd|third)[_-]?part(?:y|ies)|extern(?:als?)?|vendor(?:ed)?|deps|dependencies|submodules)", re.I
)
_LICENCE = re.compile(r"(licen[cs]e|copying)\b.*", re.I)
_OWN_PROJECT = re.compile(r"readme\b.*|makefile|CMakeLists\.txt", re.I)
_SIDE = re.compile(r"(?:^|/)(?:\w*tests?|testing|examples?|samples?|demos?|bench(?:marks?)?|docs?\w*)/", re.I)
_PACKAGING = re.compile(
    r"(?:^|/)(?:docker\w*|conda(?:[._-]?recipes?)?|recipes?|ci|travis|debian|packaging|release)/", re.I
)
_INSTRUCTIONS = re.compile(
    r"(?:readme|install|compil|build|getting_started)[\w-]*(?:\.(?:md|rst|txt))?|makefile|.*\.(?:ba)?sh", re.I
)
_LONGEST_INSTRUCTIONS = 2**20


class Role(Enum):
    PROJECT = "project"
    VENDORED = "vendored"
    SIDE = "a test, an example or documentation"
    PACKAGING = "packaging"
    GENERATED = "written by the build"


def role_of(tree: SourceTree, path: str) -> Role:
    if path in tree.written_by_build:
        return Role.GENERATED
    if _PACKAGING.search(path) or "meta.yaml" in names_in(tree, posixpath.dirname(path)):
        return Role.PACKAGING
    if _SIDE.search(path):
        return Role.SIDE
    return Role.VENDORED if vendored_folder(tree, path) else Role.PROJECT


def vendored_folder(tree: SourceTree, path: str) -> str | None:
    """The innermost folder around `path` that is another project's."""
    return tree.remember(_vendored_folder, posixpath.dirname(path))


def _vendored_folder(tree: SourceTree, folder: str) -> str | None:
    if not folder.strip("/"):
        return None
    parent, name = posixpath.split(folder)
    names = names_in(tree, folder)
    is_whole = any(map(_LICENCE.fullmatch, names)) and any(map(_OWN_PROJECT.fullmatch, names))
    is_kept_apart = _VENDORS.fullmatch(name) or _VENDORS.fullmatch(posixpath.basename(parent))
    if is_whole or is_kept_apart or folder in tree.remember(_submodules):
        return folder
    return tree.remember(_vendored_folder, parent)


def _submodules(tree: SourceTree) -> frozenset[str]:
    return frozenset(
        posixpath.join(posixpath.dirname(listing), path)
        for listing in files_named(tree, r"\.gitmodules")
        for path in listed_submodules(text_of(tree, listing))
    )


def is_imported(tree: SourceTree, folder: str) -> bool:
    """Whether Python outside `folder` imports a package, a module or the folder itself."""
    return tree.remember(_is_imported, folder)


def _is_imported(tree: SourceTree, folder: str) -> bool:
    inside = [path for path in tree.paths(Kind.PYTHON) if path.startswith(f"{folder}/")]
    packages = {posixpath.dirname(path) for path in inside if path.endswith("/__init__.py")}
    tops = [
        name for name in packages if posixpath.dirname(name) not in packages and not _SIDE.search(f"{name}/")
    ]
    names = {posixpath.basename(name).replace("-", "_") for name in (folder, *tops)} if inside else set()
    for script in (path for path in inside if posixpath.basename(path) == "setup.py"):
        names.update(re.findall(r"""Extension\s*\(\s*(?:name\s*=\s*)?["'](\w+)""", tree.source(script).code))
    statement = re.compile(rf"^\s*(?:from|import)\s[^\n]*\b(?:{'|'.join(map(re.escape, names))})\b", re.M)
    users = (path for path in tree.paths_with(names, Kind.PYTHON) if not path.startswith(f"{folder}/"))
    return any(statement.search(tree.source(path).code) for path in users)


def instructions(tree: SourceTree, folder: str) -> str:
    """What the tree tells its users about building `folder`: its READMEs and scripts, and those above it."""
    lines, own_name = [], posixpath.basename(folder)
    places = [folder, "docs", "doc"]
    while folder:
        places.append(folder := posixpath.dirname(folder))
    for place in dict.fromkeys(places):
        for name in filter(_INSTRUCTIONS.fullmatch, names_in(tree, place)):
            text = text_of(tree, posixpath.join(place, name))
            lines += [text] if place == places[0] or own_name in text else []
    return "\n".join(lines)


def files_named(tree: SourceTree, pattern: str) -> list[str]:
    """Files of any kind, by their name."""
    fits = re.compile(pattern).fullmatch
    listing = tree.remember(_names_by_folder).items()
    return sorted(posixpath.join(folder, name) for folder, names in listing for name in filter(fits, names))


def names_in(tree: SourceTree, folder: str) -> list[str]:
    return tree.remember(_names_by_folder).get(folder, [])


def text_of(tree: SourceTree, path: str) -> str:
    """The start of a file that no rule reads."""
    if path in tree.kinds and (path in tree.changes or (tree.root / path).is_file()):
        return tree.source(path).text
    with (tree.root / path).open(encoding="latin-1") as file:
        return file.read(_LONGEST_INSTRUCTIONS)


def _names_by_folder(tree: SourceTree) -> dict[str, list[str]]:
    names = defaultdict(list)
    for path in (*tree.kinds, *tree.other_files):
        folder, _, name = path.rpartition("/")
        names[folder].append(name)
    return names
