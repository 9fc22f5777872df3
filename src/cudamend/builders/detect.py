"""Finds the builds of a tree: one at its root, or one in each topmost folder that has any."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from cudamend.builders import setup_script
from cudamend.builders.builder import Builder
from cudamend.builders.cmake import CMakeBuilder
from cudamend.builders.local_libraries import makefiles_to_run_first
from cudamend.builders.make import NAMES, MakeBuilder
from cudamend.builders.script import CommandBuilder, ScriptBuilder
from cudamend.builders.setuptools import SetupCommandBuilder, SetuptoolsBuilder
from cudamend.builders.wrapper import wrapper_builder
from cudamend.errors import CudamendError
from cudamend.settings import Settings
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_CUDA = re.compile(r"nvcc|cuda|cudnn", re.I)
_BUILD_SCRIPT = re.compile(r".*(build|compile|make).*\.(sh|bash)", re.I)
NOT_THE_PROJECT = re.compile(r"(?:^|/)(?:(?:3rd|third)[_-]?party|external|docker|docs?|ci|travis)/", re.I)
_RUNS_PYTHON = re.compile(r"\b(?:python|pip)[\d.]*\b|\.sh\b")
_RUNS_SETUP = re.compile(r"\bsetup\.py\b")
# Where a folder offers several, the earlier is taken: forks tend to maintain only their Makefile.
_PREFERENCE = ("make", "cmake", "setuptools", "script")


def detect(tree: SourceTree, settings: Settings, command: Sequence[str] = ()) -> list[Builder]:
    if command and _RUNS_PYTHON.search(" ".join(command)):
        for script in setup_script.extension_scripts(tree):
            if setup_script.uses_torch(tree.source(script)):
                return [SetupCommandBuilder(tree, script, command, settings)]
    if wrapper := wrapper_builder(tree, settings, command):
        return [wrapper]
    if command:
        return [CommandBuilder(tree, command, settings)]
    offers = [(path, system) for path in tree.kinds if (system := _system_of(tree, path))]
    offers = [
        offer
        for offer in offers
        if settings.system in (None, offer[1]) and not NOT_THE_PROJECT.search(offer[0])
    ]
    for_gpu = [offer for offer in offers if _builds_cuda(tree, *offer)]
    if settings.system in (None, "setuptools"):
        for_gpu = _with_extensions(tree, for_gpu)
    chosen: list[tuple[str, str]] = []
    for path, system in sorted(
        for_gpu or offers, key=lambda one: (one[0].count("/"), _PREFERENCE.index(one[1]), one[0])
    ):
        if not any(_covers(tree, *earlier, path) for earlier in chosen):
            chosen.append((path, system))
    if not chosen:
        wanted = (
            f"no {settings.system} build"
            if settings.system
            else "no Makefile, CMakeLists.txt, setup.py or build script"
        )
        raise CudamendError(
            f"{tree.root} has {wanted}",
            "Give the build command yourself: cudamend build TREE -- nvcc -o app main.cu",
        )
    first = [one for path, system in chosen if system == "make" for one in makefiles_to_run_first(tree, path)]
    return [
        *(MakeBuilder(tree, path, replace(settings, target=())) for path in first),
        *(_builder(tree, path, system, settings) for path, system in chosen),
    ]


def _with_extensions(tree: SourceTree, offers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Adds the scripts that build Python extensions. Raises where only torch.utils.ffi would build."""
    scripts = setup_script.extension_scripts(tree)
    own = [path for path in scripts if not NOT_THE_PROJECT.search(path)]
    # Research code often has no other CUDA than an extension that it keeps as third-party code.
    scripts = own if own or offers else scripts
    # Beside such a script, other build files serve an IDE or wrap the script.
    taken = {posixpath.dirname(path) for path in scripts if setup_script.uses_torch(tree.source(path))}
    offers = [offer for offer in offers if posixpath.dirname(offer[0]) not in taken]
    if ffi := setup_script.ffi_scripts(tree):
        # Shell scripts compile the kernels that the ffi scripts would then link.
        offers = [offer for offer in offers if offer[1] != "script"]
        if not (offers or taken):
            raise setup_script.ffi_refusal(ffi[0])
    return [*offers, *((path, "setuptools") for path in scripts)]


def _builder(tree: SourceTree, path: str, system: str, settings: Settings) -> Builder:
    if system == "make":
        return MakeBuilder(tree, path, settings)
    if system == "cmake":
        return CMakeBuilder(tree, path, settings)
    if system == "setuptools":
        return SetuptoolsBuilder(tree, posixpath.dirname(path), settings)
    return ScriptBuilder(tree, path, settings)


def _system_of(tree: SourceTree, path: str) -> str | None:
    name = posixpath.basename(path)
    if name in NAMES:
        return None if b"CMAKE generated file" in tree.read(path)[:200] else "make"
    if name == "CMakeLists.txt":
        return "cmake"
    if tree.kinds[path] is Kind.SHELL and (
        _BUILD_SCRIPT.fullmatch(name) or re.search(r"nvcc\s.*\.cu\b", tree.source(path).code)
    ):
        return "script"
    return None


def _builds_cuda(tree: SourceTree, path: str, system: str) -> bool:
    code = tree.source(path).code
    if system in ("make", "script") and _RUNS_SETUP.search(code) and "nvcc" not in code.lower():
        return False
    if _CUDA.search(code):
        return True
    # A top-level file may leave CUDA to the files that it includes or descends into.
    folder = posixpath.dirname(path)
    below = [one for one in tree.paths(tree.kinds[path]) if one.startswith(f"{folder}/" if folder else "")]
    descends = re.search(r"\b(include|add_subdirectory)\b|\bmake\b.*-C|\bMAKE\b", code, re.I)
    return bool(system != "script" and descends and any(_CUDA.search(tree.source(one).code) for one in below))


def _covers(tree: SourceTree, path: str, system: str, other: str) -> bool:
    """Whether the build at `path` already accounts for `other`."""
    folder = posixpath.dirname(path)
    if system == "setuptools":
        code = tree.source(other).code
        compiles_more = tree.kinds[other] is Kind.SHELL and "nvcc" in code and not _RUNS_SETUP.search(code)
        return posixpath.dirname(other) == folder and not compiles_more
    return not folder or other.startswith(f"{folder}/")
