"""Recognises code that already allows for more than one release."""

import ast

from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import PythonCode, last_name

_ABSENCE = {"AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError"}
_RELEASE_WORDS = (
    "version",
    "hasattr",
    "__package__",
    "py2",
    "py3",
    "python2",
    "python3",
    "python_2",
    "python_3",
)


def is_guarded(source: Source, code: PythonCode, node: ast.AST) -> bool:
    """Under a test of the release, or a `try` that expects a name to be absent. A run outranks this."""
    if getattr(node, "lineno", 0) in source.tree.compiled_lines.get(source.path, ()):
        return False
    inner = node
    for outer in code.ancestors(node):
        if isinstance(outer, ast.If | ast.IfExp) and _tests_release(code, outer.test):
            return True
        if isinstance(outer, ast.BoolOp) and _tests_release(code, outer):
            return True
        if isinstance(outer, ast.Try) and inner not in (*outer.orelse, *outer.finalbody):
            is_probe = len(outer.body) == 1 and _is_probe(outer.body[0])
            if is_probe or any(_caught(handler) & _ABSENCE for handler in outer.handlers):
                return True
        inner = outer
    return False


def defined_in_tree(source: Source, name: str) -> bool:
    """Whether the tree has a function of this name, which a call of a method may then mean."""
    return source.tree.remember(_defines, name)


def _defines(tree: SourceTree, name: str) -> bool:
    # By its text, so that a file which does not parse yet counts too.
    sources = map(tree.source, tree.paths_with([name], Kind.PYTHON, Kind.CYTHON))
    return any(f"def {name}(" in found.text and f"def {name}(" in found.code for found in sources)


def other_branches(code: PythonCode, statement: ast.stmt) -> list[ast.stmt]:
    """The statements in the other clauses of the `try` or `if` that directly holds `statement`."""
    outer = code.parent(statement)
    outer = code.parent(outer) if isinstance(outer, ast.ExceptHandler) else outer
    if not isinstance(outer, ast.Try | ast.If):
        return []
    own = set(code.block(statement))
    inside = (node for node in ast.walk(outer) if isinstance(node, ast.stmt) and node is not outer)
    return [node for node in inside if not own.intersection((node, *code.ancestors(node)))]


def _tests_release(code: PythonCode, test: ast.expr) -> bool:
    names = [last_name(part).lower() for part in ast.walk(code.origin(test))]
    return any(word in name for name in names for word in _RELEASE_WORDS)


def _is_probe(statement: ast.stmt) -> bool:
    """Nothing can fail in it but the look-up of a name."""
    return isinstance(statement, ast.Expr | ast.Assign) and bool(last_name(statement.value))


def _caught(handler: ast.ExceptHandler) -> set[str]:
    return {last_name(part) for part in ast.walk(handler.type)} if handler.type else set()
