"""The cuSPARSE products and conversions that its generic API replaced."""

from collections.abc import Iterator

from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

# The CUDA release that removed each, its successor, and the part that brings it back.
_OPERATIONS = {
    "csrmv": (11, "cusparseSpMV", "csrmv"),
    "csrmm": (11, "cusparseSpMM", "csrmm"),
    "csrmm2": (11, "cusparseSpMM", "csrmm"),
    "csr2csc": (11, "cusparseCsr2cscEx2", "csr2csc"),
    "dense2csr": (12, "cusparseDenseToSparse_convert", "dense"),
    "dense2csc": (12, "cusparseDenseToSparse_convert", "dense"),
    "csr2dense": (12, "cusparseSparseToDense", "dense"),
    "csc2dense": (12, "cusparseSparseToDense", "dense"),
}
REMOVED = {f"cusparse{precision}{name}": row for precision in "SDCZ" for name, row in _OPERATIONS.items()}


@rule("cuda-legacy-cusparse", Kind.C, words=REMOVED)
def find_legacy_cusparse(source: CSource, target: Target) -> Iterator[Hit]:
    for use in source.uses(REMOVED):
        release, successor, part = REMOVED[use[0]]
        if target.cuda < (release,):
            continue
        message = f"{use[0]} was removed in CUDA {release}; {successor} replaces it"
        # The products also took symmetric and Hermitian matrices, which their successors do not.
        is_general = release == 12 or not source.tree.paths_with(
            ["CUSPARSE_MATRIX_TYPE_SYMMETRIC", "CUSPARSE_MATRIX_TYPE_HERMITIAN"]
        )
        message += "" if is_general else ", for general matrices only"
        yield Hit(
            use.start(), message, parts=(f"cusparse/{part}",), safety="safe" if is_general else "review"
        )
