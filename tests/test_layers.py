"""Imports run in one direction: from a package to those listed before it."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src/cudamend"
LAYERS = [
    "errors", "versions", "registry", "merging", "storage", "locks", "offline", "keeper", "process",
    "facts", "catalogue", "target", "settings", "compat",
    "machine", "inputs", "tree", "patch", "rules", "launch", "toolchain", "porting", "explain", "state",
    "watch", "packages",
    "systems", "frameworks", "planning", "mends", "verify", "doctor", "job", "export",
    "api", "cli", "__init__", "__main__",
]  # fmt: skip


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module == "cudamend":
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("cudamend."):
            yield node.module.split(".")[1]


def test_no_import_points_upwards():
    upwards = [
        (path.relative_to(SOURCE).as_posix(), package)
        for path in SOURCE.rglob("*.py")
        for package in imported_packages(path)
        if LAYERS.index(package) > LAYERS.index(path.relative_to(SOURCE).parts[0].removesuffix(".py"))
    ]
    assert upwards == []


def test_no_family_of_rules_imports_from_another():
    families = {path.parent.name for path in SOURCE.glob("rules/*/__init__.py")}
    crossings = [
        (path.relative_to(SOURCE).as_posix(), family)
        for path in SOURCE.glob("rules/**/*.py")
        for family in families - {path.parent.name}
        if f"from cudamend.rules.{family}." in path.read_text(encoding="utf-8")
    ]
    assert families and crossings == []


def imported_modules(path):
    """Also those that only type checking or a function imports."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_no_imports_run_in_a_circle():
    paths = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): path for path in SOURCE.rglob("*.py")
    }
    imports = {name: paths.keys() & set(imported_modules(path)) for name, path in paths.items()}
    assert len(list(TopologicalSorter(imports).static_order())) == len(paths)
