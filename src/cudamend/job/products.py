"""Collects what a build made, and judges whether it is current and what was meant."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from cudamend.job import clangd, staleness
from cudamend.launch import commands
from cudamend.launch.provenance import Provenance
from cudamend.patch import journal
from cudamend.planning.plan import Plan
from cudamend.storage import state_path, write_atomically
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies, roles
from cudamend.tree.index import SourceTree
from cudamend.verify.model import Check, Expectation

DATABASE = "compile_commands.json"


@dataclass(frozen=True)
class Products:
    current: list[Path]
    outdated: dict[Path, str]
    """Each with the reason."""
    to_remake: list[Path]
    """The outdated products, and what is outdated in them."""


def collect(
    tree: SourceTree, known: Provenance, earlier: Collection[Path], plan: Plan, started: float
) -> Products:
    """`earlier` are the products of the last build, and `started` is when this one began."""
    linked = known.products()
    goals = (tree.root / path for procedure in plan.procedures for path in procedure.goals)
    earlier = [*earlier, *(path.resolve() for path in goals if staleness.was_passed_over(path))]
    # A build may move what it linked, and setuptools copies a module to its package.
    wanted = {path.name for path in linked if path.suffix == ".so" or not path.exists()} - {"a.out"}
    namesakes = [path for path in staleness.files_under(tree.root) if path.name in wanted] if wanted else []
    copies = [path for path in namesakes if known.knows(path) and "CMakeFiles" not in path.parts]
    current, outdated, to_remake = [], {}, set[Path]()
    for path in sorted(
        {path for path in (*linked, *copies, *earlier) if path.suffix != ".whl" and path.is_file()}
    ):
        foreign = [part for part in known.ingredients(path) if _is_foreign_object(tree, known, part)]
        reason = known.fault_of(path) or next(
            (f"{part.name} was not made by the toolchain" for part in foreign), None
        )
        if reason:
            outdated[path] = reason
            made = (part for part in known.ingredients(path) if part in known.latest and part.is_file())
            to_remake |= {path, *foreign, *(part for part in made if known.fault_of(part))}
        else:
            current.append(path)
    patterns = (pattern for procedure in plan.procedures for pattern in procedure.outputs)
    packaged = [
        path for pattern in patterns for path in tree.root.glob(pattern) if path.stat().st_mtime >= started
    ]
    movable = (path for path in to_remake if path.is_relative_to(tree.root) or path in known.latest)
    return Products(sorted({*current, *packaged}), outdated, sorted(movable))


def _is_foreign_object(tree: SourceTree, known: Provenance, path: Path) -> bool:
    """An object of unknown origin whose source is there. One without a source came ready-made.

    A build may have another compiler for the host, but only the toolchain's nvcc has the right architectures.
    """
    if path.suffix != ".o" or known.knows(path) or path in known.latest or not path.is_file():
        return False
    sources = roles.files_named(tree, re.escape(path.name.partition(".")[0]) + r"\.(c|cc|cpp|cxx|cu)")
    is_for_gpu = all(name.endswith(".cu") for name in sources)
    return bool(sources) and (is_for_gpu or staleness.was_passed_over(path))


def write_database(root: Path, known: Provenance, toolchain: Toolchain) -> None:
    """At the root, unless the user has their own there."""
    if not any(command.sources for command in known.commands):
        return
    database, path = commands.compilation_database(known.commands), root / DATABASE
    is_theirs = path.is_symlink() or (path.exists() and not journal.is_untouched_addition(root, DATABASE))
    if is_theirs:
        write_atomically(state_path(root, DATABASE), database)
    else:
        journal.apply(root, {DATABASE: database})
    clangd.describe(root, known.commands, toolchain, only_cuda=is_theirs)


def expectation(tree: SourceTree, plan: Plan) -> Expectation:
    needs, builders = plan.project.needs, plan.project.builders
    has_kernels = needs.gpu and any(dependencies.has_kernels(tree, builder.folder) for builder in builders)
    return Expectation(plan.job.toolchain.archs, needs.cudnn and needs.links_cudnn, has_kernels)


def inspect(root: Path, found: Products, expected: Expectation) -> list[Check]:
    from cudamend.verify import inspection
    from cudamend.verify.product import some

    if found.outdated:
        reasons = (
            f"{os.path.relpath(path, root)} is outdated: {why}" for path, why in found.outdated.items()
        )
        names = tuple(map(str, found.to_remake))
        return [Check("origin", "failed", some(reasons, "; "), "build-stale-product", names)]
    binaries: Sequence[Path] = [path for path in found.current if path.suffix != ".whl"]
    if not binaries:
        detail = "the build ran no compiler of the toolchain, so nothing was built for the GPU"
        return [Check("products", "failed", detail, "build-no-product")]
    return inspection.inspect(binaries, expected, tree=root)
