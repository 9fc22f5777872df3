"""Asks make itself what it would run, and which switch would make it run nvcc."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from cudamend.systems import conventions
from cudamend.tree import dependencies

_MOST_TRIALS = 40
_SOURCE = re.compile(r"[^\s;&|'\"]+\.(?:c|cc|cpp|cxx|cu)(?![\w.])")
_COMPILER = re.compile(r"(?:^|[\s/;&(])(nvcc|g?cc|[gc]\+\+|mpi\S+)\s")
_MESSAGE = re.compile(r"(?:^|[;&|])\s*(?:echo|printf)\b[^;&|\n]*", re.M)
_ASSIGNED = re.compile(r"^[ \t]*(?:export\s+)?(\w+)[ \t]*[:?]?=[ \t]*(\w*)[ \t]*\r?$", re.M)
_COMPARED = re.compile(
    r"""\$[({](\w+)[)}]\)*["']?[ ,]+["']?(\w+)|[( ](\w+)\s*,\s*(?:\$\(\w+ )?\$[({](\w+)[)}]"""
)
_CONDITION = re.compile(r"^[ \t]*(?:else\s+)?ifn?eq.*|\$\((?:filter|findstring) .*", re.M)
_GOAL = re.compile(r"^(\w[\w-]*)[ \t]*:(?!=)", re.M)
_BUILDS = re.compile(r"all|build|.*(cuda|gpu).*", re.I)
_RUNS = re.compile(r"clean|run|test|check|bench|install|prof|docker|debug", re.I)
_TESTED = re.compile(r"(?:\bifn?def\s+|\$\(if\s+\$[({])(\w+)")


def commands_in(listing: str) -> list[str]:
    lines = _MESSAGE.sub("", listing.replace("\\\n", " ")).splitlines()
    return [line for line in lines if not re.match(r"make(\[\d+\])?: |\S+:\d+: ", line)]


def compiles_in(listing: str) -> int:
    compiling = (line for line in commands_in(listing) if _COMPILER.search(line) and " -M " not in line)
    return sum(len(set(_SOURCE.findall(line))) for line in compiling)


def libraries_in(listing: str, blas: str) -> frozenset[str]:
    return conventions.with_blas(dependencies.named_in_commands("\n".join(commands_in(listing))), blas)


def gpu_work(listing: str) -> set[str]:
    """The files that nvcc gets, and the GPU libraries that are linked."""
    work = set()
    for line in commands_in(listing):
        if any(name == "nvcc" for name in _COMPILER.findall(line)):
            work.update(_SOURCE.findall(line))
        work.update(re.findall(r"-lcudnn\b|-lcublas\b", line))
    return work


def gpu_switches(
    text: str, chosen: Collection[str], listing: Callable[[Mapping[str, str]], str]
) -> dict[str, str]:
    """`listing` gives the output of `make -n` with more values; `text` is that of the Makefiles."""
    found: dict[str, str] = {}
    work = gpu_work(listing({}))
    open_ones = [pair for pair in dict.fromkeys(_candidates(text)) if pair[0] not in chosen]
    for name, value in conventions.likeliest_first(open_ones)[:_MOST_TRIALS]:
        if name not in found and (not work or conventions.is_gpu_setting(name, value)):
            gained = gpu_work(listing({**found, name: value}))
            if gained > work:
                found[name], work = value, gained
    return found


def gpu_goal(text: str, listing: Callable[[str], str]) -> str:
    """The goal that runs nvcc on most files, of those whose name says GPU or all."""
    goals = [
        goal
        for goal in dict.fromkeys(_GOAL.findall(text))
        if _BUILDS.fullmatch(goal) and not _RUNS.search(goal)
    ]
    work = {goal: len(gpu_work(listing(goal))) for goal in goals[:_MOST_TRIALS]}
    return max(filter(work.get, work), key=work.__getitem__, default="")


def _candidates(text: str) -> Iterator[tuple[str, str]]:
    backends: Iterable[str] = dict.fromkeys(re.findall(r"\b(?:cuda|gpu|nvidia|CUDA|GPU)\b", text))
    for first, value, other_value, second in _COMPARED.findall("\n".join(_CONDITION.findall(text))):
        yield first or second, value or other_value
        if opposite := conventions.opposite(value or other_value):
            yield first or second, opposite
    yield from ((name, "1") for name in _TESTED.findall(text))
    for name, value in _ASSIGNED.findall(text):
        if opposite := conventions.opposite(value):
            yield name, opposite
        elif value.lower() in ("cpu", "host", "none", "serial", "openmp", "omp", "opencl"):
            yield from ((name, backend) for backend in backends)
