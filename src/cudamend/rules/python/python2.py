"""Builtins, methods and protocols that only Python 2 has."""

import ast
from collections.abc import Iterator

from cudamend.rules.python.python2_age import age, python2_rule
from cudamend.rules.python_edits import (
    hit_at,
    method_as_function,
    operand,
    rename_attribute,
    replace,
)
from cudamend.rules.python_guards import defined_in_tree, is_guarded
from cudamend.rules.python_source import import_module
from cudamend.rules.rule import Edit, Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, called_name, keyword, last_name

_BUILTINS = {
    "xrange": "range",
    "long": "int",
    "unichr": "chr",
    "file": "open",
    "StandardError": "Exception",
    "reduce": "functools.reduce",
    "basestring": '(str, type(u""))',
    "unicode": 'type(u"")',
    "raw_input": f"{COMPAT}.raw_input",
    "execfile": f"{COMPAT}.execfile",
    "cmp": f"{COMPAT}.cmp",
}
# A star import can bring these, with another meaning.
_COMMON = ("long", "file", "cmp", "reduce")
_VIEWS = {f"{old}{kind}": kind for old in ("iter", "view") for kind in ("items", "keys", "values")}
_PROTOCOLS = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
}


@python2_rule(words=_BUILTINS)
def find_old_builtins(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    # Such a file, `six.py` for one, has its own ways of keeping old names from Python 3.
    if {"PY2", "PY3"} <= {
        name.id for name in code.nodes(ast.Name)
    } and source.path not in source.tree.compiled_lines:
        return
    has_star = any(alias.name == "*" for alias in code.nodes(ast.alias))
    for use in code.nodes(ast.Name):
        if use.id not in _BUILTINS or not code.builtin(use) or is_guarded(source, code, use):
            continue
        is_called = getattr(code.parent(use), "func", None) is use
        if (has_star and use.id in _COMMON and not age(source).is_python2) or (
            use.id == "file" and not is_called
        ):
            continue
        edit = replace(
            code, use, f"{COMPAT}.unicode" if use.id == "unicode" and is_called else _BUILTINS[use.id]
        )
        imports = import_module(source, "functools", edit.start) if use.id == "reduce" else ()
        yield hit_at(code, use, f"Python 3 has no {use.id}", edit, *imports)


@python2_rule(words=[*_VIEWS, "has_key"])
def find_old_methods(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call, method in code.method_calls(*_VIEWS, "has_key"):
        if len(call.args) != (method.attr == "has_key") or is_guarded(source, code, call):
            continue
        if defined_in_tree(source, method.attr) and not _is_dictionary(code, method.value):
            continue
        outer = code.parent(call)
        if method.attr == "has_key":
            test = f"{_plain(code, call.args[0])} in {operand(code, method.value)}"
            edit = replace(
                code, call, test if isinstance(outer, ast.If | ast.BoolOp | ast.Return) else f"({test})"
            )
        elif "next" in (last_name(outer), called_name(outer)):
            edit = replace(code, call, f"iter({operand(code, method.value)}.{_VIEWS[method.attr]}())")
        else:
            edit = rename_attribute(code, method, _VIEWS[method.attr])
        yield hit_at(code, call, f"Python 3 has no {method.attr}", edit)


@python2_rule(words=["next"])
def find_next_methods(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call, method in code.method_calls("next"):
        if call.args or call.keywords or is_guarded(source, code, call):
            continue
        iterator = code.origin(method.value)
        is_iterator = isinstance(iterator, ast.Call) and code.builtin(iterator.func) in (
            "iter",
            "enumerate",
            "open",
        )
        is_likely = "iter" in last_name(method.value).lower() or age(source).is_python2
        if is_iterator or (is_likely and not defined_in_tree(source, "next")):
            edit = method_as_function(code, call, method, "next")
            yield hit_at(code, call, "an iterator has no next method", edit, review=not is_iterator)


@python2_rule(words=_PROTOCOLS)
def find_old_protocols(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for method in code.nodes(ast.FunctionDef):
        owner, successor = code.parent(method), _PROTOCOLS.get(method.name)
        if not (successor and isinstance(owner, ast.ClassDef)) or code.bindings(successor, method):
            continue
        if (method.name != "next" or code.bindings("__iter__", method)) and age(source).is_python2:
            start = code.span(method).start
            end, newline = source.line_span(code.span(method).end).end, source.newline(start)
            alias = f"{code.text[end - 1]}{newline}{newline}{source.indent(start)}{successor} = {method.name}"
            yield Hit(
                start, f"Python 3 looks for {successor}, not {method.name}", (Edit(end - 1, end, alias),)
            )


@python2_rule(words=["cmp"])
def find_comparison_functions(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in [*code.builtin_calls("sorted"), *(call for call, _ in code.method_calls("sort"))]:
        if (given := keyword(call, "cmp")) and not keyword(call, "key"):
            edit = replace(code, given, f"key=functools.cmp_to_key({code.text_of(given.value)})")
            yield hit_at(
                code, given, "Python 3 sorts by a key", edit, *import_module(source, "functools", edit.start)
            )


@python2_rule(words=["setdefaultencoding"])
def find_default_encoding(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    reloads = [
        call for call in code.builtin_calls("reload") if list(map(code.qualified, call.args)) == ["sys"]
    ]
    for call in [*reloads, *code.calls("sys.setdefaultencoding")]:
        if isinstance(code.parent(call), ast.Expr) and not is_guarded(source, code, call):
            edit = replace(code, call, f"{code.text_of(call)} if sys.version_info < (3,) else None")
            yield hit_at(code, call, "Python 3 has no default encoding to set", edit)


def _plain(code: PythonCode, node: ast.expr) -> str:
    return code.text_of(node) if isinstance(node, ast.Constant) else operand(code, node)


def _is_dictionary(code: PythonCode, node: ast.expr) -> bool:
    node = code.origin(node)
    return isinstance(node, ast.Dict | ast.DictComp) or called_name(node) in (
        "dict",
        "OrderedDict",
        "defaultdict",
    )
