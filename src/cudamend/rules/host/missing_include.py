"""Standard headers that old libstdc++ included on the side.

Source of the table: the dependency lists that gcc 12, 13 and 15 print for each standard header.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cudamend.rules.host.standard_headers import lacks_header
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource


class Facility(NamedTuple):
    header: str
    exposed_by: int
    """The gcc release from which only `providers` bring the header."""
    providers: str
    names: str


_STDINT = "stdint.h cstdint inttypes.h cinttypes atomic chrono mutex random thread"
_FIXED_WIDTH = "uint8_t uint16_t uint32_t uint64_t uintptr_t"
FACILITIES = (
    Facility("cstdint", 13, f"{_STDINT} memory", _FIXED_WIDTH),
    Facility("cstdint", 15, _STDINT, _FIXED_WIDTH),
    Facility("limits", 11, "chrono cmath math.h complex mutex random thread", "numeric_limits"),
    Facility("memory", 11, "", "shared_ptr make_shared weak_ptr"),
    Facility("memory", 11, "thread", "unique_ptr make_unique"),
    Facility("array", 12, "functional", "array"),
    Facility("functional", 7, "", "function"),
    Facility("numeric", 7, "random", "accumulate iota inner_product partial_sum"),
    Facility("stdexcept", 10, "complex fstream iomanip iostream istream iterator mutex ostream sstream",
             "runtime_error logic_error invalid_argument out_of_range"),
    Facility("algorithm", 14, "", """sort stable_sort partial_sort nth_element count_if for_each transform
             remove_if reverse unique shuffle max_element min_element any_of all_of"""),
)  # fmt: skip
_NAMES = frozenset(name for facility in FACILITIES for name in facility.names.split())
# Two patterns, since one that starts with plain text is searched many times faster.
_USES = (rf"std::({'|'.join(sorted(_NAMES))})\b", r"(uint(?<!\wuint)(?:8|16|32|64|ptr)_t)\b")


@rule("host-missing-include", Kind.C, words=_NAMES)
def find_missing_includes(source: CSource, target: Target) -> Iterator[Hit]:
    if source.is_plain_c or source.path.endswith((".inl", ".inc", ".ipp", ".tpp", ".tcc")):
        return
    if not any(re.search(pattern, source.text) for pattern in _USES):
        return
    first: dict[str, re.Match[str]] = {}
    for use in (use for pattern in _USES for use in re.finditer(pattern, source.code)):
        if not source.macro_around(use.start()):
            first.setdefault(use[1], use)
    reported = set()
    for name, use in first.items():
        for header, exposed_by, providers, names in FACILITIES:
            if header in reported or name not in names.split() or target.library("gcc") < (exposed_by,):
                continue
            if lacks_header(source, use.start(), {header, *providers.split()}) and not _is_own(source, name):
                reported.add(header)
                # Only stdint.h promises the global names, and C and C++03 have it too.
                is_global = not use[0].startswith("std::")
                wanted = "<stdint.h>" if is_global else f"<{header}>"
                yield Hit(use.start(), f"{name} needs {wanted} with gcc {exposed_by}", includes=(wanted,))


def _is_own(source: CSource, name: str) -> bool:
    return name.startswith("uint") and source.tree.defines(name)
