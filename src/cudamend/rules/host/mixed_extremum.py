"""`std::max(fabs(x), 1.0)` with a float `x`. Only a compiler knows the types, so its error is the sign."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_DOUBLE_LITERAL = re.compile(r"-?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?")


@rule("host-float-overload", Kind.C, words=())
def find_mixed_extrema(source: CSource, _target: Target) -> Iterator[Hit]:
    reported = source.tree.compiled_lines.get(source.path, ())
    for name in source.words(["max", "min"]):
        call = source.call_at(name)
        is_standard = source.before(name.start()).endswith("std::") or f"using std::{name[0]};" in source.code
        if not (call and is_standard and len(call.arguments) == 2):
            continue
        lines = range(source.line_number(call.start), source.line_number(call.parentheses.end) + 1)
        literals = [bool(_DOUBLE_LITERAL.fullmatch(source.code[slice(*one)])) for one in call.arguments]
        if sum(literals) == 1 and any(line in reported for line in lines):
            message = f"{name[0]} gets a float and a double, where old headers made both double"
            yield Hit(call.start, message, edits=(Edit(name.end(), name.end(), "<double>"),))
