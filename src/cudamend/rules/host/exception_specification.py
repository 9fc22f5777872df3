"""Dynamic exception specifications, which C++17 removed. gcc 11 and CUDA 13's Thrust bring C++17."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_SPECIFICATION = re.compile(r"throw\s*\(\s*[A-Za-z_:.][\w:<>,.*&\s]*\)(?=\s*(?:[{;=:]|override|final|try))")
_STATEMENT_HEAD = re.compile(r"\b(?:if|while|for|switch)\s*$|#\s*define\s+\w+$")


@rule("host-exception-specification", Kind.C, words=("throw",))
def find_exception_specifications(source: CSource, target: Target) -> Iterator[Hit]:
    if (target.library("gcc") < (11,) and target.cuda < (13,)) or not _SPECIFICATION.search(source.text):
        return
    for found in _SPECIFICATION.finditer(source.code):
        is_for_old_standards = any(
            "__cplusplus" in one.opening for one in source.branches_around(found.start())
        )
        if _follows_parameters(source.code, found.start()) and not is_for_old_standards:
            yield Hit(
                found.start(),
                "C++17 removed dynamic exception specifications",
                edits=(_removal(source, found),),
            )


def _follows_parameters(code: str, offset: int) -> bool:
    """Tells `void f() throw(Error);` from `if (bad) throw(error);`."""
    before = re.sub(r"(?:\s|\bconst\b|\bvolatile\b)+$", "", code[max(0, offset - 2000) : offset])
    depth = 0
    for position in range(len(before) - 1, -1, -1) if before.endswith(")") else ():
        depth += (before[position] == ")") - (before[position] == "(")
        if not depth:
            head = before[max(0, position - 80) : position]
            is_macro = re.search(r"(?:^|[;{}])\s*[A-Z_0-9]+\s*$", head) and "_" in head.split()[-1]
            return not (_STATEMENT_HEAD.search(head) or is_macro)
    return False


def _removal(source: CSource, found: re.Match[str]) -> Edit:
    """Without a specification, a destructor would promise not to throw."""
    if re.search(r"~\w+\s*\(\s*(?:void)?\s*\)\s*$", source.before(found.start())):
        return Edit(*found.span(), "noexcept(false)")
    before = source.text[max(0, found.start() - 200) : found.start()]
    space = len(before) - len(before.rstrip())
    if "\n" in before[len(before) - space :] and source.code[found.start() - space - 1] != before[-space - 1]:
        space = 0
    return Edit(found.start() - space, found.end(), "")
