"""What the rules for architecture lists share: which entries must go, and which must come."""

import re
from collections.abc import Collection

from cudamend.facts.gpus import DEFAULT_ARCH, Arch
from cudamend.target import Target
from cudamend.tree.conditions import Block, blocks_around
from cudamend.tree.index import Source
from cudamend.versions import dotted

CODE = "build-gpu-arch"
FAMILIES = {
    "Fermi": (20, 21),
    "Kepler": (30, 35),
    "Maxwell": (50, 52),
    "Pascal": (60, 61),
    "Volta": (70,),
    "Turing": (75,),
    "Ampere": (80, 86),
    "Ada": (89,),
    "Hopper": (90,),
    "Blackwell": (100, 120),
}
ROW_NAME = re.compile(rf"\b(?:(?i:{'|'.join(FAMILIES)})|Tesla|sm_?\d{{2,3}})\b")


def archs_in(text: str) -> list[Arch]:
    """The architectures that `text` names as `sm_NN`, `compute_NN` or `lto_NN`."""
    return [Arch(int(n), suffix) for n, suffix in re.findall(r"(?:sm|compute|lto)_(\d{2,3})([af]?)\b", text)]


def refused(archs: Collection[Arch], target: Target) -> list[Arch]:
    return sorted({arch for arch in archs if arch.number not in target.accepted_archs})


def lacking(archs: Collection[Arch], target: Target) -> list[Arch]:
    """The target's GPUs for which none of `archs` is machine code."""
    return [gpu for gpu in sorted(target.archs) if not any(arch.runs_on(gpu) for arch in archs)]


def ends_early(archs: Collection[Arch], target: Target) -> bool:
    """Whether the user named a GPU that is newer than all of `archs` and runs none of them."""
    return target.archs != (DEFAULT_ARCH,) and any(gpu > max(archs) for gpu in lacking(archs, target))


def row_around(source: Source, offset: int) -> Block | None:
    """The row of a table that holds `offset`: a branch that a family or architecture name selects."""
    return next((one for one in blocks_around(source, offset) if ROW_NAME.search(one.header.code)), None)


def complaint(gone: Collection[Arch], target: Target) -> str:
    if gone:
        return f"CUDA {dotted(target.cuda)} does not compile for {', '.join(f'sm_{arch}' for arch in gone)}"
    return f"the architecture list ends before sm_{max(target.archs)}"
