"""Arithmetic on `CUDNN_VERSION`, whose major number counts ten thousands since cuDNN 9."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource
from cudamend.tree.lexer import blank_c

_VERSION = r"\b(?:CUDNN_VERSION\b|cudnnGetVersion\s*\(\s*\))"
_DECODING = r"[/%]\s*1000\b|/\s*100[\s)]*%\s*10\b"
# A bound of 9000 still divides cuDNN 8 from 9.
_COMPARISON = r"[=!]=\s*\d{4}\b|[<>]=?\s*9(?!000)\d{3}\b"
_OLD_ARITHMETIC = rf"{_VERSION}[\s)]*(?:{_DECODING}|{_COMPARISON})"
_MINOR_OF_NINE = r"\b(\w+)\s*\(\s*9\s*,\s*[1-9]"
_ADVICE = (
    "cuDNN 9 counts the major version in ten thousands (9.1.0 is 90100); use CUDNN_MAJOR and CUDNN_MINOR"
)


@rule("cudnn-version-encoding", Kind.C, words=["CUDNN_VERSION", "cudnnGetVersion"])
def find_old_encoding(source: CSource, target: Target) -> Iterator[Hit]:
    # A file that names the new factor handles both encodings.
    if target.cudnn < (9,) or re.search(r"\b[19]0000\b", source.text):
        return
    code = blank_c(source.text)
    suspects = [*re.finditer(_OLD_ARITHMETIC, code)]
    suspects += (call for call in re.finditer(_MINOR_OF_NINE, code) if _counts_thousands(source, call[1]))
    for match in suspects:
        if _is_reached(source, code, match.start()):
            yield Hit(match.start(), f"this assumes the old encoding of the version: {_ADVICE}")


def _counts_thousands(source: CSource, name: str) -> bool:
    bodies = (macro.body for macro in source.tree.macros_named(name))
    return any("CUDNN_VERSION" in body and re.search(r"\b1000\b", body) for body in bodies)


def _is_reached(source: CSource, code: str, offset: int) -> bool:
    """`source.code` has lost the `#if` lines. One is evaluated if every branch around it is live."""
    start = code.rfind("\n", 0, offset) + 1
    condition = re.match(r"[ \t]*#[ \t]*(el)?if\b", code[start:offset])
    if not condition:
        return source.code[offset] != " "
    directives = re.findall(r"^[ \t]*#[ \t]*(if|endif)", code[:start], re.M)
    depth = directives.count("if") - directives.count("endif") - bool(condition[1])
    return len(source.branches_around(offset)) == depth
