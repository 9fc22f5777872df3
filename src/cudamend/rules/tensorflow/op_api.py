"""The parts of TensorFlow's op interface that changed their names."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, is_in_tree
from cudamend.tree.index import CSource

_CODE = "tensorflow-op-api"
_OK = re.compile(r"\bStatus(\s*::\s*OK)\s*\(\s*\)")
_MOVED_HEADER = re.compile(
    r"(tensorflow/core/util/)cuda(_(?:kernel_helper|launch_config|device_functions)\.h)"
)


@rule(_CODE, Kind.C, words=["OK"])
def find_ok_status(source: CSource, target: Target) -> Iterator[Hit]:
    is_gone = target.library("tensorflow") >= (2, 11) and source.tree.paths_with(["tensorflow"], Kind.C)
    uses = list(_OK.finditer(source.code)) if is_gone else []
    if uses and _is_an_op(source):
        for use in uses:
            # Other libraries have a Status::OK() of their own, and still do.
            if not re.search(r"\b(?!tensorflow\b|tf\b)\w+::$", source.before(use.start())):
                message = "TensorFlow 2.11 removed Status::OK(); a Status with no arguments is the same"
                yield Hit(use.start(), message, (Edit(*use.span(1), ""),))


@rule(_CODE, Kind.C, words=["cuda_kernel_helper", "cuda_launch_config", "cuda_device_functions"])
def find_moved_headers(source: CSource, target: Target) -> Iterator[Hit]:
    for include in source.includes if target.library("tensorflow") >= (2,) else ():
        if (moved := _MOVED_HEADER.fullmatch(include.name)) and not is_in_tree(source, include.name):
            start, successor = source.text.index(include.name, include.line.start), moved.expand(r"\1gpu\2")
            edit = Edit(start, start + len(include.name), successor)
            yield Hit(start, f"{include.name} became {successor}", (edit,))


def _is_an_op(source: CSource) -> bool:
    names = (name for name in headers_seen(source) if name.startswith("tensorflow/core/"))
    return any(not is_in_tree(source, name) for name in names)
