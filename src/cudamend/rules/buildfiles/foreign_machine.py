"""Traces of the author's machine: one toolkit's path, an old compiler's name, flags for macOS."""

import re
from collections.abc import Iterator

from cudamend.facts.cuda import RELEASES
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.script_edits import remove_words
from cudamend.target import Target
from cudamend.tree.conditions import blocks_around, flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.preprocessor import Span
from cudamend.tree.statements import UNIX_SCRIPTS
from cudamend.versions import dotted, find_version, matches, padded

_TOOLKIT = r"/usr/local/cuda(-?\d+(?:\.\d+)?)(?![\w.*-])"
_WINDOWS_TOOLKIT = r"(?:BuildCustomizations\\CUDA |Toolkit[\\/]+CUDA[\\/]+v)(\d+\.\d)\b"
_OLD_COMPILER = r"(?<![\w.-])(?:gcc|g\+\+)(-[4-7](?:\.\d)?)(?![\w./-])"
_NOT_A_BUILD = re.compile(r"\b(?:apt|apt-get|yum|brew|update-alternatives|ln|rm|wget|find_\w+|FIND_\w+)\b")
_MACOS_FLAG = (
    r"(?<![\w-])(?:-no_warning_for_no_symbols|-mmacosx-version-min=[\d.]+|-stdlib=libc\+\+"
    r"|-undefined dynamic_lookup|-framework \w+)(?![\w,])"
)
_MENTIONS_MACOS = re.compile(r"(?i)darwin|apple|os_?x\b(?!-)|\bmac|_mac|clang")


@rule("build-toolkit-path", *UNIX_SCRIPTS, words=("local",))
def find_toolkit_paths(source: Source, target: Target) -> Iterator[Hit]:
    known = {release.version[0] for release in RELEASES} | {4, 5}
    for path, statement in flags_matching(source, _TOOLKIT, target):
        version = find_version(path[1]) or (0,)
        if version[0] not in known or matches(target.cuda, version) or _NOT_A_BUILD.search(statement.code):
            continue
        if not any(path[0] in block.header.code for block in blocks_around(source, path.start())):
            message = (
                f"the build names CUDA {dotted(version)}'s folder, and the target is {dotted(target.cuda)}"
            )
            yield Hit(path.start(), message, edits=(Edit(*path.span(1), ""),), safety="review")


@rule("build-toolkit-path", Kind.MSBUILD, Kind.BATCH, Kind.CMAKE, words=("CUDA",))
def find_windows_toolkits(source: Source, target: Target) -> Iterator[Hit]:
    """Windows has no folder without the version, so these get the target's."""
    wanted = dotted(padded(target.cuda)[:2])
    for path in re.finditer(_WINDOWS_TOOLKIT, source.code) if target.platform == "windows" else ():
        if path[1] != wanted and not blocks_around(source, path.start()):
            message = f"the build names CUDA {path[1]}, and the target is {wanted}"
            yield Hit(path.start(1), message, edits=(Edit(*path.span(1), wanted),), safety="review")


@rule("build-toolkit-path", *UNIX_SCRIPTS, words=("gcc", "g"))
def find_old_compilers(source: Source, target: Target) -> Iterator[Hit]:
    """Toolkits before 11 may really need the old compiler."""
    for name, statement in flags_matching(source, _OLD_COMPILER, target) if target.cuda >= (11,) else ():
        if not _NOT_A_BUILD.search(statement.code):
            message = f"the build names {name[0]}, which current systems do not have"
            yield Hit(name.start(), message, edits=(Edit(*name.span(1), ""),), safety="review")


@rule(
    "build-macos-flag",
    *UNIX_SCRIPTS,
    words=("no_warning_for_no_symbols", "mmacosx", "stdlib", "dynamic_lookup", "framework"),
)
def find_macos_flags(source: Source, target: Target) -> Iterator[Hit]:
    if _MENTIONS_MACOS.search(f"{source.path} {source.code}"):
        return
    for flag, statement in flags_matching(source, _MACOS_FLAG, target):
        is_passed_on = re.search(r"-X\w+\W+\Z", statement.code[: flag.start() - statement.start])
        if not blocks_around(source, flag.start()) and not is_passed_on:
            edits = tuple(remove_words(source, [Span(*flag.span())]))
            yield Hit(flag.start(), f"only the tools of macOS know {flag[0]}", edits=edits, safety="review")
