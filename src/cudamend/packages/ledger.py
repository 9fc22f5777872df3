"""Shows uv what an interpreter sees.

uv reads one folder of packages, and a tree's environment also sees the user's. So it gets a scratch folder
with a copy of each package's metadata, and no files that it could change.
"""

from collections.abc import Collection
from pathlib import Path

from cudamend.machine.site import Site
from cudamend.tree.requirement_files import parse_requirement


def write(site: Site, folder: Path, whole: Collection[str]) -> None:
    """The packages in `whole` keep even those dependencies that are unmet."""
    folder.mkdir()
    for name, distribution in site.installed.items():
        version = site.versions[name]
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        lines += [
            f"Provides-Extra: {extra}" for extra in distribution.metadata.get_all("Provides-Extra") or ()
        ]
        lines += [
            f"Requires-Dist: {text}"
            for text in distribution.requires or ()
            if name in whole or _counts(text, site)
        ]
        home = folder / f"{name.replace('-', '_')}-{version}.dist-info"
        home.mkdir()
        (home / "METADATA").write_text("\n".join(lines) + "\n", "utf-8")


def _counts(text: str, site: Site) -> bool:
    """What is unmet already is the user's affair: conda's PyTorch, for one, has no NVIDIA wheels."""
    wanted = parse_requirement(text, site.prefix)
    if not wanted or wanted.place:
        return False
    return "extra" in wanted.marker or wanted.admits(site.versions.get(wanted.name))
