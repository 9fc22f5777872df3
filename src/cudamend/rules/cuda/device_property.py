"""The fields of `cudaDeviceProp` that CUDA 13 removed."""

from collections.abc import Iterator

from cudamend.rules.cuda.members import member_read, members
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

ATTRIBUTES = {
    "clockRate": "cudaDevAttrClockRate",
    "memoryClockRate": "cudaDevAttrMemoryClockRate",
    "deviceOverlap": "cudaDevAttrGpuOverlap",
    "kernelExecTimeoutEnabled": "cudaDevAttrKernelExecTimeout",
    "computeMode": "cudaDevAttrComputeMode",
    "maxTexture1DLinear": "cudaDevAttrMaxTexture1DLinearWidth",
    "singleToDoublePrecisionPerfRatio": "cudaDevAttrSingleToDoublePrecisionPerfRatio",
    "cooperativeMultiDeviceLaunch": None,
}


@rule("cuda-device-property", Kind.C, words=ATTRIBUTES)
def find_removed_properties(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (13,):
        return
    for member in members(source, "cudaDeviceProp", ATTRIBUTES):
        removed = f"cudaDeviceProp::{member.field} was removed in CUDA 13"
        attribute = ATTRIBUTES[member.field]
        if member.is_written:
            yield Hit(member.field_start, f"{removed} and cannot be set; keep the value in a variable")
            continue
        edits = member_read(member, "CUDAMEND_DEVICE_PROP", f", {member.field}")
        successor = f"cudaDeviceGetAttribute gives it as {attribute}" if attribute else "it is always 0 now"
        message = f"{removed}; {successor}"
        yield Hit(member.field_start, message, edits, ("cuda/device_property",), safety=member.safety)
