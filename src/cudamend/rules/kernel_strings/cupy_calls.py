"""Names that CuPy has removed."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, python_rule, replace
from cudamend.rules.rule import Edit, Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode, is_plain

_CODE = "cupy-api"
_COMPILERS = ("cupy.cuda.compile_with_cache", "cupy.cuda.compiler.compile_with_cache")
_PUBLIC = {
    "cupy.util": ("memoize", "clear_memo"),
    "cupy.core": ("ndarray", "ElementwiseKernel", "ReductionKernel", "RawKernel", "RawModule"),
    "cupy.core.core": ("ndarray",),
}
_MOVED = {f"{module}.{name}": name for module, names in _PUBLIC.items() for name in names}
_BUILTINS = {f"cupy.{name}": name for name in ("int", "float", "complex")}


@python_rule(_CODE, words=["cupy"])
def find_removed_names(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for node in code.nodes(ast.Attribute):
        name, cupy = code.qualified(node), _cupy_in(code, node)
        if name in _MOVED:
            edits = [replace(code, node, f"{cupy}.{_MOVED[name]}")] if cupy else []
            yield hit_at(code, node, f"{name} is now cupy.{_MOVED[name]}", *edits)
        elif name in _BUILTINS:
            yield hit_at(code, node, f"{name} was Python's own {node.attr}", replace(code, node, node.attr))
    for statement in code.nodes(ast.ImportFrom):
        names = [f"{statement.module}.{alias.name}" for alias in statement.names]
        if statement.module in _PUBLIC and not statement.level:
            successor = ast.unparse(ast.ImportFrom("cupy", statement.names, 0))
            edits = [replace(code, statement, successor)] if _MOVED.keys() >= set(names) else []
            yield hit_at(code, statement, f"{statement.module} is gone", *edits)
    for call in code.calls(*_COMPILERS):
        yield hit_at(code, call, "compile_with_cache was removed in CuPy 13", *_as_raw_module(code, call))


def _as_raw_module(code: PythonCode, call: ast.Call) -> list[Edit]:
    """`RawModule` takes only keywords, and its kernels lack `linear_launch`."""
    cupy, keywords = _cupy_in(code, call.func), {given.arg for given in call.keywords}
    is_simple = is_plain(call) and 1 <= len(call.args) <= 2 and keywords <= {"options"}
    if not cupy or not is_simple or "linear_launch" in code.text:
        return []
    opening = code.text.index("(", code.span(call.func).end) + 1
    starts = [code.span(given).start for given in call.args]
    # An argument in brackets of its own starts before its node does.
    gaps = zip([opening, code.span(call.args[0]).end], starts, strict=False)
    if any("(" in code.text[start:end] for start, end in gaps):
        return []
    named = [Edit(start, start, name) for start, name in zip(starts, ("code=", "options="), strict=False)]
    return [replace(code, call.func, f"{cupy}.RawModule"), *named]


def _cupy_in(code: PythonCode, node: ast.expr) -> str:
    """The file's name for CuPy, if the dotted name `node` starts with it."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return code.text_of(node) if code.qualified(node) == "cupy" else ""
