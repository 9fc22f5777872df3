"""CUDA source inside Python's string literals, with the way back from its text to the file's."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.lexer import PYTHON_STRING, blank_script
from cudamend.tree.python_code import PythonCode, called_name

COMPILER_WORDS = ("cupy", "pycuda", "pynvrtc", "nvrtc", "cudamend_nvrtc", "load_inline")
HOLE = "cudamend_hole"
"""Stands for what Python puts into a template."""

_KERNEL = re.compile(r"\b__(?:global|device)__\b")
_TAKE_FRAGMENTS = ("ElementwiseKernel", "ReductionKernel", "elementwise", "load_inline")
_LITERAL = re.compile(r"(?s)(?P<prefix>\w*)(?:" + PYTHON_STRING.removeprefix("(?s)") + ")")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'", "\n": "", "\r\n": ""}
_PLACEHOLDER = r"\$\{\w+\}|\$\w+|%\(\w+\)[\d.]*[a-z]"
_FIELD = r"\{(?:[^{}]|\{[^{}]*\})*\}"


@dataclass(frozen=True)
class Piece:
    """One pair of quotes. Python joins those that follow each other."""

    quote: str
    is_raw: bool
    doubles_braces: bool


@dataclass(frozen=True)
class Character:
    start: int
    end: int
    piece: Piece


@dataclass(frozen=True)
class KernelString:
    text: str
    """What the compiler will see, with a `HOLE` for each placeholder."""
    places: list[Character]
    """For each character of `text`, where the file spells it."""

    def in_file(self, start: int, end: int, new: str) -> tuple[int, int, str] | None:
        """The change of the file that puts `new` for `text[start:end]`, if it can be spelled."""
        old, covered = self.text[start:end], self.places[start:end] or [self.places[max(start - 1, 0)]]
        piece = covered[0].piece
        # Whether `%` and `$` must be doubled depends on what happens to the string later.
        has_marks = any(mark in old + new for mark in (HOLE, "$")) or new.count("%") != old.count("%")
        if has_marks or "%%" in self.text[max(start - 1, 0) : end + 1] or covered[-1].piece is not piece:
            return None
        if (spelled := _spelled(new, piece)) is None:
            return None
        if old:
            return covered[0].start, covered[-1].end, spelled
        position = covered[0].end if start else covered[0].start
        return position, position, spelled


def compiles_strings(tree: SourceTree) -> bool:
    return bool(tree.paths_with(COMPILER_WORDS, Kind.PYTHON))


def kernel_strings(code: PythonCode) -> Iterator[KernelString]:
    literals = [*code.nodes(ast.JoinedStr), *code.nodes(ast.Constant)]
    for node in literals:
        is_text = isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str | bytes)
        ancestors = list(code.ancestors(node)) if is_text else []
        if not is_text or isinstance(ancestors[0], ast.Expr) or ast.JoinedStr in map(type, ancestors):
            continue
        written = code.text_of(node)
        is_fragment = any(called_name(outer) in _TAKE_FRAGMENTS for outer in ancestors[:3])
        is_aten = "load_inline" in code.text and "::Tensor" in written
        if _KERNEL.search(written) or ((is_fragment or is_aten) and ";" in written):
            yield _read(code, node)


def _read(code: PythonCode, node: ast.expr) -> KernelString:
    start, end = code.span(node)
    written = blank_script(code.text[start:end], Kind.PYTHON)
    is_template = _is_format_template(getattr(node, "value", None))
    text, places = [], []
    for literal in _LITERAL.finditer(written):
        prefix, quote = literal["prefix"].lower(), literal["fence"] or literal[0][-1]
        piece = Piece(quote, "r" in prefix, "f" in prefix or is_template)
        inside = literal.end("prefix") + len(quote), literal.end() - len(quote)
        for unit in _unit_pattern(piece).finditer(written, *inside):
            meaning = _meaning(unit)
            text.append(meaning)
            places += [Character(start + unit.start(), start + unit.end(), piece)] * len(meaning)
    return KernelString("".join(text), places)


def _is_format_template(value: object) -> bool:
    """Whether every brace is doubled or belongs to a field, as for `str.format`."""
    if not isinstance(value, str) or "{{" not in value:
        return False
    return not re.search("[{}]", re.sub(r"\{\{|\}\}|\{[\w.\[\]]*(?:![rs])?(?::[^{}]*)?\}", "", value))


def _unit_pattern(piece: Piece) -> re.Pattern[str]:
    escape = "" if piece.is_raw else r"\\(?P<escape>\r\n|.)|"
    hole = (
        rf"(?P<brace>\{{\{{|\}}\}})|(?P<hole>{_FIELD})"
        if piece.doubles_braces
        else f"(?P<hole>{_PLACEHOLDER})"
    )
    return re.compile(rf"(?s){escape}{hole}|(?P<newline>\r\n)|.")


def _meaning(unit: re.Match[str]) -> str:
    if unit.lastgroup == "escape":
        return _ESCAPES.get(unit["escape"], unit[0])
    return {"hole": HOLE, "brace": unit[0][0], "newline": "\n"}.get(unit.lastgroup or "", unit[0])


def _spelled(text: str, piece: Piece) -> str | None:
    if piece.doubles_braces:
        text = text.replace("{", "{{").replace("}", "}}")
    is_one_line = len(piece.quote) == 1
    if piece.is_raw:
        return None if piece.quote in text or (is_one_line and "\n" in text) else text
    text = text.replace("\\", "\\\\").replace(piece.quote[0], f"\\{piece.quote[0]}")
    return text.replace("\n", "\\n") if is_one_line else text
