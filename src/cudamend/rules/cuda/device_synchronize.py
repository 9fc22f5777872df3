"""`cudaDeviceSynchronize` inside a kernel, which waited for the kernels that it had launched."""

from collections.abc import Iterator

from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_DEPTH = "cudaLimitDevRuntimeSyncDepth"


@rule("cuda-device-side-wait", Kind.C, words=["cudaDeviceSynchronize", _DEPTH])
def find_waits_in_kernels(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (12,) or "<<<" not in source.text:
        return
    for use in source.uses([_DEPTH]):
        yield Hit(use.start(), f"since CUDA 12 setting {_DEPTH} fails at run time; leave the call out")
    for use in source.uses(["cudaDeviceSynchronize"]):
        function = blocks_of(source).function_around(use.start())
        if function and ("__global__" in function.head or "__device__" in function.head):
            advice = "move what follows it into a kernel launched on cudaStreamTailLaunch"
            yield Hit(use.start(), f"since CUDA 12 a kernel cannot wait for its child kernels; {advice}")
