"""`yaml.load` without a loader."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cudamend.rules.python_edits import add_argument, hit_at, python_rule, rename_attribute
from cudamend.rules.python_guards import is_guarded
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import COMPAT, PythonCode, omits, parse

FULL_LOADER = f"{COMPAT}.full_loader()"
_BEYOND_PLAIN_DATA = ("yaml.dump", "yaml.dump_all", "yaml.add_constructor", "yaml.add_implicit_resolver")


@python_rule("python-yaml-loader", words=["yaml"])
def find_missing_loaders(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("yaml.load", "yaml.load_all"):
        if not omits(call, 1, "Loader") or is_guarded(source, code, call):
            continue
        if isinstance(call.func, ast.Attribute) and not source.tree.remember(_may_have_tags):
            edit = rename_attribute(code, call.func, f"safe_{call.func.attr}")
        else:
            edit = add_argument(code, call, f"Loader={FULL_LOADER}")
        yield hit_at(code, call, "PyYAML 6 wants to be told which loader to use", edit)


def _may_have_tags(tree: SourceTree) -> bool:
    """Whether the tree writes, declares or holds YAML that the safe loader refuses."""
    for path in tree.paths_with(["yaml"], Kind.PYTHON):
        code = parse(tree.source(path).text)
        if isinstance(code, PythonCode) and (
            any(code.calls(*_BEYOND_PLAIN_DATA)) or "YAMLObject" in code.text
        ):
            return True
    for folder, folders, names in os.walk(tree.root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (Path(folder, name) for name in names if name.endswith((".yml", ".yaml"))):
            with suppress(OSError):
                if file.is_file() and b"!!python/" in file.read_bytes():
                    return True
    return False
