"""The `as_grey` argument, which scikit-image has renamed."""

import re
from collections.abc import Iterator

from cudamend.rules.extensions import is_binding
from cudamend.rules.python_source import bare_code, list_items
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.source import Source

_KEYWORD = re.compile(r"as_grey\s*=\s*")


@rule("python-skimage-keyword", Kind.PYTHON, words=["as_grey"])
def find_old_keyword(source: Source, _target: Target) -> Iterator[Hit]:
    code = bare_code(source)
    for call in re.finditer(r"\bimread\(", code) if "skimage" in code and is_binding(source) else ():
        arguments = list_items(source, call.end())
        keyword = _KEYWORD.match(code, arguments[1].start) if arguments[1:] else None
        # By position, the call works under either name.
        if keyword and "=" not in code[slice(*arguments[0])]:
            yield Hit(keyword.start(), "imread has no as_grey", (Edit(*keyword.span(), ""),))
