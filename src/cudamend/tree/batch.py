"""Reads what a Windows batch file takes from the environment and hands to CMake, without running it."""

import re
from dataclasses import dataclass

from cudamend.tree.index import Source

_DEFAULT = re.compile(
    r"""\bif\s+(?:not\s+defined\s+(?P<name>\w+)|["\[]%(?P<compared>\w+)%["\]]\s*==\s*["\[]["\]])"""
    r"""\s*\(?\s*set\s+"?(?:(?P=name)|(?P=compared))=(?P<value>[^"\r\n]*?)[ \t]*[")]?[ \t]*\r?$""",
    re.I | re.M,
)
_CONFIGURE = re.compile(
    r"""^[ \t@]*(?:call\s+)?"?cmake(?:\.exe)?"?[ \t]+(?!--build|--install|--version|-E\b)(.*)""", re.I | re.M
)
_DEFINITION = re.compile(r"""(?:^|\s)(")?-D\s*(\w+)(?::\w+)?=((?(1)[^"]*|(?:"[^"]*"|[^\s"])*))""")
_VARIABLE = re.compile(r"[%!](\w+)[%!]")


@dataclass(frozen=True)
class BatchScript:
    settings: dict[str, str]
    """The variables that it leaves alone when they are set, in upper case, with their defaults."""
    configures: bool
    fixed: dict[str, str]
    """CMake variables to which it always gives the same value."""
    passed_on: dict[str, str]
    """CMake variables, each with the setting that it takes its value from."""


def read_batch(source: Source) -> BatchScript:
    code = re.sub(r"\^\r?\n", " ", source.code)
    # The last default wins: scripts deal with their CI service first.
    settings = {(one["name"] or one["compared"]).upper(): one["value"] for one in _DEFAULT.finditer(code)}
    commands = _CONFIGURE.findall(code)
    fixed, passed_on = {}, {}
    for _, name, quoted in (one for command in commands for one in _DEFINITION.findall(command)):
        value = quoted.replace('"', "")
        variable = _VARIABLE.fullmatch(value)
        if variable and not re.search(rf'^[ \t@]*set\s+"?{variable[1]}=', code, re.I | re.M):
            settings.setdefault(variable[1].upper(), "")
        if variable and variable[1].upper() in settings:
            passed_on[name] = variable[1].upper()
        elif not re.search("[%!]", value):
            fixed[name] = value
    return BatchScript(settings, bool(commands), fixed, passed_on)
