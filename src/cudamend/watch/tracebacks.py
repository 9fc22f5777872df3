"""Reads Python's tracebacks out of a program's output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_START = re.compile(r"Traceback \(most recent call last\):\r?\n")
# Colours, and what a launcher puts before each line.
_NOISE = re.compile(r"\x1b\[[\d;]*m|^\[rank\d+\]: ?", re.M)
_FRAME = re.compile(
    r' +File "(?P<file>[^\n]+)", line (?P<line>\d+)[^\n]*\n'
    r"(?:(?P<text> {4}(?! *File \")[^\n]*)\n(?:(?P<marks> +[~^]+)\r?\n)?)?"
    r'(?: {2}(?! *File ")[^\n]*\n)*'
)
_MESSAGE_LINES = 12


class Frame(NamedTuple):
    file: str
    line: int
    text: str
    """The line of source, stripped."""
    marked: tuple[int, int] | None
    """The characters of `text` that failed. Python marks none before 3.11, nor where all of them did."""


class Traceback(NamedTuple):
    frames: list[Frame]
    message: str


def tracebacks(output: str) -> Iterator[Traceback]:
    for block in _START.split(_NOISE.sub("", output))[1:]:
        frames, position = [], 0
        while frame := _FRAME.match(block, position):
            frames.append(_frame(frame))
            position = frame.end()
        yield Traceback(frames, "\n".join(block[position:].splitlines()[:_MESSAGE_LINES]))


def _frame(frame: re.Match[str]) -> Frame:
    text, marks = frame["text"] or "", frame["marks"]
    indent = len(text) - len(text.lstrip())
    marked = (len(marks) - len(marks.lstrip()) - indent, len(marks) - indent) if marks else None
    return Frame(frame["file"], int(frame["line"]), text.strip(), marked)
