"""`.cudamend/toolchain.json`: the toolchain that a tree was built with, so that later runs repeat it.

A record may arrive with a downloaded tree. It therefore holds versions and names only, and every
path that gets run comes from the manifest of a view in the user's own cache.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch, parse_arch
from cudamend.machine.python import Python
from cudamend.storage import cache_home, damaged, read_record, state_path, write_record
from cudamend.toolchain.toolchain import Toolchain
from cudamend.versions import Version

FORMAT = 1
_NAME = "toolchain.json"
_MANIFEST = "toolchain.json"


@dataclass(frozen=True)
class Record:
    view: str
    cuda: Version
    cudnn: Version | None
    archs: tuple[Arch, ...]
    libraries: dict[str, Version] = field(default_factory=dict)
    """The versions of the host libraries and the compiler."""
    packages: list[str] = field(default_factory=list)
    """Every conda-forge package, pinned."""


def save(tree: Path, toolchain: Toolchain, packages: list[str]) -> None:
    manifest = toolchain.root / _MANIFEST
    if not (manifest.exists() and manifest.stat().st_size):
        write_record(manifest, FORMAT, json.loads(json.dumps(asdict(toolchain), default=str)))
    versions = {**toolchain.library_versions, "gcc": toolchain.gcc}
    record = Record(toolchain.root.name, toolchain.cuda, toolchain.cudnn, toolchain.archs, versions, packages)
    if record != load(tree):
        write_record(
            state_path(tree, _NAME), FORMAT, {**asdict(record), "archs": list(map(str, record.archs))}
        )


def load(tree: Path) -> Record | None:
    path = state_path(tree, _NAME)
    stored = read_record(path, FORMAT)
    if stored is None:
        return None
    try:
        if not re.fullmatch(r"\w+", stored["view"]):
            raise damaged(path)
        return Record(
            stored["view"],
            _version(stored["cuda"]),
            _version(stored["cudnn"]) if stored["cudnn"] else None,
            tuple(map(parse_arch, stored["archs"])),
            {name: _version(version) for name, version in stored["libraries"].items()},
            [pin for pin in stored["packages"] if re.fullmatch(r"[\w.+-]+ ==[\w.+!]+ [\w.+]+", pin)],
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        raise damaged(path) from None


def toolchain_of(tree: Path) -> Toolchain:
    """The toolchain of the tree's last build."""
    record = load(tree)
    toolchain = record and toolchain_in(cache_home() / "views" / record.view)
    if not (toolchain and toolchain.root.is_dir()):
        problem = (
            "its toolchain is no longer in the cache" if record else "it has not been built with cudamend"
        )
        raise CudamendError(f"{tree} has no toolchain: {problem}", "Run `cudamend build` on it first.")
    return toolchain


def toolchain_in(view: Path) -> Toolchain | None:
    """None for a view that no build has used."""
    if not (stored := read_record(view / _MANIFEST, FORMAT)):
        return None
    python = stored["python"]
    return Toolchain(
        root=Path(stored["root"]),
        cuda=_version(stored["cuda"]),
        cudnn=_version(stored["cudnn"]) if stored["cudnn"] else None,
        gcc=_version(stored["gcc"]),
        archs=tuple(Arch(*arch) for arch in stored["archs"]),
        toolkit_root=Path(stored["toolkit_root"]),
        prefix=_optional_path(stored["prefix"]),
        isolated=stored["isolated"],
        library_roots={name: Path(root) for name, root in stored["library_roots"].items()},
        library_versions={name: _version(version) for name, version in stored["library_versions"].items()},
        python=python
        and Python(
            Path(python["executable"]),
            _version(python["version"]),
            Path(python["include_dir"]),
            _optional_path(python["library_dir"]),
            _optional_path(python["numpy_include_dir"]),
            python["numpy_version"] and _version(python["numpy_version"]),
        ),
    )


def _version(numbers: list[int]) -> Version:
    return tuple(map(int, numbers))


def _optional_path(text: str | None) -> Path | None:
    return Path(text) if text else None
