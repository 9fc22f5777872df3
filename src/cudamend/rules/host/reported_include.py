"""Standard headers that a third library used to bring in. Only a compiler's error can show these."""

import re
from collections.abc import Iterator

from cudamend.rules.host.reported import complaints
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_NAMES_BY_HEADER = {
    "algorithm": "sort stable_sort find find_if count_if for_each transform reverse max_element min_element",
    "array": "array",
    "deque": "deque",
    "fstream": "ifstream ofstream fstream",
    "functional": "function bind",
    "iomanip": "setw setprecision setfill",
    "iostream": "cout cerr cin endl",
    "limits": "numeric_limits",
    "list": "list",
    "map": "map multimap",
    "memory": "shared_ptr unique_ptr make_shared",
    "numeric": "accumulate iota",
    "queue": "queue priority_queue",
    "random": "mt19937 default_random_engine random_device normal_distribution uniform_real_distribution",
    "set": "set multiset",
    "sstream": "stringstream istringstream ostringstream",
    "stdexcept": "runtime_error logic_error invalid_argument out_of_range",
    "string": "string to_string",
    "unordered_map": "unordered_map",
    "vector": "vector",
}


@rule("host-missing-include", Kind.C, words=())
def find_includes_at_errors(source: CSource, _target: Target) -> Iterator[Hit]:
    lines = source.tree.compiled_lines.get(source.path, ())
    for start in source.offsets_of_lines(lines):
        for use in re.compile(r"\bstd::(\w+)").finditer(source.code, *source.line_span(start)):
            for header in (header for header, names in _NAMES_BY_HEADER.items() if use[1] in names.split()):
                yield Hit(use.start(), f"{use[0]} needs <{header}>", includes=(f"<{header}>",))
    for complaint in complaints(source, r"'(isnan|isinf|isfinite|signbit)' (?:was not declared|that depend)"):
        message = f"<cmath> has {complaint.match[1]} in std only; <math.h> has it outside too"
        yield Hit(complaint.line.start, message, includes=("<math.h>",))
