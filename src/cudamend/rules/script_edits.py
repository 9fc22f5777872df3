"""Edits that keep the statements of build files well formed."""

import re
from collections.abc import Iterable

from cudamend.rules.rule import Edit
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.preprocessor import Span
from cudamend.tree.statements import GAP, Statement


def remove_words(source: Source, words: Iterable[Span]) -> list[Edit]:
    """Removes each run of `words` with one of its separators, so no continuation is left dangling."""
    code = source.code
    separator = r"(?:\s|;)" if source.kind is Kind.CMAKE else GAP
    separators = re.compile(f"{separator}*")
    runs: list[Span] = []
    for word in sorted(words):
        if runs and separators.fullmatch(code, runs[-1].end, word.start):
            word = Span(runs.pop().start, word.end)
        runs.append(word)
    edits = []
    for start, end in runs:
        after = separators.match(code, end)
        following = after.end() if after else end
        is_last = code[following : following + 1] in "\r\n)\"'`;"
        if not is_last and source.text[end:following] == code[end:following]:
            end = following
        elif before := re.search(rf"{separator}+\Z", source.text[max(0, start - 200) : start]):
            # A CMake comment on the line above would swallow what follows the removed word.
            above = slice(*source.line_span(start - len(before[0])))
            if "\n" not in before[0] or source.text[above] == code[above]:
                start -= len(before[0])
        edits.append(Edit(start, end, ""))
    return edits


def remove_statement(source: Source, statement: Statement) -> Edit:
    start, end = source.line_span(statement.start).start, source.line_span(statement.end).end
    if source.code[start : statement.start].strip() or source.code[statement.end : end].strip():
        return Edit(statement.start, statement.end, "")
    return Edit(start, min(end + len(source.newline(end)), len(source.text)), "")


def cmake_choice(source: Source, statement: Statement, condition: str, *bodies: str) -> Edit:
    """Replaces `statement` by an `if` with one body, or two for an `else`."""
    newline = source.newline(statement.start) + source.indent(statement.start)
    branches = f"{newline}else(){newline}".join("  " + body.replace("\n", "\n  ") for body in bodies)
    return Edit(statement.start, statement.end, f"if({condition}){newline}{branches}{newline}endif()")
