"""Xlib's `Status` macro, which breaks the class of that name in protobuf 3."""

from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes
from cudamend.tree.index import CSource

_AS_TYPE = ("#ifdef Status", "#undef Status", "typedef int Status;", "#endif")


@rule("host-x11-status", Kind.C, words=["Xlib"])
def find_xlib(source: CSource, _target: Target) -> Iterator[Hit]:
    xlib = next((one for one in source.includes if one.name == "X11/Xlib.h"), None)
    tree = source.tree
    if not xlib or _AS_TYPE[1] in source.code:
        return
    if tree_includes(tree, "pb", r".*\.pb\.h") or tree_includes(tree, "protobuf", "google/protobuf/"):
        end = xlib.line.end
        edit = Edit(end, end, "".join(source.newline(end) + line for line in _AS_TYPE))
        yield Hit(xlib.line.start, "Xlib's Status macro breaks protobuf's headers", (edit,))
