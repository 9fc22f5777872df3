"""Reads and rewrites wheels."""

import base64
import csv
import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from cudamend.packages.run_paths import relocated
from cudamend.storage import write_atomically
from cudamend.tree.requirement_files import Wanted, parse_requirement

LIBRARY = re.compile(r".*\.so(\.\d+)*")
_REQUIRES = re.compile(r"^Requires-Dist: *([^\r\n]*)", re.M)


def contents(wheel: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def metadata_folder(files: Mapping[str, bytes]) -> str:
    return next(name.partition("/")[0] for name in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))


def compiled_packages(wheel: Path) -> list[str]:
    """The top-level names under which it has compiled code."""
    with zipfile.ZipFile(wheel) as archive:
        libraries = filter(LIBRARY.fullmatch, archive.namelist())
        tops = {name.partition("/")[0] if "/" in name else name.partition(".")[0] for name in libraries}
    return sorted(filter(str.isidentifier, tops))


def rewrite(wheel: Path, files: Mapping[str, bytes]) -> None:
    """With a new RECORD. Files keep the mode and date that they have in `wheel`."""
    record, packed = f"{metadata_folder(files)}/RECORD", io.BytesIO()
    listing = io.StringIO()
    rows = csv.writer(listing, lineterminator="\n")
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        known = {member.filename: member for member in old.infolist()}
        for name, data in files.items():
            if name != record:
                digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
                rows.writerow([name, f"sha256={digest}", len(data)])
                new.writestr(known.get(name, name), data)
        rows.writerow([record, "", ""])
        new.writestr(record, listing.getvalue())
    write_atomically(wheel, packed.getvalue())


def relocate(wheel: Path, sites: Sequence[str]) -> list[str]:
    """Makes its run paths into `sites` relative. Returns the folders of this machine that it still needs."""
    files, absolute = contents(wheel), set[str]()
    changed = dict(files)
    for name in filter(LIBRARY.fullmatch, files):
        changed[name], kept = relocated(files[name], name, sites)
        absolute.update(kept)
    if changed != files:
        rewrite(wheel, changed)
    return sorted(absolute)


def loosen(wheel: Path, cannot_work: Callable[[Wanted], bool]) -> list[str]:
    """Takes the releases off the dependencies that `cannot_work`, and returns them as they were."""
    files, loosened = contents(wheel), []
    name = f"{metadata_folder(files)}/METADATA"

    def reworded(line: re.Match[str]) -> str:
        wanted = parse_requirement(line[1], wheel.parent)
        if not (wanted and wanted.specifier and cannot_work(wanted)):
            return line[0]
        loosened.append(str(wanted))
        return f"Requires-Dist: {wanted.with_extras}" + (f"; {wanted.marker}" if wanted.marker else "")

    text = _REQUIRES.sub(reworded, files[name].decode())
    if loosened:
        rewrite(wheel, {**files, name: text.encode()})
    return loosened
