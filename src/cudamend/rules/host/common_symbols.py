"""Variables that a C header defines, which gcc merged across files until version 10."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import includers, may_include
from cudamend.tree.index import CSource

_VARIABLE = (
    r"(?m)^(?!extern|static|typedef|using|class|template|namespace|return|(?:struct|union|enum)\s+\w+\s*;)"
    r"(?:[a-z]\w*|FILE)(?:[ \t*]+\w+)*?[ \t*]+(\w+)(?:\[[^\]\n]+\])*[ \t]*;"
)


@rule("host-c-strictness", Kind.C, words=None)
def find_header_variables(source: CSource, target: Target) -> Iterator[Hit]:
    if target.library("gcc") < (10,) or target.platform == "windows" or not source.path.endswith(".h"):
        return
    if sum(path.endswith(".c") for path in may_include(source.tree, source.path)) < 2:
        return
    for variable in re.finditer(_VARIABLE, source.code):
        start = variable.start()
        before = source.before(start).rstrip()
        depth = source.brace_depth(start) - source.code.count('extern " " {', 0, start)
        continues = re.search(r"\b(?:extern|static|typedef|EXTERN|\w+_API)$|[,(]$", before)
        if depth > 0 or continues or source.macro_around(start) or _is_optional(source, start):
            continue
        if sum(includer.is_plain_c for includer, _ in includers(source)) > 1:
            message = f"every C file that includes this defines {variable[1]}; gcc 10 no longer merges them"
            yield Hit(start, message, edits=(Edit(start, start, "__attribute__((common)) "),))


def _is_optional(source: CSource, offset: int) -> bool:
    """Under any `#if` but the include guard, one file alone may compile the definition."""
    branches = source.branches_around(offset)
    return len(branches) > 1 or any(not branch.condition.startswith("ifndef") for branch in branches)
