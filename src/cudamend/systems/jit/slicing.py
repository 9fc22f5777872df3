"""Cuts from a Python file the least that one call needs in order to run.

Importing the file would need all the project's dependencies and often a GPU, and might start its training.
"""

import ast
import builtins
import copy
from dataclasses import dataclass

from cudamend.tree.python_code import PythonCode, called_name, local_name

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BLOCKS = ("body", "orelse", "finalbody")
_OF_THE_PROCESS = ("os.environ", "os.putenv", "os.chdir", "sys.path")
_WRITERS = ("open", "makedirs", "mkdir", "copy", "copy2", "copyfile", "copytree")
_PLATFORM_MODULES = {"os", "sys", "platform", "torch"}


@dataclass(frozen=True)
class Slice:
    program: str
    function: ast.AST | None
    """The function whose arguments the call depends on, if there is one."""
    is_complete: bool
    """False where an argument has no default that could stand in."""


def slice_for(code: PythonCode, call: ast.Call, instead: ast.expr | None = None) -> Slice:
    """`instead` is evaluated in the call's place."""
    return _Slicer(code, call, instead or call, keeps_conditions=True).result()


class _Slicer:
    def __init__(self, code: PythonCode, place: ast.expr, goal: ast.expr, *, keeps_conditions: bool) -> None:
        self.code, self.goal, self.keeps_conditions = code, goal, keeps_conditions
        self.path = [place, *code.ancestors(place)]
        self.needed: set[str] = set()
        self.function: ast.AST | None = None
        self.is_complete = True
        count = -1
        while count != len(self.needed):
            count = len(self.needed)
            self.statements = self._outwards()

    def result(self) -> Slice:
        module = ast.fix_missing_locations(ast.Module(self.statements, []))
        return Slice(ast.unparse(module), self.function, self.is_complete)

    def _outwards(self) -> list[ast.stmt]:
        """From the goal to the module, each block adding what leads up to the one before."""
        self.needed |= free_names(self.goal)
        kept: list[ast.stmt] = [ast.Expr(self.goal)]
        runs_later = False
        for node in self.path[1:]:
            kept = self._inside(node, kept)
            runs_later |= isinstance(node, _FUNCTIONS)
            if isinstance(node, ast.stmt):
                block = self.code.block(node)
                # A function is called when the whole of its module has run.
                is_whole = runs_later and self.code.parent(node) is self.code.root
                others = block if is_whole else block[: block.index(node)]
                kept = [*self._pruned([other for other in others if other is not node]), *kept]
        return kept

    def _inside(self, node: ast.AST, kept: list[ast.stmt]) -> list[ast.stmt]:
        if isinstance(node, _FUNCTIONS):
            return [*self._defaults(node), *kept]
        if isinstance(node, _COMPREHENSIONS):
            for loop in reversed(node.generators):
                self.needed |= free_names(loop.iter)
                kept = [ast.For(loop.target, loop.iter, kept, [])]
        elif isinstance(node, ast.For) and _bound_by(node.target) & self.needed:
            self.needed |= free_names(node.iter)
            return [ast.For(node.target, node.iter, kept, [])]
        elif isinstance(node, ast.With) and any(_bound_by(item) & self.needed for item in node.items):
            self.needed.update(*map(free_names, node.items))
            return [ast.With(node.items, kept)]
        elif isinstance(node, ast.If) and node.test not in self.path and self._asks_the_platform(node.test):
            self.needed |= free_names(node.test)
            is_else = any(statement in self.path for statement in node.orelse)
            return [ast.If(ast.UnaryOp(ast.Not(), node.test) if is_else else node.test, kept, [])]
        return kept

    def _defaults(self, function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.stmt]:
        listed = function.args
        positional = [*listed.posonlyargs, *listed.args]
        defaults: dict[str, ast.expr | None] = dict.fromkeys(parameter.arg for parameter in positional)
        defaults |= zip(reversed(defaults), reversed(listed.defaults), strict=False)
        defaults |= zip((parameter.arg for parameter in listed.kwonlyargs), listed.kw_defaults, strict=True)
        defaults |= {listed.vararg.arg: ast.Tuple([], ast.Load())} if listed.vararg else {}
        defaults |= {listed.kwarg.arg: ast.Dict([], [])} if listed.kwarg else {}
        assignments: list[ast.stmt] = []
        for name, default in defaults.items():
            if name in self.needed and self._is_read(name, function):
                self.function = function
                self.is_complete &= default is not None
                if default is not None:
                    self.needed |= free_names(default)
                    assignments.append(ast.Assign([ast.Name(name, ast.Store())], default))
        return assignments

    def _is_read(self, name: str, function: ast.AST) -> bool:
        """A name that the module's level needs may be that of a parameter too."""
        return any(name in free_names(child) for child in ast.iter_child_nodes(function))

    def _asks_the_platform(self, test: ast.expr) -> bool:
        """Other conditions, such as "not loaded yet" or "the user asked for it", are taken to come true."""
        if not self.keeps_conditions:
            return False
        asked = _Slicer(self.code, test, test, keeps_conditions=False)
        nodes = [node for statement in asked.statements for node in ast.walk(statement)]
        original = {*self.code.nodes(ast.Name), *self.code.nodes(ast.Attribute)}
        names = {self.code.qualified(node) for node in original.intersection(nodes)}
        modules = {name.partition(".")[0] for name in names if name}
        is_switch = any(name.startswith(("os.environ", "os.getenv", "os.path", "sys.argv")) for name in names)
        return bool(modules) and modules <= _PLATFORM_MODULES and not is_switch and not asked.function

    def _pruned(self, block: list[ast.stmt]) -> list[ast.stmt]:
        return [kept for statement in block if (kept := self._prune(statement))]

    def _prune(self, statement: ast.stmt) -> ast.stmt | None:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return self._prune_import(statement)
        if isinstance(statement, ast.If | ast.For | ast.While | ast.Try | ast.With):
            return self._prune_compound(statement)
        if not self._matters(statement):
            return None
        self.needed |= free_names(statement)
        return statement

    def _prune_import(self, statement: ast.Import | ast.ImportFrom) -> ast.stmt | None:
        shorter = copy.copy(statement)
        shorter.names = [alias for alias in statement.names if local_name(alias) in self.needed]
        if statement.names[0].name == "*" and self._unbound():
            return statement
        return shorter if shorter.names and getattr(statement, "module", "") != "__future__" else None

    def _unbound(self) -> bool:
        """Whether a needed name can only have come from `import *`."""
        return bool(self.needed - {*dir(builtins), "__file__", *_bound_by(self.code.root, nested=True)})

    def _prune_compound(
        self, statement: ast.If | ast.For | ast.While | ast.Try | ast.With
    ) -> ast.stmt | None:
        if isinstance(statement, ast.If) and "__name__" in free_names(statement.test):
            return None
        if isinstance(statement, ast.With) and any(
            self._writes(item.context_expr) for item in statement.items
        ):
            self.needed |= free_names(statement)
            return statement
        shorter = copy.copy(statement)
        parts: list[ast.AST] = [shorter]
        if isinstance(shorter, ast.Try):
            shorter.handlers = [copy.copy(handler) for handler in shorter.handlers]
            parts += shorter.handlers
        blocks = [(part, field) for part in parts for field in _BLOCKS if getattr(part, field, None)]
        pruned = [self._pruned(getattr(part, field)) for part, field in blocks]
        if not any(pruned):
            return None
        is_loop = isinstance(statement, ast.For | ast.While)
        for (part, field), kept in zip(blocks, pruned, strict=True):
            # Where a loop ends depends on more than what it assigns.
            setattr(part, field, getattr(part, field) if is_loop else kept or [ast.Pass()])
        self.needed |= free_names(shorter)
        return shorter

    def _matters(self, statement: ast.stmt) -> bool:
        if _bound_by(statement) & self.needed:
            return True
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            return self._writes(statement.value) or self._is_changed(statement.value.func)
        if isinstance(statement, ast.Assign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            return any(self._is_changed(target) for target in targets)
        return False

    def _is_changed(self, target: ast.expr) -> bool:
        """Whether a method call or an assignment to a part changes a needed variable, or the process."""
        whole = target.value if isinstance(target, ast.Subscript) else target
        if name := self.code.qualified(whole):
            return name.startswith(_OF_THE_PROCESS)
        while isinstance(whole, ast.Attribute | ast.Subscript):
            whole = whole.value
        return whole is not target and isinstance(whole, ast.Name) and whole.id in self.needed

    def _writes(self, call: ast.expr) -> bool:
        """Whether the call makes a file or folder at a path that is needed."""
        if not isinstance(call, ast.Call) or called_name(call) not in _WRITERS:
            return False
        paths = call.args[:1] if called_name(call) in _WRITERS[:3] else call.args[1:2]
        return any(isinstance(path, ast.Name) and path.id in self.needed for path in paths)


def free_names(node: ast.AST) -> set[str]:
    """The names that `node` reads from outside."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = set[str]().union(*map(free_names, ast.iter_child_nodes(node)))
    if isinstance(node, ast.AugAssign):
        return names | _bound_by(node.target)
    if isinstance(node, _COMPREHENSIONS):
        return names.difference(*(_bound_by(loop.target) for loop in node.generators))
    if isinstance(node, _FUNCTIONS):
        shared = {name for inner in ast.walk(node) if isinstance(inner, ast.Global) for name in inner.names}
        own = set[str]().union(*map(_bound_by, ast.iter_child_nodes(node)))
        return (names - (own - shared)) | free_names(node.args)
    return names


def _bound_by(node: ast.AST, *, nested: bool = False) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.arg | ast.alias):
        return {node.arg if isinstance(node, ast.arg) else local_name(node)}
    names = {node.name} if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) else set()
    if nested or not (names or isinstance(node, (ast.Lambda, *_COMPREHENSIONS))):
        names.update(*(_bound_by(child, nested=nested) for child in ast.iter_child_nodes(node)))
    return names
