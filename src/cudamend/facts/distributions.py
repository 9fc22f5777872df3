"""Which distribution gives which module, as far as that is certain."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

FRAMEWORKS = ("torch", "tensorflow")
COMPANIONS = ("torchvision", "torchaudio")
"""Each of their releases is compiled for one PyTorch."""
BUILD_TOOLS = ("cython", "ninja", "pip", "setuptools", "wheel")
"""An old one fails with today's Python or PyTorch, and a new one changes no result."""
DROPPED_MODULES = {"pkg_resources": ("setuptools", "<82")}
"""Each with the releases that still hold it, for the uses that no rule ports."""

_PART_OF_A_FRAMEWORK = re.compile(r"(pytorch-)?triton|nvidia-(cu|nccl|nv(jit|shmem|tx)).*|cuda-toolkit")


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _by_module() -> dict[str, str]:
    namesakes = {module: canonicalize_name(module) for module in _table()["namesakes"].split()}
    spelled = {"Cython": "cython", "tensorboardX": "tensorboardx"}
    return {**namesakes, **spelled, **_table()["modules"]}


def distributions_of(module: str) -> list[str]:
    """What an import of this dotted name needs, outermost first."""
    parts = module.split(".")
    prefixes = (".".join(parts[: length + 1]) for length in range(len(parts)))
    return [_by_module()[prefix] for prefix in prefixes if prefix in _by_module()]


def usual_name(name: str) -> str:
    """The distribution under which the table knows `name`, which is canonical."""
    return "cupy" if re.fullmatch(r"cupy-cuda\d+x?", name) else str(_table()["synonyms"].get(name, name))


def belongs_to_a_framework(name: str) -> bool:
    """Once installed, it is never replaced: extensions are built against it."""
    return usual_name(name) in (*FRAMEWORKS, *COMPANIONS) or bool(_PART_OF_A_FRAMEWORK.fullmatch(name))
