"""Runs the rules for C and CUDA on kernels that stand in strings."""

import ast
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cudamend.rules.archs import archs_in, complaint, refused
from cudamend.rules.headerless import without_headers
from cudamend.rules.python_edits import python_rule
from cudamend.rules.rule import Edit, Hit, Rule, all_rules
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.kernel_strings import COMPILER_WORDS, KernelString, compiles_strings, kernel_strings
from cudamend.tree.python_code import PythonCode

_CODE = "cuda-kernel-string"
_NAME = "kernel.cu"
# `load_inline` puts this first.
_ATEN = "#include <torch/extension.h>\n"
_ARCH_OPTION = re.compile(r"(?:(?:-arch|--gpu-architecture)[= ])?(?:sm|compute)_(\d+)")


@python_rule(_CODE, words=["__global__", "__device__", *COMPILER_WORDS])
def find_in_kernels(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    prelude = _ATEN if "load_inline" in source.text else ""
    for string in kernel_strings(code) if compiles_strings(source.tree) else ():
        for rule, hit in _hits(prelude + string.text, target):
            place = string.places[max(hit.offset - len(prelude), 0)].start
            edits = _edits(source, string, without_headers(hit), len(prelude))
            yield Hit(place, f"{hit.message} ({rule.code})", edits, safety=hit.safety)


@python_rule(_CODE, words=COMPILER_WORDS)
def find_arch_options(_source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for node in code.nodes(ast.Constant):
        option = _ARCH_OPTION.fullmatch(node.value) if isinstance(node.value, str) else None
        is_passed = option and (option[0][0] == "-" or getattr(code.parent(node), "arg", "") == "arch")
        if option and is_passed and (gone := refused(archs_in(option[0]), target)):
            text = code.text_of(node).replace(f"_{option[1]}", f"_{min(target.archs)}")
            yield Hit(code.span(node).start, complaint(gone, target), (Edit(*code.span(node), text),))


def _hits(text: str, target: Target) -> list[tuple[Rule, Hit]]:
    with tempfile.TemporaryDirectory() as empty:
        tree = SourceTree(Path(empty), target)
    tree.change({_NAME: text.encode("latin-1")})
    rules = [
        rule for rule in all_rules() if Kind.C in rule.kinds and rule.code.startswith(("cuda-", "torch-"))
    ]
    concerned = [rule for rule in rules if rule.words is None or tree.paths_with(rule.words)]
    return [(rule, hit) for rule in concerned for hit in rule.find(tree.source(_NAME), target)]


def _edits(source: Source, string: KernelString, hit: Hit, shift: int) -> tuple[Edit, ...]:
    edits = []
    for start, end, text in hit.rewrite() if hit.rewrite else hit.edits:
        change = string.in_file(start - shift, end - shift, text) if start >= shift else None
        if change is None:
            return ()
        edits.append(Edit(change[0], change[1], change[2].replace("\n", source.newline(change[0]))))
    return tuple(edits)
