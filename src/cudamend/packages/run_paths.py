"""Makes the run paths of a wheel's libraries relative to where it gets installed."""

import io
import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile


def relocated(library: bytes, name: str, sites: Sequence[str]) -> tuple[bytes, list[str]]:
    """With the folders that had to stay absolute. `name` is its path in the wheel."""
    try:
        elf = ELFFile(io.BytesIO(library))
        dynamic = elf.get_section_by_name(".dynamic")
        if not isinstance(dynamic, DynamicSection):
            return library, []
        tags = list(dynamic.iter_tags())
        strings = elf.get_section(dynamic["sh_link"])["sh_offset"]
    except ELFError:
        return library, []
    needed = {tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"}  # type: ignore[attr-defined]
    result, absolute = bytearray(library), []
    for start in {strings + tag["d_val"] for tag in tags if tag["d_tag"] in ("DT_RPATH", "DT_RUNPATH")}:
        old = library[start : library.index(0, start)]
        folders = _portable(os.fsdecode(old).split(":"), needed, posixpath.dirname(name), sites)
        new = os.fsencode(":".join(folders))
        # The linker may keep another name in the tail of this string, so its last part stays.
        room = old.rfind(b"/") + 1
        if len(new) < room:
            result[start : start + room] = new.ljust(room, b"\0")
        else:
            folders = os.fsdecode(old).split(":")
        absolute += [folder for folder in folders if folder.startswith("/")]
    return bytes(result), absolute


def _portable(folders: Sequence[str], needed: set[str], home: str, sites: Sequence[str]) -> list[str]:
    """Drops each folder of this machine that supplies nothing which PyTorch's folders do not."""

    def supplied_by(folder: str) -> set[str]:
        return {library for library in needed if Path(folder, library).exists()}

    def is_for_the_build(folder: str) -> bool:
        """It leads from the build's folder to a place that is also listed by its absolute path."""
        place = posixpath.normpath(folder.replace("$ORIGIN", home or "."))
        tail = re.sub(r"^(\.\./)+", "/", place)
        return tail != place and any(other.endswith(tail) for other in folders if other.startswith("/"))

    relative = [folder for folder in folders if folder.startswith("$") and not is_for_the_build(folder)]
    lacking = set(needed)
    outside = []
    for folder in (folder for folder in folders if folder.startswith("/")):
        if site := next((site for site in sites if folder.startswith(f"{site}/")), None):
            relative.append("$ORIGIN/" + posixpath.relpath(folder.removeprefix(site), f"/{home}"))
            lacking -= supplied_by(folder)
        else:
            outside.append(folder)
    for folder in outside:
        if supplied_by(folder) & lacking:
            relative.append(folder)
            lacking -= supplied_by(folder)
    return list(dict.fromkeys(relative)) or ["$ORIGIN"]
