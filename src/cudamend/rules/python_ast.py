"""A Python file as a syntax tree whose nodes know their place in the file's bytes."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache

from cudamend.tree.lexer import BOM
from cudamend.tree.preprocessor import Span
from cudamend.tree.source import Source


class Syntax:
    """A file that Python 3 cannot parse is empty here, until another rule has ported it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        start = len(BOM) if source.text.startswith(BOM) else 0
        # One ASCII letter for each other byte, so that columns count bytes whatever the encoding is.
        self.module = parse(re.sub(r"[^\x00-\x7f]", "_", source.text[start:]))
        self._line_starts = [start, *(end.end() for end in re.finditer(r"\r\n|\r|\n", source.text))]

    def span(self, node: ast.stmt | ast.expr | ast.keyword | ast.alias) -> Span:
        end = self._line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return Span(self._line_starts[node.lineno - 1] + node.col_offset, end)

    def text(self, node: ast.stmt | ast.expr) -> str:
        return self.source.text[slice(*self.span(node))]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.module))

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        found = (node for node in self.nodes if isinstance(node, ast.Import | ast.ImportFrom))
        return sorted(found, key=self.span)

    @cached_property
    def _imported(self) -> dict[str, str]:
        return dict(binding for statement in self.imports for binding in bindings(statement))

    def full_name(self, node: ast.AST) -> str:
        """The dotted name of what `node` stands for, if an import brought it in; otherwise empty."""
        if isinstance(node, ast.Attribute):
            return f"{owner}.{node.attr}" if (owner := self.full_name(node.value)) else ""
        return self._imported.get(node.id, "") if isinstance(node, ast.Name) else ""

    def calls(self) -> list[ast.Call]:
        return sorted((node for node in self.nodes if isinstance(node, ast.Call)), key=self.span)

    def lines_for(self, statement: ast.stmt, lines: list[str]) -> str | None:
        """`lines` as text to put in the statement's place. None where it does not have its line to itself."""
        start, end = self.span(statement)
        source = self.source
        before = source.text[max(source.line_span(start).start, self._line_starts[0]) : start]
        if len(lines) > 1 and (before.strip() or source.text[end:].lstrip(" \t").startswith(";")):
            return None
        return (source.newline(start) + before).join(lines)


@lru_cache(maxsize=16)
def syntax_of(source: Source) -> Syntax:
    return Syntax(source)


def parse(text: str | bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError):
            return ast.Module([], [])


def bindings(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each name that the statement binds, with the dotted name of what it then means."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            package = "." * statement.level + (f"{statement.module}." if statement.module else "")
            yield alias.asname or alias.name, package + alias.name
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top


def argument(call: ast.Call, position: int, *names: str) -> ast.expr | None:
    named = (keyword.value for keyword in call.keywords if keyword.arg in names)
    return next(named, call.args[position] if position < len(call.args) else None)
