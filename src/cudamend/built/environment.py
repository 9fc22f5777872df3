"""The environments in which a tree is built, and in which what was built runs."""

import os
from pathlib import Path

from cudamend.built import commands, state
from cudamend.storage import state_path
from cudamend.toolchain import record
from cudamend.toolchain.toolchain import Toolchain


def build_environment(
    root: Path, toolchain: Toolchain, lessons: state.Lessons, standard: int = 0
) -> dict[str, str]:
    environment = toolchain.environment()
    for name in ("MAKEFLAGS", "MAKELEVEL", "LANGUAGE"):
        environment.pop(name, None)
    return environment | {
        "CUDAMEND_RECORD": str(state_path(root, commands.RECORD)),
        "CUDAMEND_STANDARD": str(max(standard, lessons.standard)),
        "CUDAMEND_INCLUDE": os.pathsep.join(str(root / folder) for folder in lessons.include_dirs),
        "CUDAMEND_SEARCH_LAST": os.pathsep.join(str(root / folder) for folder in lessons.searched_last),
        "CUDAMEND_TREE": str(root),
        "CUDAMEND_ALL_CUDA": "1" if lessons.all_cuda else "",
        # Lets another checkout of the same source hit the compiler cache.
        "CCACHE_BASEDIR": str(root),
        "LC_MESSAGES": "C",
    }


def run_environment(root: Path) -> dict[str, str]:
    """The toolchain of the tree's last build, with the Python packages that it built on the path."""
    last = state.load(root)
    toolchain = record.toolchain_of(root)
    environment = build_environment(root, toolchain, last.lessons)
    if not toolchain.isolated:
        # `python` must stay the user's own, be it conda's: extensions are built for it.
        own = [toolchain.root / "bin", *([toolchain.python.executable.parent] if toolchain.python else [])]
        environment["PATH"] = os.pathsep.join([*map(str, own), *os.get_exec_path()])
    # Commands that the user runs are not part of the build's record.
    del environment["CUDAMEND_RECORD"]
    homes = [str(home) for home in _python_homes(root, last.artifacts)]
    if homes:
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [*homes, environment.get("PYTHONPATH")]))
    return environment


def _python_homes(root: Path, artifacts: list[str]) -> list[Path]:
    """The folders from which the packages that hold a built module can be imported."""
    names = {
        Path(path).name
        for path in artifacts
        if path.endswith(".so") and not Path(path).name.startswith("lib")
    }
    homes = []
    # By name, because a build may link or copy its module into the package afterwards.
    for module in sorted(found for name in names for found in root.glob(f"**/{name}")):
        outside = next(folder for folder in module.parents if not (folder / "__init__.py").exists())
        if outside != module.parent or ".cpython-" in module.name:
            homes.append(outside)
    return sorted(set(homes), key=lambda home: (len(home.parts), home))
