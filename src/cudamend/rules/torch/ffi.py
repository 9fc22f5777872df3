"""The Python side of `torch.utils.ffi`: build scripts, `setup.py`, and the packages that it generated."""

import ast
import posixpath
import re
from collections.abc import Iterator

from cudamend import compat
from cudamend.rules.ffi_scripts import NEW_MODULE, OLD_MODULE, ffi_scripts
from cudamend.rules.generated_imports import in_place_of
from cudamend.rules.python_edits import python_rule
from cudamend.rules.python_source import remove_items
from cudamend.rules.rule import Edit, Hit
from cudamend.rules.torch.ffi_wrappers import header_file, home_of
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import PythonCode, keyword, local_name

_Import = ast.Import | ast.ImportFrom
_REMOVED = "torch.utils.ffi was removed in PyTorch 1.0"
_WRAPPER = "{name} = lambda function, ffi: function  # the module converts tensors itself"


@python_rule("torch-ffi", words=["ffi", NEW_MODULE, "cffi_modules"])
def find_ffi(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    if target.torch < (1,):
        return
    tree = source.tree
    statements: list[_Import] = [*code.nodes(ast.Import), *code.nodes(ast.ImportFrom)]
    for statement in statements:
        names = [f"{_full_name(statement, alias)}." for alias in statement.names]
        if any(name.startswith(f"{OLD_MODULE}.") for name in names):
            yield _ported_import(source, code, statement)
        elif any(name.startswith(f"{NEW_MODULE}.") for name in names) and ffi_scripts(tree):
            message = "the files that stand in for torch.utils.ffi are out of date"
            yield Hit(code.span(statement).start, message, files=_files(tree))
    if ffi_scripts(tree):
        yield from _setup_keywords(source, code)


def _full_name(statement: _Import, alias: ast.alias) -> str:
    return f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name


def _ported_import(source: Source, code: PythonCode, statement: _Import) -> Hit:
    start, tree = code.span(statement).start, source.tree
    edits = in_place_of(source, code, statement, _successor(source, statement) if ffi_scripts(tree) else [])
    if not edits:
        reason = "this use of it has no port" if ffi_scripts(tree) else "no script here builds the extension"
        return Hit(start, f"{_REMOVED}, and {reason}")
    if isinstance(statement, ast.Import):
        uses = (use for use in code.nodes(ast.Attribute) if code.qualified(use) == OLD_MODULE)
        edits += tuple(Edit(*code.span(use), NEW_MODULE) for use in uses)
    return Hit(start, _REMOVED, edits, files=_files(tree))


def _successor(source: Source, statement: _Import) -> list[str]:
    """The lines that take the statement's place, if it has a port."""
    lines, imports = [], []
    for alias in statement.names:
        name = _full_name(statement, alias)
        if name == f"{OLD_MODULE}._wrap_function":
            # The old import also loaded PyTorch, whose CUDA libraries the module should share.
            lines += ["import torch", _WRAPPER.format(name=local_name(alias))]
        elif name == f"{OLD_MODULE}.create_extension":
            imports.append(f"from {NEW_MODULE} import {ast.unparse(alias)}")
        elif alias.name == OLD_MODULE and not alias.asname:
            imports += ["import torch", f"import {NEW_MODULE}"]
        elif name == OLD_MODULE:
            imports.append(f"import {NEW_MODULE} as {local_name(alias)}")
        else:
            return []
    return [*(_search_path(source) if imports else ()), *imports, *lines]


def _search_path(source: Source) -> list[str]:
    """A script finds the modules of its own folder, but `setup.py` may run it from another."""
    tree, folder = source.tree, posixpath.dirname(source.path)
    way = posixpath.relpath(f"/{home_of(tree)}", f"/{folder}")
    is_run_from_elsewhere = any(
        posixpath.dirname(path) != folder for path in tree.paths_with(["cffi_modules"], Kind.PYTHON)
    )
    if way == "." and not is_run_from_elsewhere:
        return []
    return [
        "import os, sys",
        f"sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), {way!a}))",
    ]


def _setup_keywords(source: Source, code: PythonCode) -> Iterator[Hit]:
    """cffi's keyword for `setup()` takes only cffi's own objects."""
    for call in code.nodes(ast.Call):
        modules = keyword(call, "cffi_modules")
        if not modules or not _names_a_script(source.tree, modules.value):
            continue
        (start, end), statement = code.span(modules), code.statement(call)
        opening = in_place_of(source, code, statement, [*_search_path(source), f"import {NEW_MODULE}", ""])
        if not opening or keyword(call, "ext_modules"):
            yield Hit(start, f"{_REMOVED}; pass {NEW_MODULE}.ext_modules(...) as ext_modules instead of this")
            continue
        edits = [
            opening[0]._replace(end=opening[0].start),
            Edit(start, code.span(modules.value).start, f"ext_modules={NEW_MODULE}.ext_modules("),
            Edit(end, end, ")"),
        ]
        # setuptools would download these before it builds.
        required = keyword(call, "setup_requires")
        for item in required.value.elts if required and isinstance(required.value, ast.List) else ():
            if isinstance(item, ast.Constant) and re.match(r"cffi\b", str(item.value)):
                edits += remove_items(source, [code.span(item)])
        yield Hit(start, f"{_REMOVED}, and cffi cannot build what replaces it", tuple(edits))


def _names_a_script(tree: SourceTree, entries: ast.expr) -> bool:
    scripts = {posixpath.basename(script) for script in ffi_scripts(tree)}
    texts = (str(node.value) for node in ast.walk(entries) if isinstance(node, ast.Constant))
    return any(posixpath.basename(text.partition(":")[0]) in scripts for text in texts)


def _files(tree: SourceTree) -> tuple[tuple[str, bytes], ...]:
    home = home_of(tree)
    modules = [
        (posixpath.join(home, f"cudamend_{name}.py"), compat.render_module(name)) for name in ("ffi", "th")
    ]
    return (*modules, header_file(tree))
