"""What a port at run time is, and the edits that errors and silent changes share."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cudamend.rules.python_edits import Edits, method_as_function, operator_as_function, replace
from cudamend.tree.files import Kind
from cudamend.tree.python_code import COMPAT, PythonCode, called_name, is_ported, parse
from cudamend.watch.site import Site

ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)


class Change(NamedTuple):
    """Edits that stand or fall together."""

    edits: Edits
    path: str | None = None
    """Where that is another file than the site's."""
    trust: str = ""
    """What the edits let a data file do again. They then need the user's consent."""


Port = Callable[[Site], Iterator[Change]]


def operators(site: Site, function: str, *kinds: type) -> Iterator[Change]:
    for node in site.operations(*kinds):
        yield Change(operator_as_function(site.code, node, f"{COMPAT}.{function}", named=True))


def as_function(site: Site, call: ast.Call, function: str) -> Change:
    """For `torch.name(a, b)` and for `a.name(b)`."""
    if isinstance(call.func, ast.Attribute) and not site.code.qualified(call.func):
        return Change((method_as_function(site.code, call, call.func, f"{COMPAT}.{function}"),))
    return Change((replace(site.code, call.func, f"{COMPAT}.{function}"),))


def wrapped(site: Site, node: ast.expr | None, function: str) -> Iterator[Change]:
    if node and not (is_ported(node) and called_name(node) == function) and not isinstance(node, ast.Starred):
        text = site.code.text_of(node)
        text = f"({text})" if isinstance(node, ast.Tuple) and node.elts and _is_bare(site, node) else text
        yield Change((replace(site.code, node, f"{COMPAT}.{function}({text})"),))


def _is_bare(site: Site, node: ast.Tuple) -> bool:
    (start, end), items = site.code.span(node), site.code.span(node.elts[0])
    return start == items.start or site.code.text[end - 1] != ")"


def integer_divisions(site: Site) -> Iterator[Change]:
    for node in site.operations(ast.Div):
        function = "div" if isinstance(node, ast.BinOp) else "div_"
        yield Change(operator_as_function(site.code, node, f"{COMPAT}.{function}"))
    for call in site.calls("div", "div_"):
        if not call.keywords:
            yield as_function(site, call, called_name(call))


def zero_gradients(site: Site) -> Iterator[Change]:
    """The call that cleared them may be anywhere."""
    tree = site.source.tree
    for path in tree.paths_with(["zero_grad"], Kind.PYTHON):
        code = parse(tree.source(path).text)
        if not isinstance(code, PythonCode):
            continue
        for call, method in code.method_calls("zero_grad"):
            if not (call.args or call.keywords):
                yield Change((method_as_function(code, call, method, f"{COMPAT}.zero_grad"),), path)
