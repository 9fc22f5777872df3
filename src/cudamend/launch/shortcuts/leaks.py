"""Decides whether files mean the same when they are compiled as one. In doubt they do not."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from cudamend.launch.shortcuts.preprocessed import LASTING_PRAGMA, Piece, code_by_file

_LITERAL = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.[^'\n]{0,8})\'""")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_USING = re.compile(r"\busing\s+(?:namespace\s[\w:\s]+|[\w\s]*::[\w:\s]+);")
_OPENS_SCOPE = re.compile(r"(?:\bnamespace\b[\w:\s]*|\bextern\s*|\benum\b(?!\s+(?:class|struct))[\w:\s]*)$")
_DECLARATOR = re.compile(
    r"\b(operator)\b|\b([A-Za-z_]\w*)\s*(?=[(=;,\[{}]|:(?!:)|$)|(?:class|struct)\s+([\w:]+)"
)
_TEMPLATE_HEAD = re.compile(r"\btemplate\s*<(?:[^<>]|<[^<>]*>)*>")
_NOT_NAMES = {
    *"__attribute__ const noexcept decltype sizeof static_assert namespace extern enum struct class".split(),
    *"void bool char short int long unsigned float double true false".split(),
}
_STATIC_VARIABLE = re.compile(r"\bstatic\b(?![^;(={]*\bconst(?:expr)?\b)[^;({]*[;=\[{]")
_OF_ONE_FILE = re.compile(r"\bnamespace\s*\{|\(\((?:constant|device|managed)\)\)[^;({]*[;=\[]")
_INITIAL_VALUE = re.compile(r"=[^,;{}]*")
_ARGUMENTS = r"(?:<(?:[^<>;{}()]|<[^<>;{}()]*>)*>\s*)?"
_MEMBER = re.compile(rf"\b(\w+)\s*{_ARGUMENTS}::\s*~?\w+\s*{_ARGUMENTS}(?=\()")
# Their templates cost more than their text, so that merging would only take parallelism and memory.
_HEAVY_LIBRARY = re.compile(r"/(?:cutlass|cute|Eigen)/")
_MOST_OWN_BYTES = 200_000


@dataclass(frozen=True)
class Unit:
    """One source, as the preprocessor gives it alone."""

    source: str
    own: dict[str, str]
    libraries: dict[str, str]
    """The code of each file, by its real path. Equal texts are one object, whichever unit read them."""
    words: frozenset[str]
    """What its own code mentions."""

    @cached_property
    def library_words(self) -> frozenset[str]:
        return frozenset().union(*map(_words, self.libraries.values()))


def read_unit(source: str, pieces: list[Piece]) -> Unit:
    own, libraries = (_tidy(piece for piece in pieces if piece.is_own == wanted) for wanted in (True, False))
    return Unit(os.path.realpath(source), own, libraries, frozenset(_WORD.findall(" ".join(own.values()))))


def can_be_merged(unit: Unit, common: Collection[str] = ()) -> bool:
    """`common` are the headers that most of its neighbours read too."""
    is_heavy = sum(os.path.getsize(path) for path in unit.own if path not in common) > _MOST_OWN_BYTES
    is_heavy = is_heavy or any(map(_HEAVY_LIBRARY.search, [*unit.own, *unit.libraries]))
    return not is_heavy and not any(map(LASTING_PRAGMA.search, unit.own.values()))


def can_share(first: Unit, second: Unit) -> bool:
    shared = first.own.keys() & second.own.keys()
    if any(first.own[path] != second.own[path] or _has_state(first.own[path]) for path in shared):
        return False
    return _usings(first) == _usings(second) and not _leaks(first, second) and not _leaks(second, first)


def is_unchanged_in(unit: Unit, merged: Unit) -> bool:
    """Whether no macro of another file has reached it, nor the headers that it reads."""
    libraries = (path for path in unit.libraries if not _is_read_in_parts(path))
    return all(merged.own.get(path) == code for path, code in unit.own.items()) and all(
        merged.libraries.get(path) == unit.libraries[path] for path in libraries
    )


def _leaks(giver: Unit, taker: Unit) -> bool:
    """A template of a library finds the tree's overloads too, so its words count against those."""
    own = {name for path, code in giver.own.items() if path not in taker.own for name in _declared(code)}
    if own & taker.words or own & taker.library_words:
        return True
    # nvcc shows the device's side of such a file only, and the host's may declare more.
    if any(_tests_the_side(path) for path in giver.own if path not in taker.own):
        return True
    foreign = (code for path, code in giver.libraries.items() if path not in taker.libraries)
    return any(_declared(code) & taker.words - {"operator"} for code in foreign)


@cache
def _has_state(code: str) -> bool:
    """Whether each file that includes it gets a variable of its own. Those of classes are shared."""
    may_be_in_a_static_function = "static" in _words(_outermost(code))
    return bool(_OF_ONE_FILE.search(code) or (may_be_in_a_static_function and _STATIC_VARIABLE.search(code)))


def _usings(unit: Unit) -> set[str]:
    return {
        "".join(using.split()) for code in unit.own.values() for using in _USING.findall(_outermost(code))
    }


@cache
def _declared(code: str) -> frozenset[str]:
    """The names that it may declare outside functions and classes."""
    outer = _TEMPLATE_HEAD.sub(" ", _USING.sub(" ", _outermost(code)))
    outer = re.sub(r"\bnamespace\b[\w:\s]*\{", " ", outer)
    outer = _INITIAL_VALUE.sub("=", outer)
    # `Class<T>::member` is no new name, and concerns only those who know the class.
    outer = _MEMBER.sub(r"\1", outer)
    names = {name.rpartition(":")[2] for found in _DECLARATOR.findall(outer) for name in found}
    # A specialisation, or an instance, of a template.
    names.update(re.findall(r"(\w+)\s*<[^;{(]*>\s*\(", outer))
    return frozenset(names - _NOT_NAMES - {""})


@cache
def _outermost(code: str) -> str:
    """With parentheses and braces emptied, but for those of namespaces, enumerations and `(*name)`."""
    kept, opened = list[str](), list[bool]()
    for part in re.split(
        r"([(){}])", _LITERAL.sub(" ", re.sub(r"\(\s*\*\s*(\w+)\s*\)(?=\s*[(\[])", r" \1", code))
    ):
        if part in (")", "}"):
            del opened[-1:]
        is_outermost = all(opened)
        if part in ("(", "{"):
            opened.append(is_outermost and part == "{" and bool(_OPENS_SCOPE.search(kept[-1][-200:])))
        if is_outermost:
            kept.append(part)
    return "".join(kept)


@cache
def _words(code: str) -> frozenset[str]:
    return frozenset(_WORD.findall(code))


@cache
def _tests_the_side(path: str) -> bool:
    with open(path, "rb") as file:
        return b"__CUDA_ARCH__" in file.read()


def _is_read_in_parts(path: str) -> bool:
    """Headers of the C library give each includer what is still lacking, or are read again each time."""
    folder, name = os.path.split(path)
    return name in ("stddef.h", "stdarg.h", "assert.h") or bool(
        re.search(r"/usr/include(/[\w-]+-gnu)?(/sys|/bits)?$", folder)
    )


def _tidy(pieces: Iterable[Piece]) -> dict[str, str]:
    """Without blank lines, and without the folders in `__FILE__`, which a merged file spells otherwise."""
    files = code_by_file(piece for piece in pieces if not piece.path.startswith("<") and piece.code.strip())
    tidy = {}
    for path, code in files.items():
        lines = map(str.strip, code.replace(path, os.path.basename(path)).split("\n"))
        tidy[_real(path)] = _same("\n".join(filter(None, lines)))
    return tidy


@cache
def _real(path: str) -> str:
    return os.path.realpath(os.fsdecode(path.encode("latin-1")))


@cache
def _same(code: str) -> str:
    return code
