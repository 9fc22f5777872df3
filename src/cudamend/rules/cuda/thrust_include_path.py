"""Thrust and CUB in files for the host compiler, which does not look in CUDA 13's `include/cccl`."""

import re
from collections.abc import Iterator

from cudamend.rules.includes import removal
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import includers, is_in_tree, visible
from cudamend.tree.index import CSource, Source, SourceTree
from cudamend.tree.preprocessor import Include

_CODE = "cuda-thrust-include-path"
_LIBRARIES = ("thrust", "cub")
_MOVED = "CUDA 13 moved Thrust and CUB to include/cccl, where the host compiler does not look"
_HOST_SOURCE = (".cpp", ".cc", ".cxx", ".c++")
# A build that uses one of these gets the folder from CMake, or has seen to it.
_PROVIDED = ("cccl", "CCCL", "CUDAToolkit")

_MAKE_FOLDER = (
    r"(?i)(?<![^\s=])(?P<flag>-(?:I|isystem)\s*)?"
    r"(?:[\w$(){}./-]*cuda[\w$(){}./-]*include\b|\$[({](?P<variable>CUDA_?INC\w*)[)}])(?=/?(?:\s|$))"
)
_CMAKE_FOLDER = (
    r"(?i)\b(?:(?:target_)?include_directories\s*\(|list\s*\(\s*APPEND\s+\w*INC\w*)[^()]*?"
    r"(?P<folder>\$\{(?:CUDA_INCLUDE_DIRS|CUDA_TOOLKIT_INCLUDE|CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES)\}"
    r'|[\w${}./-]*cuda[\w${}./-]*/include\b)"?(?=[\s)])'
)


@rule(_CODE, Kind.C, words=_LIBRARIES)
def find_host_includes(source: CSource, target: Target) -> Iterator[Hit]:
    tree = source.tree
    includes = _moved_includes(source) if target.cuda >= (13,) else []
    if not includes or tree.paths_with(_PROVIDED, Kind.MAKE, Kind.CMAKE, Kind.PYTHON, Kind.SHELL):
        return
    if _is_unused(source):
        for include in includes:
            edits = (removal(source, include),)
            yield Hit(include.line.start, f"{_MOVED}; this file uses neither", edits, safety="review")
    elif _reaches_host_compiler(source) and not tree.remember(_has_place_for_the_folder):
        yield Hit(includes[0].line.start, f"{_MOVED}; add that folder to its include path")


@rule(_CODE, Kind.MAKE, Kind.CMAKE, words=None)
def find_include_paths(source: Source, target: Target) -> Iterator[Hit]:
    if target.cuda >= (13,) and source.tree.remember(_host_needs_the_folder):
        yield from (Hit(edit.start, _MOVED, (edit,)) for edit in _additions(source))


def _moved_includes(source: CSource) -> list[Include]:
    return [
        include
        for include in source.includes
        if include.name.partition("/")[0] in _LIBRARIES
        and not is_in_tree(source, include.name)
        and not any("CUDACC" in branch.opening for branch in source.branches_around(include.line.start))
    ]


def _is_unused(source: CSource) -> bool:
    """Only where a header of the tree is left to bring in the CUDA runtime and the standard library."""
    if not source.path.endswith(_HOST_SOURCE):
        return False
    use = r"\b(?:thrust|cub)\s*::|\bnamespace\s+(?:thrust|cub)\b|\b(?:THRUST|CUB)_"
    users = (other for other in source.tree.c_sources_with(_LIBRARIES) if re.search(use, other.code))
    return any(is_in_tree(source, include.name) for include in source.includes) and not visible(source, users)


def _reaches_host_compiler(source: CSource) -> bool:
    seen, pending = {source.path}, [source]
    while pending:
        current = pending.pop()
        if current.path.endswith(_HOST_SOURCE):
            return True
        found = (
            []
            if current.path.endswith(".cu")
            else [one for one, _ in includers(current) if one.path not in seen]
        )
        seen.update(one.path for one in found)
        pending += found
    return False


def _host_needs_the_folder(tree: SourceTree) -> bool:
    return any(map(_needs_the_folder, tree.c_sources_with(_LIBRARIES)))


def _has_place_for_the_folder(tree: SourceTree) -> bool:
    return any(_additions(tree.source(path)) for path in tree.paths(Kind.MAKE, Kind.CMAKE))


def _needs_the_folder(source: CSource) -> bool:
    return bool(_moved_includes(source)) and not _is_unused(source) and _reaches_host_compiler(source)


def _additions(build: Source) -> list[Edit]:
    """Names the `cccl` folder after each mention of the toolkit's include folder in a search path."""
    code = build.code
    if "cuda" not in code.lower() or any(word in code for word in _PROVIDED):
        return []
    if build.kind is Kind.CMAKE:
        return [Edit(m.end(), m.end(), f" {m['folder']}/cccl") for m in re.finditer(_CMAKE_FOLDER, code)]
    edits = []
    for found in re.finditer(_MAKE_FOLDER, code):
        line = code[build.line_span(found.start()).start : found.start()]
        in_folder_list = re.match(r"\s*\w*INC\w*(?:DIR|PATH)S\s*[:+?]?=", line)
        holds_flags = found["variable"] and re.search(rf"\b{found['variable']}\s*[:+?]?=\s*-", code)
        if (found["flag"] or in_folder_list) and not holds_flags:
            end = found.end() + code.startswith("/", found.end())
            edits.append(Edit(end, end, f" {found[0]}/cccl"))
    return edits
