"""A Python file as a syntax tree whose positions are offsets into the file's bytes."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

from cudamend.tree.lexer import BOM
from cudamend.tree.preprocessor import Span

COMPAT = "cudamend_compat"
"""The generated module. An edit need only write `cudamend_compat.NAME`: the engine supplies the rest."""

_N = TypeVar("_N", bound=ast.AST)
_AS_ASCII = bytes(range(128)) + b"_" * 128
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Module)
_WITHOUT_NODES = {"ctx", "op", "ops", "id", "attr", "kind", "type_comment"}
_KEPT_FILES = 64


def as_ascii(text: str) -> str:
    """With a stand-in for each other byte, so that any encoding parses and a column counts bytes."""
    # Python skips form feeds at the start of a line.
    text = "\f" * len(BOM) + text[len(BOM) :] if text.startswith(BOM) else text
    return text.encode("latin-1").translate(_AS_ASCII).decode()


@lru_cache(_KEPT_FILES)
def parse(text: str) -> "PythonCode | SyntaxError":
    """`text` holds one character for each byte, as that of a `Source` does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return PythonCode(text, ast.parse(as_ascii(text)))
    except SyntaxError as error:
        return error.with_traceback(None)
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "too deeply nested")


@cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    return (
        () if kind is ast.Constant else tuple(field for field in kind._fields if field not in _WITHOUT_NODES)
    )


class PythonCode:
    def __init__(self, text: str, root: ast.Module) -> None:
        self.text = text
        self.root = root
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        self._parents: dict[ast.AST, ast.AST] = {}
        self._scoped: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        # Faster than `ast.walk`, and `check` does this to every file.
        nodes: list[ast.AST] = [root]
        by_type, parents = self._by_type, self._parents
        for node in nodes:
            kind: Any = type(node)
            by_type[kind].append(node)
            for field in _child_fields(kind):
                value = getattr(node, field)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        parents[child] = node
                        nodes.append(child)

    def nodes(self, kind: type[_N]) -> list[_N]:
        return self._by_type.get(kind, [])

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node is not self.root:
            node = self._parents[node]
            yield node

    def scope(self, node: ast.AST) -> ast.AST:
        return next(outer for outer in self.ancestors(node) if isinstance(outer, _SCOPES))

    def span(self, node: Any) -> Span:
        starts = self.line_starts
        return Span(
            starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
        )

    def text_of(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))]

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", self.text))]

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted name behind each local name that an absolute import gives."""
        imports = {}
        for plain in self.nodes(ast.Import):
            for alias in plain.names:
                imports[local_name(alias)] = alias.name if alias.asname else local_name(alias)
        for statement in self.nodes(ast.ImportFrom):
            for alias in () if statement.level else statement.names:
                imports[local_name(alias)] = f"{statement.module}.{alias.name}"
        return imports

    def has_future(self, feature: str) -> bool:
        return self.imports.get(feature) == f"__future__.{feature}"

    def qualified(self, node: ast.AST) -> str:
        """The full name of something imported, such as `numpy.zeros` for `np.zeros`; else empty."""
        if isinstance(node, ast.Attribute):
            owner = self.qualified(node.value)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name) or node.id not in self.imports:
            return ""
        bindings = self._bindings[node.id]
        bindings = self.bindings(node.id, node) if len(bindings) > 1 else bindings
        return self.imports[node.id] if any(isinstance(place, ast.alias) for place in bindings) else ""

    def calls(self, *names: str) -> Iterator[ast.Call]:
        """Calls of imported functions, by their full names."""
        endings = {name.rpartition(".")[2] for name in names}
        endings |= {local for local, name in self.imports.items() if name in names}
        for ending in sorted(endings):
            yield from (call for call in self._calls.get(ending, ()) if self.qualified(call.func) in names)

    def method_calls(self, *names: str) -> Iterator[tuple[ast.Call, ast.Attribute]]:
        """Calls of these methods on anything but a module or what was imported from one."""
        for name in names:
            for call in self._calls.get(name, ()):
                is_function = self.qualified(call.func) or is_ported(call)
                if isinstance(call.func, ast.Attribute) and not is_function:
                    yield call, call.func

    def builtin_calls(self, *names: str) -> Iterator[ast.Call]:
        for name in names:
            yield from (call for call in self._calls.get(name, ()) if self.builtin(call.func))

    def builtin(self, node: ast.AST) -> str:
        """The name, where the file does not give it a meaning of its own."""
        return node.id if isinstance(node, ast.Name) and not self.bindings(node.id, node) else ""

    def bindings(self, name: str, place: ast.AST) -> list[ast.AST]:
        """Everything that gives `name` a value, in the nearest scope around `place` that does."""
        by_scope = self._by_scope(name)
        scopes = (outer for outer in self.ancestors(place) if outer in by_scope) if by_scope else ()
        # A method does not see the names of its class.
        visible = (
            scope for scope in scopes if not isinstance(scope, ast.ClassDef) or scope is self.scope(place)
        )
        return next((by_scope[scope] for scope in visible), [])

    def origin(self, node: ast.expr) -> ast.expr:
        """For a variable, the expression that it was surely given last. Otherwise `node`."""
        target = self.last_binding(node) if isinstance(node, ast.Name) else None
        statement = self.parent(target) if target else None
        return self.origin(statement.value) if isinstance(statement, ast.Assign) else node

    def last_binding(self, node: ast.Name) -> ast.Name | None:
        """The assignment's target that every path to `node` passes last."""
        bindings = self.bindings(node.id, node)
        around = set(self.ancestors(node))
        ends = {place: self.span(self.statement(place)).end for place in bindings}
        earlier = [place for place in bindings if ends[place] <= self.span(node).start]
        last = max(earlier, key=ends.__getitem__, default=None)
        if not isinstance(last, ast.Name) or not around.intersection(self.block(self.statement(last))):
            return None
        # A loop or a later call can bring a value from further down.
        between = around - set(self.ancestors(last))
        repeats = [outer for outer in between if isinstance(outer, (ast.For, ast.While, *_SCOPES))]
        return None if repeats and len(bindings) > len(earlier) else last

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements among which this one stands."""
        fields = (value for _, value in ast.iter_fields(self.parent(statement)))
        return next(value for value in fields if isinstance(value, list) and statement in value)

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        calls = defaultdict(list)
        for call in self.nodes(ast.Call):
            calls[last_name(call.func)].append(call)
        return calls

    def _by_scope(self, name: str) -> dict[ast.AST, list[ast.AST]]:
        if name not in self._scoped:
            self._scoped[name] = {}
            for node in self._bindings.get(name, ()):
                self._scoped[name].setdefault(self.scope(node), []).append(node)
        return self._scoped[name]

    @cached_property
    def _bindings(self) -> dict[str, list[ast.AST]]:
        named: list[tuple[str, ast.AST]] = [
            *((name.id, name) for name in self.nodes(ast.Name) if type(name.ctx) is not ast.Load),
            *((argument.arg, argument) for argument in self.nodes(ast.arg)),
            *((local_name(alias), alias) for alias in self.nodes(ast.alias)),
            *((handler.name, handler) for handler in self.nodes(ast.ExceptHandler) if handler.name),
            *((function.name, function) for function in self.nodes(ast.FunctionDef)),
            *((definition.name, definition) for definition in self.nodes(ast.ClassDef)),
        ]
        bindings = defaultdict(list)
        for name, node in named:
            bindings[name].append(node)
        return bindings


def is_ported(node: ast.AST) -> bool:
    """Whether it is a call of the generated module."""
    function = node.func if isinstance(node, ast.Call) else None
    return isinstance(function, ast.Attribute) and last_name(function.value) == COMPAT


def local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c`, and of `c`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def called_name(node: ast.AST) -> str:
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def receiver(node: ast.AST, *methods: str) -> ast.expr | None:
    """`a` of `a.method(...)`."""
    function = node.func if isinstance(node, ast.Call) else None
    return function.value if isinstance(function, ast.Attribute) and function.attr in methods else None


def keyword(call: ast.Call, name: str) -> ast.keyword | None:
    return next((given for given in call.keywords if given.arg == name), None)


def argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    given = keyword(call, name)
    return call.args[position] if position < len(call.args) else given.value if given else None


def is_plain(call: ast.Call) -> bool:
    """Whether every argument is written out, with no `*` or `**`."""
    return all(given.arg for given in call.keywords) and not any(
        isinstance(a, ast.Starred) for a in call.args
    )


def omits(call: ast.Call, position: int, name: str) -> bool:
    return is_plain(call) and argument(call, position, name) is None


def literal(node: ast.AST | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None
