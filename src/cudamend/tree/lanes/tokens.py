"""A function as the compiler sees it: tokens with the tree's macros expanded, each tied to its text."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from cudamend.tree.blocks import Block, blocks_of
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.preprocessor import Definition

_TOKEN = re.compile(
    r"""\.?\d(?:[eEpP][-+]|[\w.])*|\w+|"[^"]*"|'[^']*'|\.\.\.|(?:<<|>>|[-+*/%&|^<>=!])=|"""
    r"<<|>>|\+\+|--|&&|\|\||->|::|##|\S"
)
_MAX_TOKENS = 50_000


class UnreadableError(Exception):
    """The function is not plain enough for anything to be proved about it."""


class TreeMacro(NamedTuple):
    path: str
    definition: Definition


class Expansion(NamedTuple):
    """One use of a macro."""

    macro: TreeMacro
    number: int


class Place(NamedTuple):
    """Text that gives rise to a token: in the function itself, or in the macro of `expansion`."""

    expansion: Expansion | None
    start: int
    end: int


class Token(NamedTuple):
    text: str
    path: str
    offset: int
    """With `path`, where the token is spelt."""
    places: tuple[Place, ...]
    """Outermost first."""


def definitions_of(tree: SourceTree, name: str) -> list[TreeMacro]:
    sources = tree.c_sources_with([f"#{name}"])
    return [
        TreeMacro(source.path, definition)
        for source in sources
        for definition in source.definitions
        if definition.name == name
    ]


class Expander:
    """`chosen` settles macros that have several definitions; the others stay as they are, in `unread`."""

    def __init__(self, source: CSource, block: Block, chosen: Mapping[str, TreeMacro]) -> None:
        self._source, self._block, self._chosen = source, block, chosen
        self.expansions: list[Expansion] = []
        self.unread: dict[str, set[str]] = {}
        """Each macro that is left in the tokens, with the tokens of all its bodies."""

    def tokens(self, start: int, end: int) -> list[Token]:
        spelt = [
            Token(found[0], self._source.path, found.start(), (Place(None, *found.span()),))
            for found in _TOKEN.finditer(blocks_of(self._source).code, start, end)
        ]
        return self._expanded(spelt, frozenset())

    def _expanded(self, tokens: list[Token], expanding: frozenset[str]) -> list[Token]:
        result: list[Token] = []
        index = 0
        while index < len(tokens):
            name = tokens[index]
            candidates = [] if name.text in expanding else self._candidates(name.text)
            end = index + 1
            arguments: list[list[Token]] | None = None
            is_settled = len({macro.definition.macro for macro in candidates}) == 1
            if is_settled and candidates[0].definition.macro.parameters is None:
                arguments = []
            elif is_settled and end < len(tokens) and tokens[end].text == "(":
                end, arguments = _arguments(tokens, end)
            if arguments is None:
                result.append(name)
                for macro in candidates:
                    self.unread.setdefault(name.text, set()).update(
                        _TOKEN.findall(macro.definition.macro.body)
                    )
            else:
                values = [self._expanded(argument, expanding) for argument in arguments]
                body = self._substituted(candidates[0], _covering(name, tokens[end - 1]), values)
                result += self._expanded(body, expanding | {name.text})
            if len(result) + len(self.expansions) > _MAX_TOKENS:
                raise UnreadableError
            index = end
        return result

    def _candidates(self, name: str) -> list[TreeMacro]:
        if name in self._chosen:
            return [self._chosen[name]]
        # A tree defines `__global__` and its kin only for compilers other than nvcc.
        if not name.isidentifier() or name.startswith("__"):
            return []
        source = self._source
        found = source.tree.remember(definitions_of, name)
        own = [macro for macro in found if macro.path == source.path]
        own = [macro for macro in own if macro.definition.line.start < self._block.end]
        return own or [
            macro
            for macro in found
            if macro.path != source.path and source.tree.c_source(macro.path).is_header
        ]

    def _substituted(
        self, macro: TreeMacro, outer: tuple[Place, ...], values: list[list[Token]]
    ) -> list[Token]:
        expansion = Expansion(macro, len(self.expansions))
        self.expansions.append(expansion)
        (parameters, body), line = macro.definition.macro, macro.definition.line
        bound = dict(zip(parameters or (), values, strict=False))
        if parameters and parameters[-1].endswith("..."):
            comma = Token(",", macro.path, line.start, ())
            rest = [token for value in values[len(parameters) - 1 :] for token in (comma, *value)]
            bound[parameters[-1].removesuffix("...") or "__VA_ARGS__"] = rest[1:]
        code = self._source.tree.c_source(macro.path).code
        result: list[Token] = []
        previous = ""
        for found in _TOKEN.finditer(code, code.rindex(body, *line), line.end):
            places = (*outer, Place(expansion, *found.span()))
            spelt = Token('""' if previous == "#" else found[0], macro.path, found.start(), places)
            new = [token._replace(places=places) for token in bound.get(spelt.text, [spelt])]
            if previous == "##" and result and new and result[-1].text != ",":
                result[-1] = result[-1]._replace(text=result[-1].text + new.pop(0).text)
            result += [] if spelt.text in ("#", "##") else new
            previous = spelt.text
        return result


def _arguments(tokens: list[Token], opening: int) -> tuple[int, list[list[Token]]]:
    """The index after a macro's arguments, and the arguments."""
    arguments: list[list[Token]] = [[]]
    depth = 1
    for index in range(opening + 1, len(tokens)):
        text = tokens[index].text
        depth += (text == "(") - (text == ")")
        if depth == 0:
            return index + 1, arguments
        if text == "," and depth == 1:
            arguments.append([])
        else:
            arguments[-1].append(tokens[index])
    raise UnreadableError


def _covering(first: Token, last: Token) -> tuple[Place, ...]:
    return tuple(
        Place(left.expansion, left.start, right.end)
        for left, right in zip(first.places, last.places, strict=False)
        if left.expansion == right.expansion
    )
