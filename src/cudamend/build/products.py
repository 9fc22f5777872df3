"""Collects what a build made, and judges whether it is what was meant."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from cudamend.builders.builder import Builder, Plan
from cudamend.built import commands
from cudamend.patch import journal
from cudamend.storage import state_path, write_atomically
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.verify.model import Check, Expectation

DATABASE = "compile_commands.json"


def collect(root: Path, plans: Iterable[Plan]) -> list[Path]:
    """Also writes the compilation database: at the root, unless the user has their own there."""
    recorded = commands.compact(root)
    if any(command.sources for command in recorded):
        database = commands.compilation_database(recorded)
        theirs = (root / DATABASE).is_symlink() or (
            (root / DATABASE).exists() and not journal.is_untouched_addition(root, DATABASE)
        )
        if theirs:
            write_atomically(state_path(root, DATABASE), database)
        else:
            journal.apply(root, {DATABASE: database})
    packaged = [path for plan in plans for pattern in plan.outputs for path in root.glob(pattern)]
    return sorted({*commands.products(root, recorded), *packaged})


def has_kernels(tree: SourceTree, builders: Sequence[Builder]) -> bool:
    built = {path for builder in builders for path in dependencies.paths_under(tree, builder.folder, Kind.C)}
    paths = [path for path in tree.paths_with(["__global__"], Kind.C) if path.endswith((".cu", ".cuh"))]
    return any(next(tree.c_source(path).words(["__global__"]), None) for path in paths if path in built)


def digest(artifacts: Iterable[Path], expected: Expectation, view: Path) -> str:
    stamps = [(str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in artifacts]
    return hashlib.sha256(repr((stamps, expected, view)).encode()).hexdigest()


def inspect(root: Path, artifacts: Sequence[Path], expected: Expectation) -> list[Check]:
    from cudamend.verify import inspection

    if not artifacts:
        detail = "the build ran no compiler of the toolchain, so nothing was built for the GPU"
        return [Check("products", "failed", detail, "build-no-product")]
    return inspection.inspect([path for path in artifacts if path.suffix != ".whl"], expected, tree=root)
