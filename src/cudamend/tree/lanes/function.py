"""One function of the tree, parsed."""

import re
from collections.abc import Mapping

from cudamend.tree.blocks import Block, blocks_of
from cudamend.tree.index import CSource
from cudamend.tree.lanes.code import Code
from cudamend.tree.lanes.syntax import Parser, Statement
from cudamend.tree.lanes.tokens import Expander, TreeMacro, UnreadableError
from cudamend.tree.preprocessor import Branch

_ATTRIBUTE = re.compile(r"__\w+__|decltype|alignas")


class Function:
    """Raises `UnreadableError` for one whose text does not parse."""

    def __init__(self, source: CSource, block: Block, chosen: Mapping[str, TreeMacro]) -> None:
        self.source, self.block = source, block
        expander = Expander(source, block, chosen)
        head = expander.tokens(block.head_start, block.start)
        self.code = code = Code([*head, *expander.tokens(block.start, block.end)])
        self.expansions, self.unread = expander.expansions, expander.unread
        self.head = range(len(head))
        self.body = Parser(code, self.unread, self.branches_of).statement(len(head))
        lists = [index for index in code.outermost(self.head) if code[index] == "("]
        opening = next((index for index in lists if not _ATTRIBUTE.fullmatch(code.callee(index))), None)
        if opening is None:
            raise UnreadableError
        self.name = code.callee(opening) if "operator" not in code.words(self.head) else ""
        """Empty for an operator, and no identifier for a lambda: their callers cannot be found by name."""
        self.parameters = [piece for piece in code.split(code.inside(opening)) if piece]
        self.is_kernel = "__global__" in code.words(self.head)
        self._owners = {index: statement for statement in self.body.walk() for index in statement.own}

    @property
    def has_goto(self) -> bool:
        return any("goto" in words for words in (self.code.texts, *self.unread.values()))

    def statement_at(self, index: int) -> Statement | None:
        """The statement whose condition or expression holds a token."""
        return self._owners.get(index)

    def has_braces(self, statement: Statement | None) -> bool:
        return (
            statement is not None
            and self.code.closing.get(statement.stretch.start) == statement.stretch.stop - 1
        )

    def is_template_parameter(self, name: str) -> bool:
        heads = [block.head for block in blocks_of(self.source).around(self.block.start)]
        lists = [found for head in heads for found in re.findall(r"\btemplate\s*<([^(){}]*)>", head)]
        return any(re.search(rf"\w\s+{name}\s*(?:[,=>]|$)", names) for names in lists)

    def branches_of(self, index: int) -> set[Branch]:
        """The `#if` branches inside the function that decide whether a token is compiled."""
        around = self.source.branches_around(self.code.tokens[index].places[0].start)
        return {branch for branch in around if not branch.certain and branch.body.start > self.block.start}
