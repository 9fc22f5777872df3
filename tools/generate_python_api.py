"""Writes facts/data/python_api: the names and keywords that old releases had and today's lack.

CUDAMEND_TEST_PYTHON names an interpreter with today's libraries. `old_releases.py` installs the others.
"""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import old_releases

from cudamend.facts.python_api import FOLDER, PACKAGES
from cudamend.versions import Version, dotted, find_version

PROBE = Path(__file__).with_name("python_api_probe.py")
BUILTINS = [f"builtins.{name}" for name in ("int", "float", "complex", "object", "str", "map")]


class Release(NamedTuple):
    version: Version
    names: dict[str, dict]


Survey = dict[str, list[Release]]


def probe(python: Path, mode: str, folder: Path, *arguments: Path) -> dict:
    output = folder / "output.json"
    subprocess.run([python, PROBE, mode, output, *arguments], check=True, cwd=folder)
    return json.loads(output.read_text())


def package_of(name: str) -> str:
    root = name.partition(".")[0]
    return root if root in PACKAGES else "python"


def survey(folder: Path) -> Survey:
    """Each package's releases, oldest first, with everything that they answer to."""
    pythons = [*map(old_releases.interpreter, old_releases.ENVIRONMENTS)]
    names = {name for python in pythons for name in probe(python, "list", folder)}
    (folder / "names.json").write_text(json.dumps(sorted({*names, *BUILTINS})))
    releases = defaultdict(dict)
    for python in [*pythons, Path(os.environ["CUDAMEND_TEST_PYTHON"])]:
        answer = probe(python, "resolve", folder, folder / "names.json")
        for package, text in answer["versions"].items():
            version = find_version(text)[:2]
            releases[package][version] = Release(version, answer["names"])
    return {package: [found[version] for version in sorted(found)] for package, found in releases.items()}


def same_object(name: str, having: list[Release], surveyed: Survey) -> str:
    """A name that once stood for the very same object, and is still there."""
    for release in reversed(having):
        identity = release.names[name]["identity"]
        others = [
            other for other, facts in release.names.items() if identity and facts["identity"] == identity
        ]
        if lasting := [other for other in others if "._" not in other and has_lasted(other, surveyed)]:
            return min(
                lasting, key=lambda other: (other not in BUILTINS, other.count("."), len(other), other)
            )
    return ""


def has_lasted(name: str, surveyed: Survey) -> bool:
    """A name that went and came back, as `numpy.long` did, may mean something else now."""
    releases = surveyed[package_of(name)]
    presence = [name in release.names for release in releases]
    return presence[-1] and presence == sorted(presence) and bool(releases[-1].names[name]["identity"])


def rows(package: str, surveyed: Survey) -> Iterator[str]:
    releases = surveyed[package]
    newest = releases[-1]
    names = {name for release in releases for name in release.names if package_of(name) == package}
    for name in sorted(names):
        having = [release for release in releases if name in release.names]
        if name not in newest.names:
            same = same_object(name, having, surveyed)
            parent = name.rpartition(".")[0]
            # A module that is gone speaks for its members.
            if same or not parent or parent in newest.names or parent not in names:
                yield f"{name} {lifetime(having[-1], releases)} {same}".rstrip()
        elif (accepted := newest.names[name]["keywords"]) is not None:
            last = {word: release for release in having for word in release.names[name]["keywords"] or ()}
            for word in sorted(last.keys() - set(accepted)):
                yield f"{name}({word}) {lifetime(last[word], releases)}"


def lifetime(last: Release, releases: list[Release]) -> str:
    following = next(release for release in releases if release.version > last.version)
    return f"{dotted(last.version)} {dotted(following.version)}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        surveyed = survey(Path(folder))
    FOLDER.mkdir(exist_ok=True)
    for package, releases in surveyed.items():
        compared = ", ".join(dotted(release.version) for release in releases)
        head = [
            f"# Written by tools/generate_python_api.py from the releases {compared}.",
            "# A name or (keyword); the last of these with it; the first without; the same object's name.",
        ]
        (FOLDER / f"{package}.txt").write_text("\n".join([*head, *rows(package, surveyed)]) + "\n")


if __name__ == "__main__":
    main()
