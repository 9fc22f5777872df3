"""`platform.linux_distribution()`, with which build programs single out an old distribution."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.lexer import blank_python_strings

# Three empty strings are what the function itself returned for a system that it did not know.
_GUARDED = 'getattr(platform, "linux_distribution", lambda *_, **__: ("", "", ""))'


@rule("build-linux-distribution", Kind.PYTHON, words=["linux_distribution"])
def find_linux_distribution(source: Source, target: Target) -> Iterator[Hit]:
    is_handled = re.search(r"""hasattr\s*\(\s*platform\b|except\b.*AttributeError""", source.code)
    if target.library("python") < (3, 8) or is_handled:
        return
    code = blank_python_strings(source.code)
    for use in re.finditer(r"(?<![\w.])platform\.linux_distribution(?=\s*\()", code):
        message = "platform.linux_distribution was removed in Python 3.8"
        yield Hit(use.start(), message, (Edit(*use.span(), _GUARDED),))
