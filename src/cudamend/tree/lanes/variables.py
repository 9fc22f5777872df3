"""The variables of a function, and every place that may change each."""

import re
from collections import ChainMap
from typing import NamedTuple

from cudamend.tree.blocks import blocks_of
from cudamend.tree.index import SourceTree
from cudamend.tree.lanes.code import ASSIGNMENTS
from cudamend.tree.lanes.function import Function
from cudamend.tree.lanes.syntax import Statement
from cudamend.tree.lanes.values import BUILT_IN_TYPE, PURE_FUNCTIONS

_BY_VALUE = re.compile(
    r"__\w+|\w+_cast|CUDAMEND_\w+|atomic[A-Z]\w+|f?(?:min|max|abs|sqrt|exp|log|pow)f?|make_\w+\d"
)
_NOT_CALLED = frozenset({"if", "while", "switch", "for", "return", "sizeof", "printf", "assert", "constexpr"})
_NOT_TYPES = frozenset({"typedef", "using", "delete", "throw", "asm", "__asm__", "__asm", "new"})
_STEPS = ("++", "--")


class Write(NamedTuple):
    token: int
    value: range
    is_plain: bool
    """False where the old value is part of the new."""


class Variable:
    def __init__(self, declared: Statement, specifiers: list[str], place: int | None = None) -> None:
        self.declared, self.specifiers, self.place = declared, specifiers, place
        """`place` is that of a parameter."""
        self.writes: list[Write] = []
        self.is_opaque = not {"&", "&&", "__shared__", "static", "volatile"}.isdisjoint(specifiers)
        """Whether it can change out of sight."""

    @property
    def is_built_in(self) -> bool:
        return all(map(BUILT_IN_TYPE.fullmatch, self.specifiers))


class Variables:
    def __init__(self, function: Function) -> None:
        self._function, self._code = function, function.code
        self.all: list[Variable] = []
        self.at: dict[int, Variable] = {}
        """The variable that each token names."""
        scope: ChainMap[str, Variable] = ChainMap()
        for place, piece in enumerate(function.parameters):
            if (name := self._declared_name(piece)) is not None:
                self._declare(
                    name, Variable(function.body, self._code.words(range(piece.start, name)), place), scope
                )
        self._read(function.body, scope)

    def _read(self, statement: Statement, scope: ChainMap[str, Variable]) -> None:
        code = self._code
        declared = self._declarations(statement, scope) if statement.form == "simple" else set()
        for index in statement.own:
            if index not in declared and code[index] in scope and not code.is_member(index):
                self.at[index] = scope[code[index]]
                self._note_use(index, statement)
            for name in self._function.unread.get(code[index], set()) & scope.keys():
                scope[name].is_opaque = True
        # A condition may declare a name, and so may a macro that cannot be read.
        inner = scope.new_child()
        if (
            statement.children
            and self._declared_name(statement.own) is not None
            and "=" in code.words(statement.own)
        ):
            self._declarations(statement, inner)
        for child in statement.children:
            self._read(child, inner)

    def _declarations(self, statement: Statement, scope: ChainMap[str, Variable]) -> set[int]:
        code, pieces = self._code, self._code.split(statement.own)
        first = self._declared_name(pieces[0])
        if first is None:
            return set()
        kind = [word for word in code.words(range(pieces[0].start, first)) if word not in ("*", "&")]
        names = [
            first,
            *(next((at for at in piece if code[at].isidentifier()), piece.stop) for piece in pieces[1:]),
        ]
        for name, piece in zip(names, pieces, strict=True):
            marks = [word for word in code.words(range(piece.start, name)) if word in ("*", "&")]
            variable = self._declare(name, Variable(statement, kind + marks), scope)
            if code[name + 1] == "=":
                variable.writes.append(Write(name, range(name + 2, piece.stop), is_plain=True))
            elif name + 1 < piece.stop or not variable.is_built_in:
                variable.is_opaque = True
        return set(names)

    def _declare(self, name: int, variable: Variable, scope: ChainMap[str, Variable]) -> Variable:
        """The branches of an `#if` may each declare the same name."""
        self.at[name] = scope.maps[0].setdefault(self._code[name], variable)
        self.at[name].is_opaque |= variable.is_opaque
        self.all.append(variable)
        return self.at[name]

    def _declared_name(self, piece: range) -> int | None:
        code, words = self._code, []
        for index in code.outermost(piece):
            is_template = code[index] == "<" and index in code.closing
            if code[index].isidentifier() or code[index] in ("::", "*", "&", "&&"):
                words.append(index)
            elif not is_template and not (code[index] == "(" and code[index - 1] == "__align__"):
                if code[index] not in ("=", "[", "(", "{"):
                    return None
                break
        if len(words) < 2 or code[words[0]] in _NOT_TYPES or not code[words[0]].isidentifier():
            return None
        return words[-1] if code[words[-1]].isidentifier() and code[words[-2]] != "::" else None

    def _note_use(self, index: int, statement: Statement) -> None:
        code, variable = self._code, self.at[index]
        start, stop = index, index + 1
        while True:
            if code[stop] == ".":
                stop += 2
            elif code[start - 1] == "(" and code[stop] == ")" and not self._is_call(start - 1):
                start, stop = start - 1, stop + 1
            else:
                break
        if code[stop] in ASSIGNMENTS:
            inside = [code.inside(opening) for opening in code.brackets_around(start, statement.own)]
            rest = code.split(range(stop + 1, [statement.own, *inside][-1].stop))[0]
            variable.writes.append(Write(index, rest, code[stop] == "=" and stop == index + 1))
        elif code[stop] in _STEPS or code[start - 1] in _STEPS:
            variable.writes.append(Write(index, range(0), is_plain=False))
        elif "const" not in variable.specifiers and self._escapes(range(start, stop), statement):
            variable.is_opaque = True

    def _escapes(self, use: range, statement: Statement) -> bool:
        """Whether something else gets a hold of the variable: a pointer, a reference, assembly."""
        code, before, following = self._code, self._code[use.start - 1], self._code[use.stop]
        if code[statement.own.start].strip("_") == "asm":
            return any(code[at][0] == '"' and self._is_output(at) for at in (use.start - 1, use.start - 2))
        is_cast = code[use.start - 2] == ")" and code[use.start - 3] == "*"
        if (before == "&" and (is_cast or not code.ends_operand(use.start - 2))) or following == "(":
            return True
        if before == "=" and code[use.start - 3] in ("&", "&&"):
            return True
        brackets = code.brackets_around(use.start, statement.own)
        if not brackets or before not in ("(", ",", "{", "?", ":") or following not in (")", ",", "}", ":"):
            return False
        opening = brackets[-1]
        if code[opening] != "(" or not self._is_call(opening):
            return code[opening] == "{" or code[code.after(opening)] in ASSIGNMENTS
        callee = code.callee(opening)
        if callee.endswith("_cast"):
            return code[opening - 2] == "&"
        is_known = callee in PURE_FUNCTIONS or _BY_VALUE.fullmatch(callee) or BUILT_IN_TYPE.fullmatch(callee)
        return not is_known and not self._function.source.tree.remember(_takes_only_values, callee)

    def _is_output(self, constraint: int) -> bool:
        token = self._code.tokens[constraint]
        text = self._function.source.tree.source(token.path).text
        return text.startswith(('"=', '"+'), token.offset)

    def _is_call(self, opening: int) -> bool:
        callee = self._code.callee(opening)
        return callee in (")", "]") or (callee.isidentifier() and callee not in _NOT_CALLED)


def _takes_only_values(tree: SourceTree, name: str) -> bool:
    """Whether the tree declares the function, and never with a parameter that could change its argument."""
    lists = [
        source.code[slice(*call.parentheses)]
        for source in tree.c_sources_with([name] if name.isidentifier() else [])
        for use in source.words([name])
        if (call := source.call_at(use)) and not blocks_of(source).function_around(use.start())
    ]
    parameters = [parameter for text in lists for parameter in text.split(",")]
    is_macro = bool(tree.macros_named(name))
    return bool(lists) and not is_macro and all("&" not in text or "const" in text for text in parameters)
