"""Puts text around tokens of a function: in the function itself if possible, or else in a macro."""

from typing import NamedTuple

from cudamend.rules.rule import Edit
from cudamend.tree.lanes.function import Function
from cudamend.tree.lanes.tokens import Expansion, Place


class Insertion(NamedTuple):
    expansion: Expansion | None
    """The use of a macro whose body gets the text; None for the function's own text."""
    edit: Edit


def wrapping(function: Function, stretch: range, before: str, after: str) -> list[Insertion]:
    """Nothing where no single text holds just these tokens."""
    for first in _edges(function, stretch.start, stretch.start - 1):
        for last in _edges(function, stretch.stop - 1, stretch.stop):
            if first.expansion == last.expansion:
                edits = Edit(first.start, first.start, before), Edit(last.end, last.end, after)
                return [Insertion(first.expansion, edit) for edit in edits]
    return []


def statement_after(function: Function, index: int, text: str, like: int) -> list[Insertion]:
    """On a line of its own if the token at `index` ends its line, and indented as the token `like`."""
    source = function.source
    for place in _edges(function, index, index + 1):
        end = source.line_span(place.end).end if place.expansion is None else place.end
        trailing = source.text[place.end : end].strip()
        model = function.code.tokens[like].places[0].start
        begins_line = not source.code[source.line_span(model).start : model].strip()
        is_comment = trailing.startswith("//") or (
            trailing.endswith("*/") and not source.code[place.end : end].strip()
        )
        if place.expansion is None and begins_line and (not trailing or is_comment):
            return [Insertion(None, Edit(end, end, source.newline(end) + source.indent(model) + text))]
        return [Insertion(place.expansion, Edit(place.end, place.end, f" {text}"))]
    return []


def _edges(function: Function, index: int, neighbour: int) -> list[Place]:
    """The places that give rise to a token and not to its neighbour."""
    tokens = function.code.tokens
    return [place for place in tokens[index].places if place not in tokens[neighbour].places]
