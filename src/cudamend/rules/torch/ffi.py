"""The Python side of `torch.utils.ffi`: build scripts, `setup.py`, and the packages that it generated."""

import ast
import posixpath
import re
from collections.abc import Iterator

from cudamend import compat
from cudamend.rules.ffi_scripts import NEW_MODULE, OLD_MODULE, ffi_scripts
from cudamend.rules.python_ast import Syntax, bindings, syntax_of
from cudamend.rules.python_source import remove_items
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.torch.ffi_wrappers import header_file, home_of
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.source import Source

_REMOVED = "torch.utils.ffi was removed in PyTorch 1.0"
_WRAPPER = "{name} = lambda function, ffi: function  # the module converts tensors itself"


@rule("torch-ffi", Kind.PYTHON, words=["ffi", NEW_MODULE, "cffi_modules"])
def find_ffi(source: Source, target: Target) -> Iterator[Hit]:
    if target.torch < (1,):
        return
    syntax, tree = syntax_of(source), source.tree
    if not syntax.module.body and OLD_MODULE in source.code:
        yield Hit(source.code.index(OLD_MODULE), f"{_REMOVED}, and Python 3 cannot read this file")
    for statement in syntax.imports:
        meanings = dict(bindings(statement))
        names = [*meanings.values(), *(alias.name for alias in statement.names)]
        start = syntax.span(statement).start
        if any(name == OLD_MODULE or name.startswith(f"{OLD_MODULE}.") for name in names):
            yield _ported_import(syntax, statement)
        elif any(name.partition(".")[0] == NEW_MODULE for name in names) and ffi_scripts(tree):
            yield Hit(
                start, "the files that stand in for torch.utils.ffi are out of date", files=_files(tree)
            )
    if ffi_scripts(tree):
        yield from _setup_keywords(syntax)


def _ported_import(syntax: Syntax, statement: ast.Import | ast.ImportFrom) -> Hit:
    span, tree = syntax.span(statement), syntax.source.tree
    lines = _successor(syntax, statement) if ffi_scripts(tree) else None
    text = syntax.lines_for(statement, lines) if lines else None
    if text is None:
        reason = "this use of it has no port" if ffi_scripts(tree) else "no script here builds the extension"
        return Hit(span.start, f"{_REMOVED}, and {reason}")
    edits = [Edit(*span, text)]
    if isinstance(statement, ast.Import) and not statement.names[0].asname:
        uses = (node for node in syntax.nodes if isinstance(node, ast.Attribute))
        edits += [Edit(*syntax.span(use), NEW_MODULE) for use in uses if syntax.full_name(use) == OLD_MODULE]
    return Hit(span.start, _REMOVED, tuple(edits), files=_files(tree))


def _successor(syntax: Syntax, statement: ast.Import | ast.ImportFrom) -> list[str] | None:
    """The lines that take the statement's place."""
    lines, imports = [], []
    for alias, (name, meaning) in zip(statement.names, bindings(statement), strict=True):
        if meaning == f"{OLD_MODULE}._wrap_function":
            # The old import also loaded PyTorch, whose CUDA libraries the module should share.
            lines += ["import torch", _WRAPPER.format(name=name)]
        elif meaning == f"{OLD_MODULE}.create_extension":
            imports.append(f"from {NEW_MODULE} import {ast.unparse(alias)}")
        elif meaning == OLD_MODULE:
            imports.append(f"import {NEW_MODULE} as {name}")
        elif alias.name == OLD_MODULE:
            imports += ["import torch", f"import {NEW_MODULE}"]
        else:
            return None
    return [*(_search_path(syntax.source) if imports else ()), *imports, *lines]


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


def _setup_keywords(syntax: Syntax) -> Iterator[Hit]:
    """cffi's keyword for `setup()` takes only cffi's own objects."""
    source = syntax.source
    for call in syntax.calls():
        keywords = {keyword.arg: keyword for keyword in call.keywords}
        modules = keywords.get("cffi_modules")
        if not modules or not _names_a_script(source.tree, modules.value):
            continue
        start, end = syntax.span(modules)
        statement: ast.AST = call
        while not isinstance(statement, ast.stmt):
            statement = syntax.parents[statement]
        opening = syntax.lines_for(statement, [*_search_path(source), f"import {NEW_MODULE}", ""])
        if opening is None or "ext_modules" in keywords:
            yield Hit(start, f"{_REMOVED}; pass {NEW_MODULE}.ext_modules(...) as ext_modules instead of this")
            continue
        top = syntax.span(statement).start
        edits = [
            Edit(top, top, opening),
            Edit(start, syntax.span(modules.value).start, f"ext_modules={NEW_MODULE}.ext_modules("),
            Edit(end, end, ")"),
        ]
        # setuptools would download these before it builds.
        required = keywords.get("setup_requires")
        for item in required.value.elts if required and isinstance(required.value, ast.List) else ():
            if isinstance(item, ast.Constant) and re.match(r"cffi\b", str(item.value)):
                edits += remove_items(source, [syntax.span(item)])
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
