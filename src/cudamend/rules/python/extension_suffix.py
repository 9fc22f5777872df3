"""The `SO` variable of `sysconfig`, by which a package finds a library to load with ctypes."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source

_QUERY = re.compile(r"""\bget_config_vars?\(\s*["'](SO)["']\s*\)""")


@rule("python-removed-module", Kind.PYTHON, words=["SO"])
def find_old_suffix(source: Source, target: Target) -> Iterator[Hit]:
    if target.library("python") >= (3, 11) and "EXT_SUFFIX" not in source.code:
        for query in _QUERY.finditer(source.code):
            yield Hit(query.start(1), "SO is None since Python 3.11", (Edit(*query.span(1), "EXT_SUFFIX"),))
