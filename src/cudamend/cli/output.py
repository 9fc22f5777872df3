"""Writing to the terminal. Text from trees and logs passes through `plain`."""

import json
import os
import re
from collections.abc import Mapping

import click

SCHEMA = 1
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_has_printed_json = False


def plain(text: str) -> str:
    """Shows control characters as escapes, so that they cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    return plain(text) if os.environ.get("NO_COLOR") else click.style(plain(text), fg=colour, bold=bold)


def has_printed_json() -> bool:
    """Standard output takes one object, even where an error follows the report."""
    return _has_printed_json


def print_json(content: Mapping[str, object]) -> None:
    global _has_printed_json
    _has_printed_json = True
    click.echo(json.dumps({"schema": SCHEMA, **content}, indent=2, default=str))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
