"""cuBLAS, which stays in FP32 unless `--tf32` reaches it."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_CODE = "cuda-cublas-tf32"
_CREATORS = ("cublasCreate", "cublasCreate_v2")
_PRODUCTS = ("cublasSgemm", "cublasSgemm_v2")
# The product of cublas.h has one argument less, since it takes no handle.
_PRODUCT_ARITY = 14


@rule(_CODE, Kind.C, words=_CREATORS)
def find_handles(source: CSource, target: Target) -> Iterator[Hit]:
    for call in source.calls(_CREATORS) if _wants_tf32(source, target) else ():
        yield Hit(call.start, "--tf32 needs this handle to allow tensor cores", parts=("cublas/tf32",))


@rule(_CODE, Kind.C, words=_PRODUCTS)
def find_products(source: CSource, target: Target) -> Iterator[Hit]:
    # The padding calls the runtime, which a tree that only uses the driver does not link.
    if not (_wants_tf32(source, target) and source.tree.uses(_CREATORS) and source.tree.uses(["cudaMalloc"])):
        return
    for call in source.calls(_PRODUCTS):
        if source.arity(call) == _PRODUCT_ARITY:
            message = "--tf32 needs odd sizes padded to reach the fastest tensor cores"
            yield Hit(call.start, message, parts=("cublas/padded_product",))
            return


def _wants_tf32(source: CSource, target: Target) -> bool:
    """A tree that names the mode decides for itself, and a copy of the header only declares the calls."""
    return (
        target.tf32
        and target.cuda >= (11,)
        and not source.tree.uses(["CUBLAS_TF32_TENSOR_OP_MATH"])
        and not re.search(r"\bCUBLASWINAPI\b", source.code)
    )
