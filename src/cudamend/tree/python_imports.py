"""What a tree's Python imports, which of it is the tree's own, and where its programs start."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cudamend.tree import roles
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.python_code import PythonCode, parse

_PROGRAM = re.compile(r"(train|main|demo|run|test|eval|infer|detect|predict|generate|render)\w*\.py")
_PROGRAM_ORDER = ("train", "main", "demo", "run")
_TOLD = re.compile(r"\bpython[\d.]*\s+(?:-u\s+)?(?:\./)?([\w/.-]+\.py)\b")
_NO_PROGRAM = re.compile(r"(setup|build|install|conftest|_)\w*\.py")


class Imported(NamedTuple):
    module: str
    """Dotted, with the name that `from` takes from it."""
    path: str


def imports_of(tree: SourceTree, path: str) -> list[str]:
    """The absolute imports that a file cannot do without."""
    return tree.remember(_imports_of, path)


def _imports_of(tree: SourceTree, path: str) -> list[str]:
    source = tree.source(path)
    code = parse(source.text)
    if isinstance(code, PythonCode):
        return list(_names(code.root.body))
    # Python 2, whose import lines still parse one by one.
    lines = (parse(line) for line in source.code.splitlines() if line.startswith(("import ", "from ")))
    return [name for line in lines if isinstance(line, PythonCode) for name in _names(line.root.body)]


def _names(statements: Sequence[ast.stmt]) -> Iterator[str]:
    for statement in statements:
        match statement:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=0):
                yield from (f"{module}.{alias.name}".removesuffix(".*") for alias in aliases)
            case ast.Try(body=body, handlers=handlers):
                if all(isinstance(handler.body[-1], ast.Raise) for handler in handlers):
                    yield from _names(body)


def project_files(tree: SourceTree) -> list[str]:
    """The project's Python without tests and examples, with the packages of others that it imports."""
    return tree.remember(_project_files)


def _project_files(tree: SourceTree) -> list[str]:
    def is_run(path: str) -> bool:
        role = roles.role_of(tree, path)
        if role is not roles.Role.VENDORED:
            return role is roles.Role.PROJECT
        return is_package(tree, posixpath.dirname(path)) and roles.is_imported(
            tree, roles.vendored_folder(tree, path) or ""
        )

    return list(dict.fromkeys([*programs(tree), *filter(is_run, tree.paths(Kind.PYTHON))]))


def is_package(tree: SourceTree, folder: str) -> bool:
    return bool(folder) and f"{folder}/__init__.py" in tree.kinds


def foreign_imports(tree: SourceTree, paths: Iterable[str]) -> list[Imported]:
    """Those that neither the standard library nor the tree can satisfy."""
    found = []
    for path in paths:
        for module in imports_of(tree, path):
            top = module.partition(".")[0]
            homes = homes_of(tree, top)
            is_own = posixpath.dirname(path) in homes or not all(is_package(tree, home) for home in homes)
            # `wandb.py` inside a package that imports wandb means the other one.
            is_itself = posixpath.basename(path) == f"{top}.py" and len(homes) == 1
            if (is_itself or not is_own) and top not in sys.stdlib_module_names:
                found.append(Imported(module, path))
    return found


def homes_of(tree: SourceTree, name: str) -> set[str]:
    """The folders that hold a module or a folder of Python with this name."""
    return tree.remember(_homes).get(name, set())


def _homes(tree: SourceTree) -> dict[str, set[str]]:
    homes: dict[str, set[str]] = {}
    for path in tree.paths(Kind.PYTHON, Kind.CYTHON):
        parts = posixpath.splitext(path)[0].split("/")
        for depth, name in enumerate(parts):
            homes.setdefault(name, set()).add("/".join(parts[:depth]))
    return homes


def runs_on(tree: SourceTree, module: str) -> bool:
    """Whether a framework is what the project is written in, as opposed to what one of its tools needs."""
    if not tree.paths_with([module], Kind.PYTHON):
        return False
    files = project_files(tree)
    naming = set(tree.paths_with([module], Kind.PYTHON)).intersection(files)
    users = {
        found.path for found in foreign_imports(tree, naming) if found.module.partition(".")[0] == module
    }
    return bool(users) and 4 * len(users) >= len(files)


def programs(tree: SourceTree) -> list[str]:
    """The scripts that users start, the likeliest first."""
    return tree.remember(_programs)


def _programs(tree: SourceTree) -> list[str]:
    told = [posixpath.normpath(path) for path in _TOLD.findall(roles.instructions(tree, ""))]
    usual = [
        path
        for path in tree.paths(Kind.PYTHON)
        if _PROGRAM.fullmatch(posixpath.basename(path))
        and posixpath.dirname(path) in ("", "tools", "scripts", "src")
        and not is_package(tree, posixpath.dirname(path))
    ]

    def is_program(path: str) -> bool:
        is_own = path in tree.kinds and not roles.vendored_folder(tree, path)
        return is_own and not _NO_PROGRAM.fullmatch(posixpath.basename(path))

    def rank(path: str) -> tuple[int, bool, int, int]:
        starts = (
            number for number, word in enumerate(_PROGRAM_ORDER) if posixpath.basename(path).startswith(word)
        )
        return next(starts, len(_PROGRAM_ORDER)), path not in told, path.count("/"), len(path)

    return sorted(filter(is_program, dict.fromkeys([*told, *usual])), key=rank)
