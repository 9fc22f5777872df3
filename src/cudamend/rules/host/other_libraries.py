"""Headers that glibc dropped, and names that only Microsoft's or clang's standard library has."""

import re
from collections.abc import Iterator

from cudamend.rules.reported import complaints
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_CODE = "host-other-library"
_SUCCESSORS = {"sys/sysctl.h": "unistd.h", "xlocale.h": "locale.h", "stropts.h": "sys/ioctl.h"}
_MATH = "acos|asin|atan2?|ceil|cosh?|exp|fabs|floor|fmod|frexp|ldexp|log|log10|modf|pow|sinh?|sqrt|tanh?"
_FLOAT_FUNCTION = rf"(?:{_MATH})[fl]"


@rule(_CODE, Kind.C, words=())
def find_dropped_headers(source: CSource, _target: Target) -> Iterator[Hit]:
    for complaint in complaints(source, r"error: (\S+): No such file"):
        name = complaint.match[1]
        start = source.text.find(name, *complaint.line)
        if name in _SUCCESSORS and start >= 0:
            edit = Edit(start, start + len(name), _SUCCESSORS[name])
            yield Hit(start, f"glibc no longer has {name}", (edit,))


@rule(_CODE, Kind.C, words=())
def find_float_functions(source: CSource, _target: Target) -> Iterator[Hit]:
    absent = rf"'{_FLOAT_FUNCTION}' is not a member of 'std'|'std' has no member '{_FLOAT_FUNCTION}'"
    if any(complaints(source, absent)):
        for use in re.finditer(rf"(?:(?<!\w)::)?\bstd(?=::({_FLOAT_FUNCTION})\b)", source.code):
            yield Hit(use.start(), f"before gcc 14, {use[1]} is not in std", (Edit(*use.span(), ""),))
