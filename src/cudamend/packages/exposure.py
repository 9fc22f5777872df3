"""Makes what is in a tree's wheels importable, as the tree's own code imports it.

A script in the tree finds the source of a package ahead of any installed copy. So the compiled modules go
beside that source, and edits to it take effect with no rebuild. The rest of a wheel is unpacked.
"""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cudamend.packages import wheels
from cudamend.storage import inside, write_atomically

_SOURCE_FOLDERS = ("", "src", "python", "lib")


@dataclass(frozen=True)
class Layout:
    packed: dict[str, bytes]
    """The files that have no place in the source."""
    beside: dict[Path, bytes]
    """The compiled ones that do."""
    homes: list[Path]
    """The folders that supply the rest."""


def layout_of(wheel: Path, folder: Path) -> Layout:
    """`folder` is that of its build."""
    by_package: dict[str, dict[str, bytes]] = {}
    for name, data in wheels.contents(wheel).items():
        name = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", name)
        by_package.setdefault(name.partition("/")[0], {})[name] = data
    layout = Layout({}, {}, [])
    for package, files in by_package.items():
        home = next(
            (folder / name for name in _SOURCE_FOLDERS if _has_source(folder / name, package, files)), None
        )
        libraries = {name: data for name, data in files.items() if wheels.LIBRARY.fullmatch(name)}
        if home:
            layout.beside.update({home / name: data for name, data in libraries.items()})
        if home and all((home / name).exists() for name in files.keys() - libraries.keys()):
            layout.homes.append(home)
        else:
            layout.packed.update(files)
    return layout


def _has_source(home: Path, package: str, files: Mapping[str, bytes]) -> bool:
    return (home / package / "__init__.py").is_file() or any(
        name.endswith(".py") and (home / name).is_file() for name in files
    )


def expose(root: Path, made: Mapping[Path, Path], built: Path) -> list[Path]:
    """`made` has the folder of each wheel's build. Returns the folders to import from."""
    shutil.rmtree(built, ignore_errors=True)
    built.mkdir()
    homes = []
    for wheel, folder in made.items():
        layout = layout_of(wheel, folder)
        homes += layout.homes
        for name, data in layout.packed.items():
            path = inside(built, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o755 if data.startswith((b"\x7fELF", b"#!")) else 0o644)
        place_beside(root, layout)
    return homes


def place_beside(root: Path, layout: Layout) -> None:
    for path, data in layout.beside.items():
        # A link there is the build's own doing.
        if path.resolve() == path and not (path.is_file() and path.read_bytes() == data):
            write_atomically(inside(root, path.relative_to(root).as_posix()), data, 0o755)
