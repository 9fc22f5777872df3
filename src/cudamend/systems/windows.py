"""Finds the builds of a tree that work with MSVC."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from cudamend.errors import CudamendError
from cudamend.settings import Settings
from cudamend.systems.batch import BatchBuilder
from cudamend.systems.choose import choose
from cudamend.systems.cmake.windows import WindowsCMakeBuilder
from cudamend.systems.system import Builder
from cudamend.systems.wrapper.builder import WrapperBuilder
from cudamend.tree import roles
from cudamend.tree.batch import BatchScript, read_batch
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_BUILD_SCRIPT = re.compile(r"(?!.*(install|appveyor|clean|test)).*(build|compile|make).*", re.I)
_NO_SCRIPT = BatchScript({}, False, {}, {})


def choose_for_windows(tree: SourceTree, settings: Settings, command: Sequence[str] = ()) -> list[Builder]:
    if wrapper_script := WrapperBuilder.for_windows(tree, command, settings):
        return [wrapper_script]
    if command:
        return choose(tree, settings, command)
    usual = _detected(tree, settings, settings.system)
    if usual and all(one.system == "setuptools" for one in usual):
        return usual
    wanted = settings.system in (None, "cmake", "script")
    projects = [posixpath.join(one.folder, "CMakeLists.txt") for one in _detected(tree, settings, "cmake")]
    scripts = {path: read_batch(tree.source(path)) for path in _build_scripts(tree)}
    wrapper = next((path for path, script in scripts.items() if script.configures), None)
    if wanted and wrapper and len(projects) == 1:
        cmake = WindowsCMakeBuilder(tree, projects[0], settings, scripts[wrapper])
        # A script without settings has its author's folders and generator built in.
        is_usable = settings.system == "script" or (not settings.system and scripts[wrapper].settings)
        if is_usable:
            return [BatchBuilder(tree, wrapper, settings, cmake)]
        if scripts[wrapper].settings:
            return [cmake]
    if projects and settings.system in (None, "cmake"):
        return [WindowsCMakeBuilder(tree, path, settings, _NO_SCRIPT) for path in projects]
    if scripts and settings.system in (None, "script"):
        return [BatchBuilder(tree, next(iter(scripts)), settings, None)]
    raise CudamendError(
        f"{tree.root} has no {settings.system or 'CMake, setuptools or batch'} build that works with MSVC",
        "Build it under WSL, or give the command yourself: cudamend build TREE -- nvcc -o app.exe main.cu",
    )


def _detected(tree: SourceTree, settings: Settings, system: str | None) -> list[Builder]:
    with suppress(CudamendError):
        return choose(tree, replace(settings, system=system))
    return []


def _build_scripts(tree: SourceTree) -> list[str]:
    paths = [
        path
        for path in tree.paths(Kind.BATCH)
        if _BUILD_SCRIPT.fullmatch(posixpath.basename(path))
        and roles.role_of(tree, path) is roles.Role.PROJECT
    ]
    return sorted(paths, key=lambda path: (path.count("/"), len(path), path))
