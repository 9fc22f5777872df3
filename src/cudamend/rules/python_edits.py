"""Edits of Python expressions and imports.

None only inserts text, so that of two edits around the same place one waits for the next pass.
"""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace as with_fields

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.lexer import blank_script
from cudamend.tree.python_code import COMPAT, PythonCode, parse

PythonFinder = Callable[[Source, PythonCode, Target], Iterable[Hit]]
Edits = tuple[Edit, ...]
Operation = ast.BinOp | ast.AugAssign
_TIGHT = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.ListComp, ast.Dict)


def python_rule(code: str, *, words: Collection[str] | None) -> Callable[[PythonFinder], PythonFinder]:
    """Registers a finder that reads the syntax tree. Python 2 reaches it once its syntax is ported."""

    def register(find: PythonFinder) -> PythonFinder:
        @rule(code, Kind.PYTHON, words=words)
        def find_in_tree(source: Source, target: Target) -> Iterator[Hit]:
            parsed = parse(source.text)
            if isinstance(parsed, PythonCode) and target.library("python") >= (3,):
                for hit in find(source, parsed, target):
                    yield hit if is_sound(parsed, hit.edits) else with_fields(hit, edits=())

        return find

    return register


def is_sound(code: PythonCode, edits: Collection[Edit]) -> bool:
    """Inside an f-string, Python 3.11 misplaces some nodes, and takes no quote of the string's own kind."""
    spans = [code.span(string) for string in code.nodes(ast.JoinedStr)] if edits else []
    for edit in edits:
        for start, end in spans:
            if start < edit.start < end or start < edit.end < end:
                string = code.text[start:end]
                if "\n" in string or any(edit.text.count(mark) > string.count(mark, 2, -1) for mark in "'\""):
                    return False
    return True


def hit_at(code: PythonCode, node: ast.AST, message: str, *edits: Edit, review: bool = False) -> Hit:
    return Hit(code.span(node).start, message, edits, safety="review" if review else "safe")


def replace(code: PythonCode, node: ast.AST, text: str) -> Edit:
    return Edit(*code.span(node), text)


def operand(code: PythonCode, node: ast.AST) -> str:
    """The text of `node`, in brackets unless it can stand before a dot as it is."""
    return code.text_of(node) if isinstance(node, _TIGHT) else f"({code.text_of(node)})"


def wrap(code: PythonCode, node: ast.AST, function: str) -> Edit:
    return replace(code, node, f"{function}({code.text_of(node)})")


def rename_attribute(code: PythonCode, node: ast.Attribute, name: str) -> Edit:
    end = code.span(node).end
    return Edit(end - len(node.attr), end, name)


def arguments_of(code: PythonCode, call: ast.Call) -> list[ast.expr | ast.keyword]:
    given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    return sorted(given, key=code.span)


def add_argument(code: PythonCode, call: ast.Call, text: str) -> Edit:
    """After the last argument, which may stand in brackets and be followed by a comma or a comment."""
    given = arguments_of(code, call)
    start, end = code.span(given[-1] if given else call.func).end, code.span(call).end
    written = blank_script(code.text[start : end - 1], Kind.PYTHON).rstrip()
    position = start + len(written)
    addition = f" {text}," if written.endswith(",") else f", {text}" if given else text
    return Edit(position, end, addition + code.text[position:end])


def drop_keyword(code: PythonCode, call: ast.Call, dropped: ast.keyword) -> Edit:
    given = arguments_of(code, call)
    start, end = code.span(dropped)
    if dropped is not given[-1]:
        following = blank_script(code.text[end : code.span(call).end], Kind.PYTHON)
        return Edit(start, end + len(following) - len(following.partition(",")[2].lstrip()), "")
    if len(given) == 1:
        return Edit(start, code.span(call).end - 1, "")
    previous = code.span(given[-2]).end
    return Edit(previous + blank_script(code.text[previous:start], Kind.PYTHON).rindex(","), end, "")


def method_as_function(code: PythonCode, call: ast.Call, method: ast.Attribute, function: str) -> Edit:
    """`function(a, b)` for `a.method(b)`."""
    start, end = code.span(method).end, code.span(call).end
    rest = code.text[code.text.index("(", start) + 1 : end]
    separator = ", " if call.args or call.keywords else ""
    return replace(code, call, f"{function}({code.text_of(method.value)}{separator}{rest}")


def operator_span(code: PythonCode, left: ast.AST, right: ast.AST) -> tuple[int, int]:
    start = code.span(left).end
    gap = blank_script(code.text[start : code.span(right).start], Kind.PYTHON)
    filler = "() \t\r\n\\"
    return start + len(gap) - len(gap.lstrip(filler)), start + len(gap.rstrip(filler))


def operands(node: Operation) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def operator_as_function(code: PythonCode, node: Operation, function: str, *, named: bool = False) -> Edits:
    """`function(a, b)` for `a / b`, or if `named`, `function(a, "/", b)`. `a /= b` assigns the result."""
    left, right = operands(node)
    (start, end), (before, after) = code.span(node), operator_span(code, left, right)
    comma = f', "{code.text[before:after]}",' if named else ","
    if node.lineno == node.end_lineno:
        call = f"{function}({code.text_of(left)}{comma} {code.text_of(right)})"
    else:
        # The layout and its comments stay.
        split = start + len(blank_script(code.text[start:before], Kind.PYTHON).rstrip(" \t\r\n\\"))
        gap = code.text[split:before] if "\n" in code.text[split:before] else ""
        call = f"{function}({code.text[start:split]}{comma}{gap}{code.text[after:end]})"
    if isinstance(node, ast.BinOp):
        return (replace(code, node, call),)
    # The target is now read twice, and a call in it could give something else the second time.
    has_call = any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(left))
    return () if has_call else (replace(code, node, f"{code.text_of(left)} = {call}"),)


def with_defaults(code: PythonCode, call: ast.Call, keywords: str) -> Edit:
    return replace(code, call.func, f"{COMPAT}.with_defaults({code.text_of(call.func)}, {keywords})")


def _has_run(code: PythonCode, statement: ast.stmt, place: ast.AST) -> bool:
    """Whether every way to `place` passes `statement`. A function is taken to run once its file is loaded."""
    is_later = code.span(statement).end <= code.span(place).start or code.scope(place) is not code.scope(
        statement
    )
    return is_later and any(outer in code.block(statement) for outer in code.ancestors(place))


def reference(
    code: PythonCode, place: ast.AST, name: str, *, is_module: bool = False
) -> tuple[str, str] | None:
    """How to write the dotted `name` at `place`, and the module to import for it, if any.

    None where the file uses the needed name for something else.
    """
    module, _, member = name.rpartition(".")
    if module in (COMPAT, "builtins"):
        is_free = module == COMPAT or not code.bindings(member, place)
        return (name.removeprefix("builtins."), "") if is_free else None
    for local, imported in code.imports.items():
        bindings = code.bindings(local, place) if imported in (name, module) else []
        is_import = all(isinstance(binding, ast.alias) for binding in bindings)
        if is_import and any(_has_run(code, code.statement(binding), place) for binding in bindings):
            return local if imported == name else f"{local}.{member}", ""
    root = name.partition(".")[0]
    if code.bindings(root, place) and code.imports.get(root) != root:
        return None
    return name, name if is_module else module
