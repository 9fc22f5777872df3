"""Include folders that are relative to `setup.py`, which is not where ninja runs the compiler."""

import re
from collections.abc import Iterator

from cudamend.rules.python_source import bare_code, import_module, list_items, strings
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.preprocessor import Span

_JOINING_WORDS = frozenset({"os", "osp", "path", "join", "format"})
_MESSAGE = "ninja compiles in the build folder, where this relative path leads nowhere"


@rule("torch-include-path", Kind.PYTHON, words=["BuildExtension"])
def find_relative_includes(source: Source, target: Target) -> Iterator[Hit]:
    code = bare_code(source)
    if target.torch < (1, 5) or "use_ninja" in code:
        return
    folders = [
        item
        for opening in re.finditer(r"\binclude_dirs\s*\+?=\s*\[", code)
        for item in list_items(source, opening.end())
    ]
    for string in strings(source):
        quote, flag = source.text[string.start], source.text[string.start + 1 : string.end - 1]
        if flag == "-I{}" and code.startswith(".format(", string.end):
            folders += list_items(source, string.end + len(".format("))
        elif re.fullmatch(r"-I[\w.][\w./-]*", flag) and re.match(r"\s*[],]", code[string.end :]):
            joined = f"{quote}-I{quote} + os.path.abspath({quote}{flag[2:]}{quote})"
            yield Hit(
                string.start, _MESSAGE, (Edit(*string, joined), *import_module(source, "os", string.start))
            )
    for start, end in folders:
        if _is_relative(source, Span(start, end), frozenset()):
            wrapped = (Edit(start, start, "os.path.abspath("), Edit(end, end, ")"))
            yield Hit(start, _MESSAGE, (*wrapped, *import_module(source, "os", start)))


def _is_relative(source: Source, expression: Span, seen: frozenset[str]) -> bool:
    """Whether the expression joins only relative literals, and variables that are set once to such."""
    code = bare_code(source)
    if re.search(r"""(?<![\w./}-])["'](?:/|~|\w:)""", source.code[slice(*expression)]):
        return False
    for name in set(re.findall(r"\w+", code[slice(*expression)])) - _JOINING_WORDS:
        values = [Span(*value.span(1)) for value in re.finditer(rf"(?m)^[ \t]*{name}\s*=(.*)", code)]
        if name in seen or len(values) != 1 or not _is_relative(source, values[0], seen | {name}):
            return False
    return True
