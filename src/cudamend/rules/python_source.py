"""Reads Python by its tokens and indentation, since old trees hold files that Python 3 cannot parse."""

import ast
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from cudamend.rules.rule import Edit
from cudamend.tree.index import Source
from cudamend.tree.lexer import BOM, PYTHON_STRING, blank_python_strings
from cudamend.tree.preprocessor import Span
from cudamend.tree.python_code import PythonCode

_FROM_IMPORT = (
    r"(?m)^[ \t]*(?P<statement>from[ \t]+(?P<module>[\w.]+)[ \t]+import\b[ \t]*"
    r"(?P<names>\([^)]*\)|(?:[^\r\n;\\]|\\\r?\n)*[\w*]))"
)


class FromImport(NamedTuple):
    span: Span
    module: str
    names: list[tuple[str, str]]
    """Each with the name that it gets in the file."""


@lru_cache(maxsize=8)
def bare_code(source: Source) -> str:
    """`source.code` with the insides of strings blanked too."""
    return blank_python_strings(source.code)


def strings(source: Source) -> list[Span]:
    """The literals that fit on a line, with their quotes. The others are documentation."""
    return [Span(*string.span()) for string in re.finditer(PYTHON_STRING, source.code) if not string["fence"]]


def content(source: Source, string: Span) -> str:
    return source.text[string.start + 1 : string.end - 1]


def from_imports(source: Source) -> Iterator[FromImport]:
    for match in re.finditer(_FROM_IMPORT, bare_code(source)):
        names = re.findall(r"([\w*]+)(?:\s+as\s+(\w+))?", match["names"])
        yield FromImport(
            Span(*match.span("statement")), match["module"], [(name, local or name) for name, local in names]
        )


def list_around(source: Source, string: Span) -> int | None:
    """Where the list opens of which `string` is a whole item."""
    code = bare_code(source)
    before, after = code[: string.start].rstrip(), code[string.end :].lstrip()
    if not (before.endswith(("[", ",")) and after.startswith((",", "]"))):
        return None
    depth = 0
    for position in range(string.start - 1, -1, -1):
        depth += (code[position] in ")]}") - (code[position] in "([{")
        if depth < 0:
            return position if code[position] == "[" else None
    return None


def list_items(source: Source, start: int) -> list[Span]:
    """The items from `start`, which follows an opening bracket, up to the bracket that closes it."""
    code, items, depth = bare_code(source), [], 0
    for mark in re.compile(r"[][(){},]").finditer(code, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            item = code[start : mark.start()]
            if item.strip():
                items.append(Span(mark.start() - len(item.lstrip()), start + len(item.rstrip())))
            start = mark.end()
        if depth < 0:
            break
    return items


def remove_items(source: Source, items: Collection[Span]) -> tuple[Edit, ...]:
    """Takes items out of one list, with their commas, and with their lines where they fill them."""
    code, runs = bare_code(source), list[Span]()
    for item in sorted(items):
        if runs and re.fullmatch(r"\s*,\s*", source.text[runs[-1].end : item.start]):
            item = Span(runs.pop().start, item.end)
        runs.append(item)
    edits = []
    for start, end in runs:
        comma = re.compile(r"\s*,[ \t]*").match(source.text, end)
        end = comma.end() if comma else end
        first, last = source.line_span(start), source.line_span(end)
        if not (source.text[first.start : start].strip() or code[end : last.end].strip()):
            start, end = source.line_span(first.start - 1).end, last.end
        elif not source.text[end : last.end].strip():
            start = len(source.text[:start].rstrip(" \t"))
        elif not comma and (previous := re.search(r",[ \t]*\Z", source.text[first.start : start])):
            start -= len(previous[0])
        edits.append(Edit(start, end, ""))
    return tuple(edits)


def import_module(source: Source, module: str, use: int) -> tuple[Edit, ...]:
    """Adds `import module` ahead of the file's first import, unless it stands before `use` already."""
    code = bare_code(source)
    start = rf"(?m)(?:\A {{{len(BOM)}}}|^)" if source.text.startswith(BOM) else "(?m)^"
    if re.search(rf"{start}import (?:[\w., ]+, *)?{re.escape(module)}\b(?![\w.]* as)", code[:use]):
        return ()
    # Nothing may come ahead of `__future__` imports and of a docstring, which can have a prefix.
    floor = max((one.span.end for one in from_imports(source) if one.module == "__future__"), default=0)
    first = re.compile(rf'{start}(?!\w+")(?P<word>\w)').search(code, floor)
    offset = first.start("word") if first else 0
    return (Edit(offset, offset, f"import {module}{source.newline(offset)}"),)


def prelude_end(code: PythonCode) -> int:
    """Where the first statement starts that is neither the docstring nor a `__future__` import."""
    for index, statement in enumerate(code.root.body):
        is_docstring = index == 0 and ast.get_docstring(code.root, clean=False) is not None
        if not is_docstring and getattr(statement, "module", "") != "__future__":
            decorators = getattr(statement, "decorator_list", [])
            return (
                code.text.rindex("@", 0, code.span(decorators[0]).start)
                if decorators
                else code.span(statement).start
            )
    return len(code.text)
