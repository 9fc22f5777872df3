"""Tests of a tensor's element type by the name of its class, which told it until PyTorch 0.4."""

import ast
import re
from collections.abc import Iterator

from cudamend.rules.python_edits import hit_at, operand, python_rule, replace
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import PythonCode, literal

_ELEMENT = re.compile(r"(?:Float|Double|Half|Long|Int|Short|Char|Byte)(?:Tensor)?")


@python_rule("torch-python-api", words=["torch"])
def find_class_name_tests(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.builtin_calls("type") if ").__name__" in source.text else ():
        name = code.parent(call)
        test = code.parent(name)
        if (
            getattr(name, "attr", "") != "__name__"
            or not isinstance(test, ast.Compare)
            or len(call.args) != 1
        ):
            continue
        is_search = test.comparators == [name] and isinstance(test.ops[0], ast.In | ast.NotIn)
        if is_search and _ELEMENT.fullmatch(str(literal(test.left))):
            edit = replace(code, name, f"{operand(code, call.args[0])}.type()")
            yield hit_at(code, name, "the class of every tensor is now named Tensor", edit, review=True)
