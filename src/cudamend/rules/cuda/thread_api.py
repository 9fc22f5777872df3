"""`cudaThreadSynchronize` and its kin, which CUDA 13 removed."""

from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

# Each successor exists since CUDA 4.0, so the rename does no harm on an old toolkit.
SUCCESSORS = {
    "cudaThreadSynchronize": "cudaDeviceSynchronize",
    "cudaThreadExit": "cudaDeviceReset",
    "cudaThreadGetLimit": "cudaDeviceGetLimit",
    "cudaThreadSetLimit": "cudaDeviceSetLimit",
    "cudaThreadGetCacheConfig": "cudaDeviceGetCacheConfig",
    "cudaThreadSetCacheConfig": "cudaDeviceSetCacheConfig",
}


@rule("cuda-thread-api", Kind.C, words=SUCCESSORS)
def find_thread_calls(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (13,):
        return
    for use in source.uses(SUCCESSORS):
        successor = SUCCESSORS[use[0]]
        message = f"{use[0]} was removed in CUDA 13; {successor} does the same"
        yield Hit(use.start(), message, edits=(Edit(*use.span(), successor),))
