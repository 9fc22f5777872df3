"""Decides what to change after a failure. Each answer differs from the last attempt, so the loop ends."""

import glob
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cudamend.build.places import Places
from cudamend.built.state import Lessons
from cudamend.explain.model import Explanation
from cudamend.facts.libraries import BLAS_LIBRARIES, library_for
from cudamend.facts.symbols import Product, lifetime
from cudamend.toolchain.request import Request
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.index import CompiledLines, SourceTree

_OLDEST_INSTALLABLE_GCC = 9
_THRUST_HEADER = re.compile(r"(^|/)(cccl|cub|thrust)/")
_BUNDLED = re.compile(r"(?:(.*)/)?(?:cub/util_namespace\.cuh|thrust/version\.h)")
_MIXED_LIBRARIES = ("conda-shadowing", "cxx11-abi", "protobuf-mismatch", "glibc-vs-nvcc")


@dataclass(frozen=True)
class Attempt:
    """How one try at the build is made."""

    lessons: Lessons
    jobs: int
    started: float = field(default_factory=time.time)
    afresh: bool = False
    """Caches were cleared for this or an earlier try."""
    raced_headers: frozenset[str] = frozenset()
    compiled_lines: CompiledLines = field(default_factory=dict)


@dataclass(frozen=True)
class Recovery:
    attempt: Attempt
    action: str


def recover(
    explanation: Explanation,
    attempt: Attempt,
    request: Request,
    toolchain: Toolchain,
    tree: SourceTree,
    newly_portable: Callable[[Places], CompiledLines],
) -> Recovery | None:
    """`newly_portable` gives the places of the log's errors, if rules can port more once told of them."""
    lessons = attempt.lessons

    def learn(action: str, changed: Lessons) -> Recovery:
        return Recovery(replace(attempt, lessons=changed), action)

    for diagnosis in explanation.diagnoses:
        cause, details = diagnosis.cause, diagnosis.details
        if cause == "compiler-out-of-memory" and attempt.jobs > 1:
            return Recovery(replace(attempt, jobs=attempt.jobs // 2), f"going on with -j{attempt.jobs // 2}")
        if cause == "cmake-stale-cache" and not attempt.afresh:
            return Recovery(replace(attempt, afresh=True), "clearing the stale build cache")
        if cause == "cxx-standard" and (standard := int(details.get("standard") or 17)) > lessons.standard:
            return learn(f"raising the standard to C++{standard}", replace(lessons, standard=standard))
        if cause == "host-compiler-too-new" and not lessons.max_gcc:
            newest = min(int(details.get("max_gcc") or 99), toolchain.gcc[0] - 1)
            if newest >= _OLDEST_INSTALLABLE_GCC:
                return learn(f"changing to gcc {newest} or older", replace(lessons, max_gcc=newest))
        if cause in _MIXED_LIBRARIES and not toolchain.isolated:
            return learn(
                "taking the compiler and libraries from conda-forge", replace(lessons, own_compiler=True)
            )
    has_blas = any(name in request.libraries for name in BLAS_LIBRARIES)
    found = (library_for(missing.kind, missing.name) for missing in explanation.missing)
    new = {one.name for one in found if one and one.conda and not (has_blas and one.name in BLAS_LIBRARIES)}
    if new := new - set(request.libraries):
        return learn(
            f"adding {', '.join(sorted(new))}", replace(lessons, libraries=(*lessons.libraries, *sorted(new)))
        )
    headers = {one.name for one in explanation.missing if one.kind == "header"} - attempt.raced_headers
    if generated := {name for name in headers if _was_generated(tree.root, name, attempt.started)}:
        retry = replace(attempt, raced_headers=attempt.raced_headers | generated)
        return Recovery(retry, f"going on, now that {min(generated)} has been generated")
    for header in sorted(headers):
        homes = [
            f"/{path}".removesuffix(header).strip("/")
            for path in tree.kinds
            if f"/{path}".endswith(f"/{header}")
        ]
        if len(homes) == 1 and homes[0] not in lessons.include_dirs:
            searched = replace(lessons, include_dirs=(*lessons.include_dirs, homes[0]))
            return learn(f"searching {homes[0] or 'the root'} of the tree for {header}", searched)
    in_thrust = any(_THRUST_HEADER.search(path) for path, _ in explanation.error_places[:1])
    in_host_file = any(one.code == "cuda-thrust-in-host-file" for one in explanation.diagnoses)
    if in_thrust and not (in_host_file or lessons.searched_last) and (copies := _bundled_thrust(tree)):
        action = f"preferring the toolkit's CUB and Thrust to those in {copies[0] or 'the root'}"
        return learn(action, replace(lessons, searched_last=copies))
    if in_thrust and not lessons.all_cuda:
        return learn("compiling the C++ files that go through nvcc as CUDA", replace(lessons, all_cuda=True))
    if lines := newly_portable(explanation.error_texts):
        return Recovery(replace(attempt, compiled_lines=lines), "porting what the scan missed")
    for product, major in _removals(explanation) if not (request.cuda or request.cuda_home) else ():
        action = f"going back to {product} {major - 1}, which has what no rule can port"
        if product == "CUDA" and major == toolchain.cuda[0] and not lessons.newest_cuda:
            return learn(action, replace(lessons, newest_cuda=major - 1))
        in_use = toolchain.cudnn and major == toolchain.cudnn[0]
        if product == "cuDNN" and in_use and not (request.cudnn or lessons.newest_cudnn):
            return learn(action, replace(lessons, newest_cudnn=major - 1))
    return None


def _removals(explanation: Explanation) -> Iterator[tuple[Product, int]]:
    """For each name that the log lacks and a major release removed: the product, and that release."""
    for details in (one.details for one in explanation.diagnoses):
        life = lifetime(details.get("name", ""))
        if life and life.removed and len(life.removed) == 1:
            yield life.product, life.removed[0]
        elif "removed_in" in details:
            yield "CUDA", int(details["removed_in"])


def _bundled_thrust(tree: SourceTree) -> tuple[str, ...]:
    """The include folders under which the tree keeps a CUB or a Thrust of its own."""
    return tuple(sorted({match[1] or "" for match in map(_BUNDLED.fullmatch, tree.kinds) if match}))


def _was_generated(root: Path, header: str, started: float) -> bool:
    """Whether the header appeared during this build, after a racing Makefile had used it."""
    return any(
        path.stat().st_mtime >= started
        for path in root.glob(f"**/{glob.escape(Path(header).name)}")
        if path.exists()
    )
