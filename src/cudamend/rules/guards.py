"""Which of nvcc's passes compile a place, and guards that keep a tree's stand-in to old toolkits."""

import re
from functools import lru_cache

from cudamend.rules.rule import Edit
from cudamend.tree.blocks import blocks_of
from cudamend.tree.index import CSource
from cudamend.tree.lexer import BOM, blank_c
from cudamend.tree.preprocessor import Span, preprocess

# As long as `__CUDA_ARCH__`, to which the preprocessor would give every value in turn.
_ONE_ARCH = "__ONE_ARCH___"


def is_compiled_for(source: CSource, offset: int, arch: int | None) -> bool:
    """`arch` is a value of `__CUDA_ARCH__`, or None for the host pass."""
    return not source.branches_around(offset) or not _code_of_pass(source, arch)[offset].isspace()


@lru_cache(maxsize=16)
def _code_of_pass(source: CSource, arch: int | None) -> str:
    tree, code = source.tree, blank_c(source.text).replace("__CUDA_ARCH__", _ONE_ARCH)
    return preprocess(code, {**tree.settled_macros, _ONE_ARCH: arch}, (), tree.shared_macro).code


def declaration_span(source: CSource, name: int, signature_end: int) -> Span:
    """The function whose name is at `name`, with its body if it has one."""
    blocks = blocks_of(source)
    body = blocks.opening_after(signature_end)
    end = body.end if body else blocks.code.find(";", signature_end) + 1
    return Span(blocks.statement_start(name), end or signature_end)


def guard_declaration(source: CSource, name: int, signature_end: int, condition: str) -> tuple[Edit, ...]:
    """Puts that function under `#if condition`, unless it straddles another `#if`."""
    start, end = declaration_span(source, name, signature_end)
    if source.branches_around(start) != source.branches_around(end - 1):
        return ()
    newline = source.newline(start)
    opening, closing = f"#if {condition}{newline}", f"{newline}#endif"
    leading = source.text[source.line_span(start).start : start].removeprefix(BOM)
    if leading.strip():
        opening = newline + opening
    else:
        start -= len(leading)
    line_end = source.line_span(end).end
    if re.fullmatch(r"[\s;]*(?://.*|/\*.*\*/\s*)?", source.text[end:line_end]):
        end = line_end
    else:
        closing += newline
    return Edit(start, start, opening), Edit(end, end, closing)
