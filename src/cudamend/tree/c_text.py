"""A C, C++ or CUDA file as rules see it: live code, includes, uses and calls."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from cudamend.target import Target
from cudamend.tree.expressions import TOKEN, Macro, substitute, take_arguments
from cudamend.tree.lexer import blank_c
from cudamend.tree.preprocessor import Branch, Definition, Include, Preprocessed, Span, preprocess
from cudamend.tree.text import Text

_POSITIVE_TEST = re.compile(r"(?:ifdef\s+|if\s+(?:defined[\s(]+)?)(\w+)[\s)]*")
_BRACKET_OR_COMMA = re.compile(r"[][(){},]|<(?<=[\w ]<)[\w\s:*&,]*(?:<[\w\s:*&,]*>[\w\s:*&,]*)?>(?=\s*[(:{])")
_OPENING = re.compile(r"\s*\(")
_BODY = re.compile(r"\s*(?:const\s*|noexcept\s*)*\{")
_MEMBER_OR_QUALIFIED = re.compile(r"(?:\.|->|\w\s*::)\s*$")
_TYPE_BEFORE = re.compile(r"(\w+)(?:\s*>)?[\s*&]+$")
_NOT_TYPES = frozenset({"return", "else", "do", "case", "throw", "define"})
_HEADER_NAME = re.compile(r"\.(h|hh|hpp|hxx|cuh|inl|inc|ipp|tpp|tcc|cuinl)(\.in)?$", re.I)


@dataclass(frozen=True)
class Call:
    name: str
    start: int
    parentheses: Span
    arguments: tuple[Span, ...]
    """As written, without the space and comments around each."""


class Surroundings(Protocol):
    """What a C file asks of the rest of its tree."""

    target: Target
    settled_macros: dict[str, int | None]
    compiled_lines: Mapping[str, Mapping[int, str]]

    def preprocessing(self, path: str) -> AbstractContextManager[None]: ...

    def shared_macro(self, name: str) -> Macro | None: ...

    def macros_named(self, name: str) -> frozenset[Macro]: ...

    def defines(self, name: str) -> bool: ...

    def shares(self, name: str) -> bool: ...


class CText(Text):
    tree: Surroundings

    @cached_property
    def _preprocessed(self) -> Preprocessed:
        tree = self.tree
        with tree.preprocessing(self.path):
            return preprocess(
                blank_c(self.text),
                tree.settled_macros,
                [arch.number for arch in tree.target.archs],
                tree.shared_macro,
                self.offsets_of_lines(tree.compiled_lines.get(self.path, ())),
            )

    @cached_property
    def code(self) -> str:
        """`text` with spaces for comments, the insides of literals, dead branches and `#if` lines."""
        return self._preprocessed.code

    @property
    def includes(self) -> list[Include]:
        return self._preprocessed.includes

    @property
    def definitions(self) -> list[Definition]:
        return self._preprocessed.definitions

    @property
    def is_header(self) -> bool:
        return bool(_HEADER_NAME.search(self.path))

    @property
    def is_plain_c(self) -> bool:
        return self.path.endswith(".c")

    def macros_around(self, offset: int) -> set[str]:
        """The macros that must be set for the code at `offset` to be compiled."""
        tests = (_POSITIVE_TEST.fullmatch(branch.condition) for branch in self.branches_around(offset))
        return {test[1] for test in tests if test}

    def branches_around(self, offset: int) -> list[Branch]:
        """The `#if` branches that hold `offset`, innermost first."""
        return [
            branch for branch in self._preprocessed.branches if branch.body.start <= offset < branch.body.end
        ]

    def macro_around(self, offset: int) -> Definition | None:
        after = bisect_right(self.definitions, offset, key=lambda one: one.line.start)
        return next((one for one in self.definitions[after - 1 : after] if offset < one.line.end), None)

    def uses(self, names: Collection[str]) -> Iterator[re.Match[str]]:
        """Uses of a library's global names: not members, and not names that the tree defines itself."""
        for match in self.words(names):
            if not self.is_qualified(match.start()) and not self._sees_definition(match[0]):
                yield match

    def is_qualified(self, offset: int) -> bool:
        """Whether the name at `offset` is looked up in an object, a class or a namespace."""
        return bool(_MEMBER_OR_QUALIFIED.search(self.before(offset)))

    def calls(self, names: Collection[str]) -> Iterator[Call]:
        """Those `uses` that are calls."""
        return (call for match in self.uses(names) if (call := self.call_at(match)))

    def call_at(self, name: re.Match[str]) -> Call | None:
        """The parenthesised list that follows a matched name."""
        opening = _OPENING.match(self.code, name.end())
        if not opening:
            return None
        arguments, start, depth = [], opening.end(), 1
        for mark in _BRACKET_OR_COMMA.finditer(self.code, start):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth == 0 or (depth == 1 and mark[0] == ","):
                arguments.append(self._trimmed(start, mark.start()))
                start = mark.end()
            if depth == 0:
                empty = len(arguments) == 1 and arguments[0].start == arguments[0].end
                parentheses = Span(opening.end() - 1, mark.end())
                return Call(name[0], name.start(), parentheses, () if empty else tuple(arguments))
        return None

    def arity(self, call: Call) -> int | None:
        """How many arguments the compiler will see, or None where macros or `#if` leave that open."""
        span = call.parentheses
        if any(
            not one.certain and span.start < one.body.start < span.end for one in self._preprocessed.branches
        ):
            return None
        count = len(call.arguments)
        for argument in call.arguments:
            commas = self._commas_from_macros(TOKEN.findall(self.code[slice(*argument)]), frozenset())
            if commas is None:
                return None
            count += commas
        return count

    def defines(self, name: str) -> bool:
        """Whether this file defines `name` as a macro, a function, a type or an enumerator."""
        if any(definition.name == name for definition in self.definitions):
            return True
        return any(self._is_definition(match) for match in self.words([name]))

    def before(self, offset: int) -> str:
        """The code that leads up to `offset`, for patterns that end in `$`."""
        return self.code[max(0, offset - 80) : offset]

    def brace_depth(self, offset: int) -> int:
        opening, closing = self._braces
        return bisect_left(opening, offset) - bisect_left(closing, offset)

    @cached_property
    def _braces(self) -> tuple[list[int], list[int]]:
        marks = list(re.finditer("[{}]", self.code))
        return [m.start() for m in marks if m[0] == "{"], [m.start() for m in marks if m[0] == "}"]

    def _sees_definition(self, name: str) -> bool:
        if not self.tree.defines(name):
            return False
        return any(one.name == name for one in self.definitions) or self.tree.shares(name)

    def shares(self, name: str) -> bool:
        """Whether other files can see this file's definition. A macro outside a header is private."""
        is_macro = any(definition.name == name for definition in self.definitions)
        return self.is_header if is_macro else self.defines(name)

    def _is_definition(self, name: re.Match[str]) -> bool:
        if call := self.call_at(name):
            preceding = _TYPE_BEFORE.search(self.before(name.start()))
            has_body = _BODY.match(self.code, call.parentheses.end)
            return bool(has_body and preceding and preceding[1] not in _NOT_TYPES)
        window = self.code[max(0, name.start() - 2000) : name.start()]
        following = self.code[name.end() : name.end() + 80].lstrip()[:2]
        statement = window[window.rfind(";") + 1 :].rstrip()
        if following[:1] == ";":
            return statement.endswith("}") or bool(re.search(r"\btypedef\b[^{]*$", statement))
        if following[:1] in ("{", ":") and re.search(r"\b(?:struct|class|enum)$", statement):
            return True
        if statement.endswith(("{", ",")) and re.search(r"\benum\b[^{}()]*\{[^{}]*$", statement):
            return True
        return following[:1] == "=" and following != "==" and bool(re.search(r"\b(?:using|int)$", statement))

    def _commas_from_macros(self, tokens: list[str], expanding: frozenset[str]) -> int | None:
        stack, commas = tokens[::-1], 0
        try:
            while stack:
                if stack[-1] == "(":
                    take_arguments(stack)
                    continue
                token = stack.pop()
                if token == "__VA_ARGS__":
                    return None
                commas += token == "," and bool(expanding)
                macros = (
                    self.tree.macros_named(token) if token.isidentifier() and token not in expanding else ()
                )
                called = any(macro.parameters is not None for macro in macros) and stack[-1:] == ["("]
                arguments = take_arguments(stack) if called else []
                counts = {
                    self._commas_from_macros(substitute(macro, arguments), expanding | {token})
                    for macro in macros
                    if called or macro.parameters is None
                }
                if len(counts) > 1 or None in counts:
                    return None
                commas += sum(count or 0 for count in counts)
        except IndexError:
            return None
        return commas

    def _trimmed(self, start: int, end: int) -> Span:
        piece = self.code[start:end]
        start += len(piece) - len(piece.lstrip())
        return Span(start, start + len(piece.strip()))
