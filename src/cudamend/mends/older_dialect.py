"""A C++ file that no rule ports was right for the compiler of its day."""

import re
from collections.abc import Iterator

from cudamend import process
from cudamend.launch.commands import Command
from cudamend.launch.options import parse
from cudamend.launch.shortcuts.merging import shared_flags
from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend
from cudamend.state import OLD_DIALECTS, Lessons

# -fpermissive also lets arguments of the wrong type through, which would hide a call that has changed.
_HARMLESS = re.compile(
    r"that depend on a template parameter|found by argument-dependent lookup|extra qualification"
    r"|changes meaning of|may not have default arguments|default argument given|does not declare anything"
    r"|invalid conversion from .(?:const char\*|char). to .char\*."
)
_SECONDS = 600


@mend("build-unported-source", order=LESSON + 9)
def compile_as_of_old(fault: Fault, _situation: Situation) -> Iterator[Mend]:
    command = fault.command
    if not command or command.tool == "nvcc" or command.links or fault.explanation.missing:
        return
    if len(fault.sources) != 1 or fault.sources[0].endswith(".c"):
        return
    if flag := next((flag for flag in _candidates(command) if _compiles_with(command, flag)), None):
        action = f"compiling with {flag} what only an older compiler took"
        yield Mend(fault.sources[0], action, Lessons(dialects={fault.sources[0]: flag}))


def _candidates(command: Command) -> list[str]:
    *standards, permissive = OLD_DIALECTS
    errors = [line for line in command.stderr.splitlines() if " error: " in line]
    has_standard = any(word.startswith(("-std=", "--std=")) for word in command.arguments)
    is_harmless = errors and all(map(_HARMLESS.search, errors))
    return [permissive] if is_harmless else [] if has_standard else standards


def _compiles_with(command: Command, flag: str) -> bool:
    compiler, *arguments = command.arguments
    flags = shared_flags(parse(command.tool, arguments))
    trial = [compiler, *flags, flag, "-fsyntax-only", str(command.sources[0])]
    return process.capture(trial, cwd=command.directory, timeout=_SECONDS).ok
