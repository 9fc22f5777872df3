"""`__CUDACC_VER__`, which CUDA 9 turned into a string that stops the compiler."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource
from cudamend.tree.lexer import blank_c

MACRO = "__CUDACC_VER__"
NUMBER = "(__CUDACC_VER_MAJOR__ * 10000 + __CUDACC_VER_MINOR__ * 100 + __CUDACC_VER_BUILD__)"


@rule("boost-cudacc-version", Kind.C, words=(MACRO,))
def find_version_comparisons(source: CSource, target: Target) -> Iterator[Hit]:
    # Code that knows the newer macros keeps the old one as a fallback.
    if target.cuda < (9,) or "__CUDACC_VER_MAJOR__" in source.text:
        return
    # `source.code` has no `#if` lines, which is where the macro stands.
    for use in re.finditer(rf"(\b(?:defined|ifn?def|undef|define)[\s(]*)?\b{MACRO}\b", blank_c(source.text)):
        if not use[1]:
            yield Hit(use.start(), f"{MACRO} is no number since CUDA 9", edits=(Edit(*use.span(), NUMBER),))
