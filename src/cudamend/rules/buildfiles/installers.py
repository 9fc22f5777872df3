"""Scripts that set up a machine or build other software. Their architectures are not the tree's."""

import posixpath
import re

from cudamend.facts.gpus import JETSON_ARCHS
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree

_FETCHES_SOURCE = re.compile(
    r"\bgit\s+clone\b|\b(?:wget|curl)\b(?:.*\\\r?\n)*.*\.(?:zip|tgz|tar)\b|\bapt(?:-get)?\s+source\b"
)
_JETSON = re.compile(r"(?i)(?<![a-z])(?:jetson|jetpack|tegra|xavier|orin|t[kx][12])(?![a-z])")


def is_installer(source: Source, target: Target) -> bool:
    if source.kind not in (Kind.SHELL, Kind.BATCH):
        return False
    named = set(re.findall(r"[\w.+-]+", source.code))
    if re.search(r"\bnvcc\b", source.code) or not named.isdisjoint(source.tree.remember(_own_sources)):
        return False
    is_for_a_jetson = any(arch.number in JETSON_ARCHS for arch in target.archs)
    return bool(_FETCHES_SOURCE.search(source.code) or (_JETSON.search(source.path) and not is_for_a_jetson))


def _own_sources(tree: SourceTree) -> set[str]:
    return {posixpath.basename(path) for path in tree.kinds if path.endswith((".cu", "setup.py"))}
