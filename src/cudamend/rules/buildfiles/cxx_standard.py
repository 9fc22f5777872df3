"""A pinned C++ standard that is older than a library of the tree allows."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from cudamend.facts.cuda import release_of
from cudamend.facts.cxx import standard_of
from cudamend.facts.torch import STANDARDS
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.cmakelists import read_cmake
from cudamend.tree.conditions import blocks_around, flags_matching
from cudamend.tree.dependencies import paths_under
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, tree_includes
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.statements import SCRIPTS
from cudamend.versions import padded

_PIN = (
    r"""(?:(?<![\w-])--?std[= ;](?:c|gnu)\+\+|/std:c\+\+|(?:CXX|CUDA)_STANDARD(?:(?::STRING)?=|\s+)"?)"""
    r"(98|03|0x|11|1y|14|1z|17)\b"
)
_PROPERTIES = ("CMAKE_CXX_STANDARD", "CMAKE_CUDA_STANDARD", "CXX_STANDARD", "CUDA_STANDARD")
_TORCH = "PyTorch"
_TORCH_WORDS = ("torch", "ATen")
_TAKES_TORCH = (
    r"(?i)find_package\s*\(\s*Torch\b|-ltorch|TORCH_(?:LIB|INC)|torch/(?:include|lib)\b|cpp_extension"
)


class _Demand(NamedTuple):
    standard: int
    library: str
    words: tuple[str, ...]
    header: str


@rule("build-cxx-standard", *SCRIPTS, words=("std", *_PROPERTIES, *(f"D{name}" for name in _PROPERTIES)))
def find_pinned_standards(source: Source, target: Target) -> Iterator[Hit]:
    folder = posixpath.dirname(source.path)
    for pin, _ in flags_matching(source, _PIN, target):
        for demand in source.tree.remember(_demands_of_tree):
            if demand.standard <= standard_of(pin[1]):
                break
            if demand.library == _TORCH and _leaves_torch_aside(source, pin.start()):
                continue
            if source.tree.remember(_applies_under, folder, demand):
                needed = demand.standard
                message = f"the build asks for C++{pin[1]}, and C++{needed} is needed for {demand.library}"
                yield Hit(pin.start(), message, edits=(Edit(*pin.span(1), str(needed)),))
                break


def _demands_of_tree(tree: SourceTree) -> list[_Demand]:
    """Those that the target's nvcc can meet, from the highest standard down."""
    demands = [
        demand
        for demand in _demands(tree.target)
        if demand.standard <= release_of(tree.target.cuda).max_standard
        and any(tree_includes(tree, word, demand.header) for word in demand.words)
    ]
    return sorted(demands, key=lambda demand: -demand.standard)


def _demands(target: Target) -> Iterator[_Demand]:
    for first, standard in STANDARDS:
        if target.torch >= first:
            yield _Demand(standard, _TORCH, _TORCH_WORDS, "(torch|ATen)/")
    if target.cuda >= (13,):
        yield _Demand(17, "CUDA 13's Thrust and CUB", ("thrust", "cub"), "(thrust|cub)/")
        yield _Demand(17, "CUDA 13's libcu++", ("cuda",), "cuda/(std/|atomic$|barrier$|pipeline$)")
    for release, standard in ((30, 17), (22, 14), (6, 11)):
        if _protobuf_release(target) >= release:
            yield _Demand(standard, "protobuf", ("protobuf",), "google/protobuf/")
    if target.library("glog") >= (0, 7):
        yield _Demand(14, "glog 0.7", ("glog",), "glog/")
    if target.library("boost") >= (1, 82):
        yield _Demand(14, "Boost.Math", ("boost",), "boost/math/")
    if target.library("opencv") >= (4,):
        yield _Demand(11, "OpenCV 4", ("opencv2",), "opencv2/")


def _protobuf_release(target: Target) -> int:
    """The C++ runtime 4.22 is also known as 22."""
    major, minor, _ = padded(target.library("protobuf"))
    return major if major > 20 else minor if major > 2 else 0


def _applies_under(tree: SourceTree, folder: str, demand: _Demand) -> bool:
    """A build file governs the sources under its folder. With none, one near the root governs them all."""
    paths = paths_under(tree, folder, Kind.C) if folder else []
    likely = set(tree.paths_with(demand.words, Kind.C))
    paths.sort(key=lambda path: path not in likely)
    seen = (name for path in paths for name in headers_seen(tree.c_source(path)))
    return any(re.match(demand.header, name) for name in seen) if paths else folder.count("/") < 2


def _leaves_torch_aside(script: Source, pin: int) -> bool:
    """Bindings for PyTorch are often a side part, with a build or a switch of their own."""
    around_pin = set(blocks_around(script, pin))
    requests = re.finditer(_TAKES_TORCH, script.code)
    if any(around_pin.issuperset(blocks_around(script, request.start())) for request in requests):
        return False
    tree, folder = script.tree, posixpath.dirname(script.path)
    if script.kind is Kind.CMAKE and tree.remember(_cmake_requires_torch):
        return False
    sources = paths_under(tree, folder, Kind.C) or tree.paths(Kind.C)
    users = set(tree.paths_with(_TORCH_WORDS, Kind.C)).intersection(sources)
    return len(users) < len(sources) / 2


def _cmake_requires_torch(tree: SourceTree) -> bool:
    project = read_cmake("", lambda path: tree.source(path).text if path in tree.kinds else None, {})
    searches = (call.arguments for call in project.calls if call.name == "find_package")
    return any(words[0] == "Torch" and "REQUIRED" in words for words in searches)
