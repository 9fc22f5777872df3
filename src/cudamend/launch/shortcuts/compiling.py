"""Compiles one file by a short cut, or as the build asked where there is none or it fails."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cudamend.launch import launcher
from cudamend.launch.options import Option, dependency_file, parse, values_of, words_of
from cudamend.launch.shortcuts import lighter, precompiled, preprocessed
from cudamend.launch.shortcuts.preprocessed import UnfitError

_FOR_THE_PREPROCESSOR = {
    *"-I -D -U -include -imacros -isystem -idirafter -iquote -Xpreprocessor".split(),
    *"-MD -MMD -MP -MF -MT -MQ".split(),
}
# These name files after the source, keep macros, or read a header that the tree precompiles itself.
_UNFIT_FLAGS = (
    "-g3", "-ggdb3", "--coverage", "-fprofile", "-ftest-coverage", "-save-temps", "-fmodule", "-gsplit-dwarf",
    "-Winvalid-pch", "-fpreprocessed", "-fdirectives-only", "-finput-charset", "-x",
)  # fmt: skip


def compile_one(command: list[str], config: Mapping[str, Any], policy: Mapping[str, Any]) -> int:
    is_own = preprocessed.own_test(policy["tree"], config["fixed_folders"])
    note = Path(os.environ[launcher.NOTE_VARIABLE])
    try:
        if os.path.samefile(command[0], config["tools"]["nvcc"]):
            taken, warnings = _device_file(command)
        else:
            taken, warnings = _host_file(command, is_own, Path(policy["shortcuts"]["headers"]))
    except (UnfitError, OSError) as reason:
        note.write_text(f"dropped: {reason}" if reason.args else "", "utf-8")
        # So each error that the build sees is the plain command's.
        os.execv(command[0], command)
    note.write_text(taken)
    sys.stderr.buffer.write(warnings)
    return 0


def preprocess_for_nvcc(command: list[str], config: Mapping[str, Any], policy: Mapping[str, Any]) -> int:
    """nvcc has the host compiler preprocess the file, once for the host and once for each architecture."""
    if status := subprocess.call([*command, "-dI"]):
        return status
    output = Path(command[command.index("-o") + 1])
    try:
        pieces = preprocessed.read(output, preprocessed.own_test(policy["tree"], config["fixed_folders"]))
    except UnfitError:
        return subprocess.call(command)
    preprocessed.write(output, lighter.lighten(pieces))
    return 0


def _device_file(command: list[str]) -> tuple[str, bytes]:
    if not _uses_torch(command):
        raise UnfitError
    return "lighter", _run(command, {launcher.LIGHTEN: "1"})


def _host_file(command: list[str], is_own: Callable[[str], bool], headers: Path) -> tuple[str, bytes]:
    options = list(parse("g++", command[1:]))
    outputs = values_of(options, "-o")
    if not outputs or any(option.name.startswith(_UNFIT_FLAGS) for option in options):
        raise UnfitError
    kept = [option for option in options if option.name not in ("-o", "-c")]
    flags = [option for option in kept if option.name not in ("", *_FOR_THE_PREPROCESSOR)]
    compiler = [command[0], *(word for word in words_of(flags) if not word.startswith("-Wp,"))]
    # A merged file has spread the cost of its headers already.
    uses_torch, is_merged = _uses_torch(command), launcher.MERGED in values_of(options, "")[0]
    # What no group of its batch took would be alone with its precompiled header, too.
    if (is_merged or launcher.UNLIKE_OTHERS in os.environ) and not uses_torch:
        raise UnfitError
    with tempfile.TemporaryDirectory(prefix="cudamend-") as scratch:
        text = Path(scratch, "text.ii")
        listing = _listing_flags(options, outputs[-1])
        extra = ["-dI"] if uses_torch else []
        warnings = _run([command[0], *words_of(kept), *listing, *extra, "-E", "-o", str(text)])
        pieces = preprocessed.read(text, is_own)
        pieces = lighter.lighten(pieces, whole_core=not is_merged) if uses_torch else pieces
        if found := not is_merged and precompiled.with_header(pieces, compiler, headers):
            pieces, warnings = found[0], warnings + found[1]
        elif not uses_torch:
            raise UnfitError
        preprocessed.write(text, pieces)
        return "precompiled" if found else "lighter", warnings + _run(
            [*compiler, "-c", str(text), "-o", outputs[-1]]
        )


def _listing_flags(options: list[Option], output: str) -> list[str]:
    """What gcc would have taken from the object's name for its list of headers."""
    names = {option.name for option in options}
    if not names & {"-MD", "-MMD"}:
        return []
    file = [] if "-MF" in names else ["-MF", str(dependency_file(options, [output]))]
    return file + ([] if names & {"-MT", "-MQ"} else ["-MQ", output])


def _uses_torch(command: list[str]) -> bool:
    return any("torch/csrc/api/include" in word for word in command)


def _run(command: list[str], variables: Mapping[str, str] | None = None) -> bytes:
    environment = {**os.environ, **(variables or {})}
    done = subprocess.run(command, env=environment, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        errors = (line for line in done.stderr.decode(errors="replace").splitlines() if "error" in line)
        raise UnfitError(next(errors, f"status {done.returncode}"))
    return done.stderr
