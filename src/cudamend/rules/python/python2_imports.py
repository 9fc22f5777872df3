"""Imports by which Python 2 found a package's own modules first."""

import ast
import posixpath
from collections.abc import Iterator

from cudamend.rules.extensions import is_binding
from cudamend.rules.python.python2_age import age, python2_rule
from cudamend.rules.python_edits import hit_at, replace
from cudamend.rules.python_guards import is_guarded
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode

_MODULE_ENDINGS = (".py", ".pyx", "/__init__.py")


@python2_rule(words=["import"])
def find_sibling_imports(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    folder, name = posixpath.split(source.path)
    if not folder or f"{folder}/__init__.py" not in source.tree.kinds or code.has_future("absolute_import"):
        return
    statements: list[ast.Import | ast.ImportFrom] = [*code.nodes(ast.Import), *code.nodes(ast.ImportFrom)]
    for statement in statements:
        lines = _relative(source, statement)
        if not lines or "sys.path" in source.code or is_guarded(source, code, statement):
            continue
        if not ((name == "__init__.py" and is_binding(source)) or age(source).is_python2):
            continue
        start = code.span(statement).start
        if source.code[source.line_span(start).start : start].strip():
            continue
        # The file may also be run as a script, or be found with its own folder on the path.
        if name != "__init__.py" and not any(other.level for other in code.nodes(ast.ImportFrom)):
            lines = _either_way(lines, code.text_of(statement))
        edit = replace(code, statement, (source.newline(start) + source.indent(start)).join(lines))
        message = "Python 3 does not look for a module in the importing package itself"
        yield hit_at(code, statement, message, edit, review=True)


def _relative(source: Source, statement: ast.Import | ast.ImportFrom) -> list[str]:
    """The statement with relative imports; nothing where it names no sibling."""
    if isinstance(statement, ast.ImportFrom):
        is_wanted = not statement.level and _is_sibling(source, statement.module or "")
        return [ast.unparse(statement).replace("from ", "from .", 1)] if is_wanted else []
    own = [alias for alias in statement.names if "." not in alias.name and _is_sibling(source, alias.name)]
    starts = {alias: "from . import" if alias in own else "import" for alias in statement.names}
    return [f"{start} {ast.unparse(alias)}" for alias, start in starts.items()] if own else []


def _is_sibling(source: Source, module: str) -> bool:
    stem = posixpath.join(posixpath.dirname(source.path), module.partition(".")[0])
    return any(
        stem + ending in source.tree.kinds and stem + ending != source.path for ending in _MODULE_ENDINGS
    )


def _either_way(relative: list[str], plain: str) -> list[str]:
    return ["if __package__:", *(f"    {line}" for line in relative), "else:", f"    {plain}"]
