"""Recognises native extensions of Python: PyTorch's, and bindings with a package around them."""

import posixpath
import re

from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes
from cudamend.tree.index import SourceTree
from cudamend.tree.source import Source

EXTENSION_WORDS = ("cpp_extension", "CUDAExtension", "CppExtension")
_BINDING_HEADER = re.compile(r"Python\.h|boost/python\.hpp")


def has_extension(tree: SourceTree) -> bool:
    """Whether the tree has C++ or CUDA that is written against ATen."""
    return (
        bool(tree.paths_with(EXTENSION_WORDS, Kind.PYTHON))
        or tree_includes(tree, "ATen", "ATen/")
        or tree_includes(tree, "torch", "torch/")
    )


def is_binding(source: Source) -> bool:
    """Whether the file's package also holds the source of an extension module."""
    return posixpath.dirname(source.path) in source.tree.remember(_binding_packages)


def _binding_packages(tree: SourceTree) -> frozenset[str]:
    beside_package = (
        path
        for path in tree.paths_with(["Python", "python"], Kind.C)
        if posixpath.join(posixpath.dirname(path), "__init__.py") in tree.kinds
    )
    return frozenset(
        posixpath.dirname(path)
        for path in beside_package
        if any(_BINDING_HEADER.fullmatch(one.name) for one in tree.c_source(path).includes)
    )
