"""Names that Python and its libraries took away, where they are imported and where they are used."""

import ast
import posixpath
from collections.abc import Iterator
from functools import lru_cache, partial

from cudamend.facts.python_api import TITLES, Removal
from cudamend.rules.python.successors import Successor, removed, successor
from cudamend.rules.python_edits import Edits, hit_at, python_rule, reference, replace
from cudamend.rules.python_guards import is_guarded, other_branches
from cudamend.rules.python_source import import_module
from cudamend.rules.rule import Edit, Hit
from cudamend.target import Target
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import COMPAT, PythonCode, local_name
from cudamend.versions import dotted

Import = ast.Import | ast.ImportFrom
_CODES = {
    "numpy": "numpy-alias",
    "torch": "torch-python-api",
    "python": "python-removed-module",
    "setuptools": "python-removed-module",
}
_OTHER_CODE = "python-library-api"
# For a file that has a variable of the builtin's name.
_SAME_DTYPES = {"builtins.object": "object_", "builtins.str": "str_", "builtins.float": "float64"}


def _find(wanted: str, source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    return (hit for entry, hit in _hits(source, code) if _CODES.get(entry.library, _OTHER_CODE) == wanted)


for _code in sorted({*_CODES.values(), _OTHER_CODE}):
    python_rule(_code, words=["import"])(partial(_find, _code))


@lru_cache(maxsize=1)
def _hits(source: Source, code: PythonCode) -> list[tuple[Removal, Hit]]:
    names = _Names(source, code)
    return [*names.in_imports(), *names.in_uses()]


class _Names:
    def __init__(self, source: Source, code: PythonCode) -> None:
        self.source, self.code, self.target = source, code, source.tree.target
        self.statements: list[Import] = [*code.nodes(ast.Import), *code.nodes(ast.ImportFrom)]

    def gone(self, name: str) -> Removal | None:
        """The removal of `name`, or of what it is a member of."""
        while name:
            if entry := removed(name, self.target):
                is_own = entry.name in self.source.tree.remember(_own_modules)
                return None if is_own else entry
            name = name.rpartition(".")[0]
        return None

    def in_uses(self) -> Iterator[tuple[Removal, Hit]]:
        for use in self.code.nodes(ast.Attribute):
            owner = self.code.qualified(use.value) if isinstance(use.ctx, ast.Load) else ""
            entry = self.gone(f"{owner}.{use.attr}") if owner else None
            if not entry or is_guarded(self.source, self.code, use) or self._is_restored(use):
                continue
            name, root = f"{owner}.{use.attr}", self._root(use)
            if self._is_settled_by_import(root):
                continue
            if heir := successor(name):
                yield (
                    entry,
                    hit_at(self.code, use, _message(name, entry, heir), *self._ported(use, name, heir)),
                )
            elif entry.name == name and not self._leads_to_successor(use) and self._is_certain(entry):
                yield entry, hit_at(self.code, use, _message(name, entry, None))

    def in_imports(self) -> Iterator[tuple[Removal, Hit]]:
        for statement in self.statements:
            broken = self._broken(statement)
            if not broken or self._has_fallback(statement, broken):
                continue
            lines = {alias: self._rebinding(statement, alias) for alias in broken}
            ported = {alias: found for alias, found in lines.items() if found is not None}
            alias = next(iter(ported or broken))
            name, entry = _full_name(statement, alias), broken[alias]
            edits = (self._rewritten(statement, ported),) if ported and self._stands_alone(statement) else ()
            is_optional = isinstance(self.code.parent(statement), ast.Try)
            if edits or (self._is_certain(entry) and not is_optional):
                yield entry, hit_at(self.code, statement, _message(name, entry, successor(name)), *edits)

    def _is_certain(self, entry: Removal) -> bool:
        return self.target.library(entry.library) >= entry.gone

    def _broken(self, statement: Import) -> dict[ast.alias, Removal]:
        aliases = () if getattr(statement, "level", 0) else statement.names
        return {alias: entry for alias in aliases if (entry := self.gone(_full_name(statement, alias)))}

    def _has_fallback(self, statement: Import, broken: dict[ast.alias, Removal]) -> bool:
        """Whether another clause gives these names a value that works, or is the one for today."""
        others = other_branches(self.code, statement)
        working = [other for other in others if not (isinstance(other, Import) and self._broken(other))]
        places = [place for alias in broken for place in self.code.bindings(local_name(alias), alias)]
        if any(self.code.statement(place) in working for place in places):
            return True
        # Where both ways are broken, the port of the second serves.
        is_tried = isinstance(self.code.parent(statement), ast.Try)
        if is_tried and any(isinstance(other, Import) for other in others):
            return True
        is_only_way = is_tried or len(working) < len(others)
        return not is_only_way and is_guarded(self.source, self.code, statement)

    def _rebinding(self, statement: Import, alias: ast.alias) -> list[str] | None:
        """The lines that take the place of one imported name; None where there are none."""
        name, local = _full_name(statement, alias), local_name(alias)
        is_dotted = isinstance(statement, ast.Import) and "." in name and not alias.asname
        heir = successor(name) or _member_of_successor(name)
        if heir and not is_dotted:
            if not heir.is_recent:
                return _binding(heir, local)
            old = f"    {_statement(statement, [alias])}"
            return ["try:", old, "except ImportError:", *(f"    {line}" for line in _binding(heir, local))]
        uses = [use for use in self.code.nodes(ast.Name) if use.id == local]
        if alias.name == "*" or not all(self._can_do_without(use, name) for use in uses):
            return None
        return [f"import {local}"] if is_dotted else []

    def _can_do_without(self, use: ast.expr, module: str) -> bool:
        """Whether this use of an imported name never reaches `module`, or is ported to something else."""
        while isinstance(outer := self.code.parent(use), ast.Attribute):
            use = outer
            if successor(self.code.qualified(use)) and not is_guarded(self.source, self.code, use):
                return True
        return not f"{self.code.qualified(use)}.".startswith(f"{module}.")

    def _rewritten(self, statement: Import, ported: dict[ast.alias, list[str]]) -> Edit:
        kept = [alias for alias in statement.names if alias not in ported]
        lines = [_statement(statement, kept)] if kept else []
        lines += [line for found in ported.values() for line in found]
        start, end = self.code.span(statement)
        line = self.source.line_span(end)
        if not lines and len(self.code.block(statement)) > 1 and not statement.col_offset and end == line.end:
            return Edit(start, min(end + len(self.source.newline(end)), len(self.code.text)), "")
        return Edit(
            start, end, (self.source.newline(start) + self.source.indent(start)).join(lines or ["pass"])
        )

    def _stands_alone(self, statement: ast.stmt) -> bool:
        start, end = self.code.span(statement)
        before = self.source.code[self.source.line_span(start).start : start]
        return not (before.strip() or self.source.code[end : self.source.line_span(end).end].strip(" \t;"))

    def _root(self, use: ast.expr) -> ast.expr:
        return self._root(use.value) if isinstance(use, ast.Attribute) else use

    def _is_settled_by_import(self, root: ast.expr) -> bool:
        name = self.code.qualified(root)
        has_choice = isinstance(root, ast.Name) and len(self.code.bindings(root.id, root)) > 1
        return bool(self.gone(name) and (has_choice or successor(name) or _member_of_successor(name)))

    def _is_restored(self, use: ast.Attribute) -> bool:
        """Whether the file itself puts the name back, as with `np.float = float`."""
        stores = (node for node in self.code.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store))
        return self.code.qualified(use) in map(self.code.qualified, stores)

    def _leads_to_successor(self, use: ast.Attribute) -> bool:
        outer = self.code.parent(use)
        return isinstance(outer, ast.Attribute) and bool(successor(self.code.qualified(outer)))

    def _ported(self, use: ast.Attribute, name: str, heir: Successor) -> Edits:
        if heir.is_recent:
            return (replace(self.code, use, f'{COMPAT}.either("{name}", "{heir.name}")'),)
        if heir.name.rpartition(".")[0] == name.rpartition(".")[0] and not heir.rest:
            return (
                replace(self.code, use, f"{self.code.text_of(use.value)}.{heir.name.rpartition('.')[2]}"),
            )
        found = reference(self.code, use, heir.name, is_module=heir.is_module) if heir.name else ("", "")
        if not found and name.startswith("numpy.") and heir.name in _SAME_DTYPES:
            found = f"{self.code.text_of(use.value)}.{_SAME_DTYPES[heir.name]}", ""
        if not found:
            return ()
        text, module = found[0] + heir.rest, found[1]
        is_inner = isinstance(self.code.parent(use), ast.BinOp | ast.Compare | ast.UnaryOp | ast.Attribute)
        edit = replace(self.code, use, f"({text})" if is_inner and " " in heir.rest and heir.name else text)
        return (edit, *(import_module(self.source, module, edit.start) if module else ()))


def _own_modules(tree: SourceTree) -> frozenset[str]:
    """A tree's own `commands.py` or `thread/` is not the standard library's."""
    paths = [
        path.removesuffix(".py").removesuffix("/__init__") for path in tree.kinds if path.endswith(".py")
    ]
    return frozenset(map(posixpath.basename, paths))


def _member_of_successor(name: str) -> Successor | None:
    module, _, member = name.rpartition(".")
    heir = successor(module)
    return Successor(f"{heir.name}.{member}", is_recent=heir.is_recent) if heir and heir.is_module else None


def _full_name(statement: Import, alias: ast.alias) -> str:
    return alias.name if isinstance(statement, ast.Import) else f"{statement.module}.{alias.name}"


def _statement(statement: Import, aliases: list[ast.alias]) -> str:
    start = "import" if isinstance(statement, ast.Import) else f"from {statement.module} import"
    return f"{start} {', '.join(map(ast.unparse, aliases))}"


def _binding(heir: Successor, local: str) -> list[str]:
    module, _, member = heir.name.rpartition(".")
    if heir.is_module:
        return [f"import {heir.name}" + ("" if local == heir.name else f" as {local}")]
    if module in ("", "builtins", COMPAT):
        return [f"{local} = {heir}"]
    if heir.rest:
        return [f"import {module}", f"{local} = {heir}"]
    return [f"from {module} import {member}" + ("" if local == member else f" as {local}")]


def _message(name: str, entry: Removal, heir: Successor | None) -> str:
    title = TITLES.get(entry.library, entry.library)
    gone = f"{name} is gone: {title} {dotted(entry.last)} had it, and {dotted(entry.gone)} does not"
    return f"{gone}; {heir} takes its place" if heir else gone
