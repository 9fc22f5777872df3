"""Whether a file was written for Python 2, in which `/`, `map` and `import` meant something else."""

import ast
import posixpath
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from cudamend.facts.python_releases import PYTHON_3
from cudamend.rules.extensions import is_binding
from cudamend.rules.python.syntax_errors import is_python2_error, syntax_error
from cudamend.rules.python_edits import PythonFinder, python_rule
from cudamend.rules.python_guards import is_guarded
from cudamend.rules.rule import Hit
from cudamend.rules.written_for import stated_verdict
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import PythonCode, parse

CODES = ("build-setup-python2", "python2-binding", "python2-source")
_OLD_MODULES = {"cPickle", "cStringIO", "ConfigParser", "urllib2", "Queue", "__builtin__", "itertools.izip"}
_OLD_METHODS = ("iteritems", "itervalues", "iterkeys", "has_key")
_NEW_NODES = (ast.JoinedStr, ast.AnnAssign, ast.Nonlocal, ast.NamedExpr, ast.YieldFrom, ast.AsyncFunctionDef)


class Age(NamedTuple):
    is_python2: bool
    is_certain: bool = False


def python2_rule(*, words: Collection[str] | None) -> Callable[[PythonFinder], PythonFinder]:
    """Registers a finder under the code that fits the file: a build script, a binding, or any other."""

    def register(find: PythonFinder) -> PythonFinder:
        def find_under(wanted: str, source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
            if code_for(source) == wanted:
                yield from find(source, code, target)

        for code in CODES:
            python_rule(code, words=words)(partial(find_under, code))
        return find

    return register


def code_for(source: Source) -> str:
    if posixpath.basename(source.path).startswith("setup") and "nvcc" in source.text:
        return "build-setup-python2"
    return "python2-binding" if is_binding(source) else "python2-source"


def age(source: Source) -> Age:
    tree = source.tree
    own, stated = tree.remember(_sign, source.path), stated_verdict(tree, PYTHON_3)
    if own in ("old syntax", "new syntax"):
        return Age(own == "old syntax", is_certain=True)
    if stated.source == "--written-for":
        return Age(bool(stated.is_older), is_certain=True)
    # A stray xrange in a tree for Python 3 says nothing about the divisions around it.
    if stated.is_older is False or own == "both" or tree.remember(_has_new_syntax):
        return Age(False)
    return Age(own == "old names" or bool(stated.is_older) or tree.remember(_is_mostly_old))


def _sign(tree: SourceTree, path: str) -> str:
    """What the file shows as it is on disk. The port itself takes these signs away."""
    is_changed = path in tree.changes and (tree.root / path).is_file()
    source = (
        Source(tree, path, Kind.PYTHON, (tree.root / path).read_bytes()) if is_changed else tree.source(path)
    )
    code = parse(source.text)
    if isinstance(code, SyntaxError):
        error = syntax_error(source.text)
        return "old syntax" if error and is_python2_error(error) else ""
    if _is_python3_only(code):
        return "new syntax"
    if any(name.partition(".")[0] in ("six", "past", "builtins") for name in code.imports.values()):
        return "both"
    if any(not is_guarded(source, code, node) for node in _old_names(code)):
        return "old names"
    return "prints" if any(code.builtin_calls("print")) else ""


def _is_python3_only(code: PythonCode) -> bool:
    return (
        any(code.nodes(kind) for kind in _NEW_NODES)
        or any(argument.annotation for argument in code.nodes(ast.arg))
        or any(not call.args for call in code.builtin_calls("super"))
        or (
            any(call.keywords for call in code.builtin_calls("print"))
            and not code.has_future("print_function")
        )
    )


def _old_names(code: PythonCode) -> Iterator[ast.AST]:
    yield from code.builtin_calls("xrange", "raw_input", "execfile")
    yield from (call for call, _ in code.method_calls(*_OLD_METHODS))
    for local, name in code.imports.items():
        if _OLD_MODULES & {name, name.partition(".")[0]}:
            aliases = [alias for alias in code.nodes(ast.alias) if (alias.asname or alias.name) == local]
            yield from (alias for alias in aliases if code.parent(code.parent(alias)) is code.root)


def _has_new_syntax(tree: SourceTree) -> bool:
    return any(tree.remember(_sign, path) == "new syntax" for path in tree.paths(Kind.PYTHON))


def _is_mostly_old(tree: SourceTree) -> bool:
    signs = [tree.remember(_sign, path) for path in tree.paths(Kind.PYTHON)]
    old = signs.count("old syntax") + signs.count("old names")
    return old > signs.count("prints") + signs.count("both") and "old syntax" in signs
