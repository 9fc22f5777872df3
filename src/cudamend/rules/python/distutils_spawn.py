"""Setup scripts that reach nvcc by replacing the compiler's `spawn`."""

import re
from collections.abc import Iterator

from cudamend.rules.python_source import bare_code, from_imports, list_items
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source

_REPLACED = re.compile(r"(?m)^[ \t]*((?:\w+\.)*compiler)\.spawn[ \t]*=(?!=)")
_PASSED_ON = re.compile(r"(?:\w+\s*=\s*)?(?:self\.)?(?:search_path|verbose|dry_run)")


@rule("python-distutils-spawn", Kind.PYTHON, words=["spawn"])
def find_old_spawn(source: Source, _target: Target) -> Iterator[Hit]:
    if "nvcc" not in source.code:
        return
    code = bare_code(source)
    for replaced in () if "compiler.call" in code else _REPLACED.finditer(code):
        edit = Edit(replaced.end(), replaced.end(), f" {replaced[1]}.call =")
        yield Hit(replaced.start(1), "new setuptools runs the compiler through `call`, not `spawn`", (edit,))
    if any(
        one.module == "distutils.spawn" and ("spawn", "spawn") in one.names for one in from_imports(source)
    ):
        for call in re.finditer(r"(?<![\w.])(?<!def )spawn\(", code):
            items = list_items(source, call.end())
            if items[1:] and all(_PASSED_ON.fullmatch(code, *one) for one in items[1:]):
                edit = Edit(items[0].end, items[-1].end, "")
                yield Hit(call.start(), "spawn takes only the command in new setuptools", (edit,))
