"""Blanks what is not code, so that patterns match code alone and every offset stays true."""

import re

from cudamend.tree.files import Kind

BOM = "\xef\xbb\xbf"

_C_NOISE = re.compile(
    r"""
      //(?:[^\\\n]+|\\(?:[ \t]*\r?\n)?)*+
    | /\*.*?(?:\*/|\Z)
    | \#[ \t]*include[ \t]*(?:"[^"\n]*"|<[^>\n]*>)
    | "(?<=R")(?:(?<!\w..)|(?<=u8R")|(?<=[LuU]R"))(?P<tag>[^\s()\\"]{0,16})\(.*?\)(?P=tag)"
    | "(?:[^"\\\n]+|\\\r\n|\\.)*+"
    | '(?:(?<![0-9a-fA-F]')|(?<=u8')|(?![0-9a-fA-F]))(?:[^'\\\n]+|\\.)*+'
    | \\[ \t]*\r?\n
    """,
    re.VERBOSE | re.DOTALL,
)

PYTHON_STRING = (
    r"""(?s)(?P<fence>"{3}|'{3})(?:[^\\]|\\.)*?(?P=fence)|"(?:[^"\\\n]+|\\.)*+"|'(?:[^'\\\n]+|\\.)*+'"""
)
_DOUBLE_QUOTED = r'"(?:[^"\\]+|\\.)*+"'
_PYTHON_COMMENT = re.compile(rf"{PYTHON_STRING}|(?P<comment>#[^\r\n]*)")
_SCRIPT_COMMENTS = {
    Kind.MAKE: re.compile(r"\\#|(?P<comment>#(?:[^\\\r\n]+|\\(?:\r?\n)?)*+)"),
    Kind.CMAKE: re.compile(
        rf"\\.|{_DOUBLE_QUOTED}|(?P<comment>#\[(?P<level>=*)\[.*?\](?P=level)\]|#[^\r\n]*)", re.DOTALL
    ),
    Kind.SHELL: re.compile(rf"\\.|'[^'\n]*'|{_DOUBLE_QUOTED}|(?P<comment>(?<![^\s;])#[^\r\n]*)", re.DOTALL),
    Kind.PYTHON: _PYTHON_COMMENT,
    Kind.CYTHON: _PYTHON_COMMENT,
    Kind.BATCH: re.compile(r"(?P<comment>^[ \t]*(?:::|@?rem\b)[^\r\n]*)", re.I | re.M),
    Kind.MSBUILD: re.compile(r"(?P<comment><!--.*?-->)", re.DOTALL),
}


def blank_c(text: str) -> str:
    """Blanks comments, the insides of literals and line continuations.

    Each preprocessor directive, a macro with its whole body too, is then one line.
    """
    return _C_NOISE.sub(_blank_c_token, _without_bom(text))


def blank_script(text: str, kind: Kind) -> str:
    """Blanks comments only: in build files, flags live in strings."""
    return _SCRIPT_COMMENTS[kind].sub(
        lambda match: " " * len(match[0]) if match["comment"] else match[0], _without_bom(text)
    )


def blank_python_strings(code: str) -> str:
    """Leaves each literal as spaces between two double quotes."""
    return re.sub(PYTHON_STRING, lambda string: f'"{" " * (len(string[0]) - 2)}"', code)


def _blank_c_token(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == "#":
        return token
    if token[0] in "\"'":
        return token[0] + " " * (len(token) - 2) + token[0]
    return " " * len(token)


def _without_bom(text: str) -> str:
    return " " * len(BOM) + text[len(BOM) :] if text.startswith(BOM) else text
