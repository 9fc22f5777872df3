"""The fields of `cudaPointerAttributes` that CUDA 11 replaced with `type`."""

from collections.abc import Iterator

from cudamend.rules.cuda.members import member_read, members
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_FIELDS = ("memoryType", "isManaged")
_PARTS = ("cuda/pointer_attributes",)


@rule("cuda-pointer-attributes", Kind.C, words=_FIELDS)
def find_pointer_attributes(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (11,):
        return
    found = list(members(source, "cudaPointerAttributes", _FIELDS))
    for member in found:
        removed = f"cudaPointerAttributes::{member.field} was replaced by `type` in CUDA 11"
        if member.is_written:
            yield Hit(member.field_start, f"{removed}; set that instead")
        else:
            edits = member_read(member, f"CUDAMEND_POINTER_{member.field}")
            yield Hit(member.field_start, removed, edits, _PARTS, safety=member.safety)
    # Code that reads the old fields was written when the call failed for ordinary host memory.
    for call in source.calls(["cudaPointerGetAttributes"]) if found else ():
        message = "cudaPointerGetAttributes no longer fails for ordinary host memory since CUDA 11"
        yield Hit(call.start, message, (Edit(call.start, call.start, "cudamend_"),), _PARTS)
