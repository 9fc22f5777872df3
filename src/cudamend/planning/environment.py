"""The environments in which a tree is built, and in which what was built runs."""

import os
from pathlib import Path

from cudamend import state
from cudamend.launch import policy
from cudamend.launch.launcher import POLICY_VARIABLE
from cudamend.packages.environment import Environment
from cudamend.toolchain import record, wrappers
from cudamend.toolchain.toolchain import Toolchain


def _with_toolchain(root: Path, toolchain: Toolchain) -> dict[str, str]:
    environment = toolchain.environment() | {POLICY_VARIABLE: str(policy.path_for(root))}
    for name in ("MAKEFLAGS", "MAKELEVEL"):
        environment.pop(name, None)
    # Lets another checkout of the same source hit the compiler cache. ccache splits the value at colons.
    return environment if ":" in str(root) else environment | {"CCACHE_BASEDIR": str(root)}


def build_environment(root: Path, toolchain: Toolchain) -> dict[str, str]:
    environment = wrappers.behind_the_launcher(toolchain.root, _with_toolchain(root, toolchain))
    environment.pop("LANGUAGE", None)
    # A ccache that the tree puts before the launcher would hide compiles from it. The launcher has its own.
    return environment | {"MAKEFLAGS": "-k", "CCACHE_DISABLE": "1", "LC_MESSAGES": "C"}


def run_environment(root: Path) -> dict[str, str]:
    """The toolchain of the tree's last build, if there was one, and the tree's own Python."""
    own = Environment.of(root)
    made = own.record()
    toolchain = record.toolchain_of(root) if record.load(root) else None
    if toolchain and (not made or (toolchain.python and toolchain.python.version < (3,))):
        return _without_own_python(root, toolchain)
    environment = _with_toolchain(root, toolchain) if toolchain else dict(os.environ)
    if not made:
        return environment
    path = os.get_exec_path(environment if toolchain and toolchain.isolated else None)
    launchers = [str(toolchain.root / "bin")] if toolchain else []
    return environment | own.variables([*launchers, *path, str(Path(made.base).parent)])


def _without_own_python(root: Path, toolchain: Toolchain) -> dict[str, str]:
    last = state.load(root)
    environment = _with_toolchain(root, toolchain)
    if not toolchain.isolated:
        # `python` must stay the user's own, be it conda's: extensions are built for it.
        own = [toolchain.root / "bin", *([toolchain.python.executable.parent] if toolchain.python else [])]
        environment["PATH"] = os.pathsep.join([*map(str, own), *os.get_exec_path()])
    homes = [str(home) for home in python_homes(root, last.artifacts)]
    if homes:
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [*homes, environment.get("PYTHONPATH")]))
    return environment


def python_homes(root: Path, artifacts: list[str]) -> list[Path]:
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
        if not outside.is_relative_to(root):
            homes.append(root)  # The tree is a package, whose own files import its modules by bare name.
    return sorted(set(homes), key=lambda home: (len(home.parts), home))
