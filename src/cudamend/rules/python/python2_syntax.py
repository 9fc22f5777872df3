"""Python that does not parse: the syntax of Python 2, tabs among spaces, and `async` as a name."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from cudamend.rules.python.python2_age import CODES, code_for
from cudamend.rules.python.syntax_errors import (
    async_names,
    is_python2_error,
    syntax_error,
    tokens_of,
    without_async,
)
from cudamend.rules.python_source import prelude_end
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.lexer import BOM
from cudamend.tree.python_code import PythonCode, parse

_FIXERS = ("print", "exec", "except", "raise", "repr", "ne", "numliterals", "tuple_params", "paren")
# Python 2 read the `\U` of a Windows path as two characters.
_ESCAPE = re.compile(r"(?P<valid>\\\\|\\u[\da-fA-F]{4}|\\U00[\da-fA-F]{6}|\\N\{)|\\[uUN]")


def _find_old_syntax(wanted: str, source: Source, target: Target) -> Iterator[Hit]:
    error = syntax_error(source.text) if target.library("python") >= (3,) else None
    if error and is_python2_error(error) and code_for(source) == wanted:
        message = f"Python 3 cannot parse this: {error.msg}"
        yield Hit(_offset(source, error), message, rewrite=partial(_ported, source))


for _code in CODES:
    rule(_code, Kind.PYTHON, words=None)(partial(_find_old_syntax, _code))


@rule("python-syntax", Kind.PYTHON, words=None)
def find_other_errors(source: Source, target: Target) -> Iterator[Hit]:
    error = syntax_error(source.text) if target.library("python") >= (3,) else None
    if error and not is_python2_error(error):
        yield Hit(_offset(source, error), f"not ported, since it does not parse: {error.msg}")


@rule("torch-python-api", Kind.PYTHON, words=["async"])
def find_async_names(source: Source, target: Target) -> Iterator[Hit]:
    if isinstance(parse(source.text), SyntaxError) and target.library("python") >= (3,):
        for start, end in async_names(source.text):
            message = "async is a keyword since Python 3.7, and PyTorch calls this argument non_blocking"
            is_torch = any(source.words(["cuda", "torch"]))
            yield Hit(
                start, message, (Edit(start, end, "non_blocking"),), safety="safe" if is_torch else "review"
            )


def _offset(source: Source, error: SyntaxError) -> int:
    start = next(iter(source.offsets_of_lines([error.lineno or 1])), 0)
    return start + len(source.indent(start))


def _ported(source: Source) -> tuple[Edit, ...]:
    start = len(BOM) if source.text.startswith(BOM) else 0
    text = _refactored(without_async(source.text)[start:], source.newline(0))
    if isinstance(parse(text), TabError):
        text = _without_tabs(text)
    code = parse(text)
    if isinstance(code, SyntaxError):
        return ()
    return (Edit(start, len(source.text), _with_print_function(code, source.newline(0))),)


@cache
def _tool() -> Any:
    from fissix.refactor import RefactoringTool

    return RefactoringTool([f"fissix.fixes.fix_{name}" for name in _FIXERS])


def _refactored(text: str, newline: str) -> str:
    from fissix.pgen2.parse import ParseError
    from fissix.pgen2.tokenize import TokenError

    tool = _tool()
    tool.log_error = lambda *_: None
    ending = "" if text.endswith("\n") else newline
    try:
        tree = tool.refactor_string(text + ending, "source")
    except (ParseError, TokenError, SyntaxError):
        return text
    if tree is None:
        return text
    for leaf in tree.leaves():
        if leaf.value[:3].lower() in ("ur'", 'ur"'):
            leaf.value = leaf.value[1:]
        elif leaf.value.startswith(("'", '"')):
            leaf.value = _ESCAPE.sub(
                lambda escape: escape[0] if escape["valid"] else f"\\{escape[0]}", leaf.value
            )
    return str(tree).removesuffix(ending)


def _without_tabs(text: str) -> str:
    """Python 2 took a tab to the next multiple of eight. The insides of strings stay as they are."""
    pieces, position = [], 0
    for start in sorted(
        {start for token, start in tokens_of(text) if token.start[1] == 0 and token.string.strip()}
    ):
        line_start = text.rfind("\n", 0, start) + 1
        pieces += [text[position:line_start], text[line_start:start].expandtabs()]
        position = start
    return "".join([*pieces, text[position:]])


def _with_print_function(code: PythonCode, newline: str) -> str:
    """Without it, Python 2 would print a tuple."""
    needs = any(len(call.args) != 1 or call.keywords for call in code.builtin_calls("print"))
    if not needs or code.has_future("print_function"):
        return code.text
    start = prelude_end(code)
    return f"{code.text[:start]}from __future__ import print_function{newline}{code.text[start:]}"
