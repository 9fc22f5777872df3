"""The place in the tree at which a run went wrong."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from cudamend.rules.python_edits import Operation
from cudamend.rules.torch.changed_defaults import is_scripted
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import PythonCode, called_name, is_ported, last_name, parse
from cudamend.watch.tracebacks import Frame

_N = TypeVar("_N", bound=ast.AST)


@dataclass(frozen=True)
class Site:
    source: Source
    code: PythonCode
    line: int
    span: tuple[int, int] | None = None
    """Of the expression, where Python told. A traceback marks only the first of several lines."""

    def nodes(self, kind: type[_N], fits: Callable[[_N], object] = bool) -> list[_N]:
        """The node that failed, if it `fits`. Where only the line is known, all on it that do."""
        found = [node for node in self.code.nodes(kind) if self._is_here(node) and fits(node)]
        return [node for node in found if not is_scripted(self.code, node)]

    def operations(self, *operators: type) -> list[Operation]:
        found: list[Operation] = [*self.nodes(ast.BinOp), *self.nodes(ast.AugAssign)]
        return [node for node in found if isinstance(node.op, operators)]

    def calls(self, *names: str) -> list[ast.Call]:
        """Calls that are not ported yet: those with one of these last names, or with none given, all."""
        calls = self.nodes(ast.Call, lambda call: not names or called_name(call) in names)
        return [call for call in calls if not is_ported(call)]

    def methods(self, *names: str) -> list[tuple[ast.Call, ast.Attribute]]:
        """A method that is absent fails before its call does, so either may be marked."""
        return [
            (call, method)
            for call, method in self.code.method_calls(*names)
            if self._is_here(call) or self._is_here(method)
        ]

    def _is_here(self, node: Any) -> bool:
        if not node.lineno <= self.line <= node.end_lineno:
            return False
        if self.span is None:
            return True
        start, end = self.code.span(node)
        if node.lineno == node.end_lineno:
            return (start, end) == self.span
        # In a chain of methods over several lines, Python starts at the method's name.
        is_cut = self.span[1] >= len(self.source.code[: self.source.line_span(self.span[0]).end].rstrip())
        named = getattr(node, "func", node)
        starts = (start, self.code.span(named).end - len(last_name(named)))
        return self.span[0] in starts and (end == self.span[1] or is_cut)


def site_at(tree: SourceTree, path: str, line: int, position: list[int] | None = None) -> Site | None:
    """`position` is that of a code object: both lines, then both columns."""
    code = parse(tree.source(path).text) if tree.kinds.get(path) is Kind.PYTHON else None
    if not isinstance(code, PythonCode) or not 0 < line <= len(code.line_starts):
        return None
    if not position or None in position or position[1] > len(code.line_starts):
        return Site(tree.source(path), code, line)
    first, last, start, end = position
    span = code.line_starts[first - 1] + start, code.line_starts[last - 1] + end
    return Site(tree.source(path), code, line, span)


def innermost_site(tree: SourceTree, frames: Iterable[Frame], folder: Path) -> Site | None:
    """The last frame that is in the tree. Relative names start from `folder`."""
    for frame in reversed(list(frames)):
        file = (folder / frame.file).resolve()
        path = file.relative_to(tree.root).as_posix() if file.is_relative_to(tree.root) else ""
        if path in tree.kinds:
            return _site_of(tree, path, frame)
    return None


def _site_of(tree: SourceTree, path: str, frame: Frame) -> Site | None:
    site = site_at(tree, path, frame.line)
    if site is None:
        return None
    start = site.code.line_starts[frame.line - 1]
    written = site.source.text[start : site.source.line_span(start).end].encode("latin-1")
    if frame.text.encode() not in written:
        # In another encoding the marks say nothing. Otherwise the file has changed since the run.
        return None if written.isascii() else site
    if frame.marked is None:
        return site
    start += written.index(frame.text.encode())
    first, last = (start + len(frame.text[:column].encode()) for column in frame.marked)
    return Site(site.source, site.code, site.line, (first, last))
