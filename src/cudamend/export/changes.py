"""The whole patch, from the tree as it came to the tree that builds."""

import re
from collections.abc import Mapping
from pathlib import Path

from cudamend.export.recipe import Patch
from cudamend.job import clangd
from cudamend.job.products import DATABASE
from cudamend.patch import journal
from cudamend.patch.diff import unified_diff
from cudamend.tree.files import Kind, kind_of
from cudamend.tree.index import EXPORT_MARK

_FOR_EDITORS = {DATABASE, clangd.CONFIG}


def full_patch(root: Path, ported: Mapping[str, bytes]) -> Patch:
    """Holds what earlier runs changed too, and the user's later edits to those files."""
    originals = journal.originals(root)
    earlier = {path for path in originals if (root / path).is_file()} - earlier_settings_files(root).keys()
    earlier -= _FOR_EDITORS
    files = {path: (root / path).read_bytes() for path in earlier} | dict(ported)
    if not (diff := unified_diff(root, files, originals)):
        return Patch()

    def growth(path: str) -> int:
        before = originals.get(path, (root / path).read_bytes() if (root / path).exists() else None)
        return abs(len(files[path]) - len(before or b""))

    witness = max(sorted(files), key=growth)
    heading = EXPORT_MARK + b". Apply it with `git apply` or `patch -p1` in the tree's root.\n"
    return Patch(heading + diff, (witness, len(files[witness])) if growth(witness) else None)


def earlier_settings_files(root: Path) -> dict[str, bytes]:
    """Those that a build wrote from a template. They name that machine's folders, so no patch holds them."""
    added = [path for path, original in journal.originals(root).items() if original is None]
    return {
        path: (root / path).read_bytes()
        for path in added
        if (root / path).is_file()
        and path not in _FOR_EDITORS
        and not (kind_of(Path(path).name) is Kind.C and re.search(r"\.h\w*$", path))
    }
