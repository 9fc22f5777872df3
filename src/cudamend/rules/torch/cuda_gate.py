"""A `setup.py` that builds its CUDA code only when it can see a GPU."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.rules.ffi_scripts import ffi_scripts
from cudamend.rules.python_source import bare_code, import_module
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source

_TEST = r"(?<![\w.])(?:torch\.)?cuda\.(?:is_available\(\s*\)|device_count\(\s*\)\s*>\s*0)"


@rule("torch-cuda-gate", Kind.PYTHON, words=["CUDAExtension", "create_extension"])
def find_gates(source: Source, target: Target) -> Iterator[Hit]:
    code = bare_code(source)
    is_script = "setup" in posixpath.basename(source.path) or re.search(r"\bsetup\s*\(", code)
    builds = (is_script and "CUDAExtension" in code) or source.path in ffi_scripts(source.tree)
    if not builds or "FORCE_CUDA" in source.code:
        return
    for test in re.finditer(_TEST, code):
        forced = f'{source.text[slice(*test.span())]} or os.getenv("FORCE_CUDA") == "1"'
        line = source.line_span(test.start())
        is_whole = re.search(
            r"(?:\b(?:if|elif|assert)|\w\s*=)\s*$", code[line.start : test.start()]
        ) and re.match(r"\s*(?:[:,]|$)", code[test.end() : line.end])
        edits = (
            Edit(*test.span(), forced if is_whole else f"({forced})"),
            *import_module(source, "os", test.start()),
        )
        yield Hit(test.start(), "without a GPU in sight, this leaves the CUDA code out of the build", edits)
