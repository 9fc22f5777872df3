"""Boost before 1.65.1 compares `__CUDACC_VER__` with a number, and CUDA 9 made it a string."""

from collections.abc import Iterator

from cudamend.rules.host.cudacc_version import MACRO, NUMBER
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import first_include
from cudamend.tree.index import CSource, SourceTree

_LINES = (
    "#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ >= 9",
    "/* Boost before 1.65.1 needs this to be a number. */",
    f"#undef {MACRO}",
    f"#define {MACRO} {NUMBER}",
    "#endif",
    "",
)


@rule("boost-cudacc-version", Kind.C, words=("boost",))
def find_first_boost_includes(source: CSource, target: Target) -> Iterator[Hit]:
    # With no Boost known, one of CUDA 9's own time is likely.
    boost = target.libraries.get("boost")
    is_old = boost < (1, 65, 1) if boost else target.cuda < (10,)
    if not is_old or target.cuda < (9,) or f"#define {MACRO} " in source.text:
        return
    if (offset := source.tree.remember(_first_includes).get(source.path)) is not None:
        start = source.text.index("#", offset)
        edit = Edit(start, start, source.newline(start).join(_LINES))
        yield Hit(start, f"Boost before 1.65.1 reads {MACRO}, which is no number since CUDA 9", edits=(edit,))


def _first_includes(tree: SourceTree) -> dict[str, int]:
    """Where nvcc first meets Boost, by file."""
    kernels = (tree.c_source(path) for path in tree.paths(Kind.C) if path.endswith(".cu"))
    places = filter(None, (first_include(source, "boost/") for source in kernels))
    return dict(sorted(places, reverse=True))
