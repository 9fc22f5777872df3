"""What bindings use of the C APIs of Python 2 and NumPy 1."""

import re
from collections.abc import Iterator

from cudamend.rules.reported import complaints
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.dependencies import PYTHON2_MODULE_CALLS, needs_python2
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_CODE = "host-python-api"
# Python 2.7 has these successors too, except `PyUnicode_AsUTF8`.
PYTHON_SUCCESSORS = {
    "PyInt_FromLong": "PyLong_FromLong",
    "PyInt_FromSize_t": "PyLong_FromSize_t",
    "PyInt_FromSsize_t": "PyLong_FromSsize_t",
    "PyInt_AsLong": "PyLong_AsLong",
    "PyInt_AS_LONG": "PyLong_AsLong",
    "PyInt_AsSsize_t": "PyLong_AsSsize_t",
    "PyInt_Check": "PyLong_Check",
    "PyString_FromString": "PyUnicode_FromString",
    "PyString_FromFormat": "PyUnicode_FromFormat",
    "PyString_Check": "PyUnicode_Check",
    "PyString_AsString": "PyUnicode_AsUTF8",
}
_ARRAY_FLAGS = """C_CONTIGUOUS F_CONTIGUOUS OWNDATA FORCECAST ENSURECOPY ENSUREARRAY ALIGNED WRITEABLE
    BEHAVED CARRAY CARRAY_RO FARRAY FARRAY_RO DEFAULT IN_ARRAY OUT_ARRAY IN_FARRAY OUT_FARRAY"""
_ARRAY_TYPES = (
    "BOOL BYTE UBYTE SHORT USHORT INT UINT LONG ULONG FLOAT DOUBLE INT32 INT64 UINT8 FLOAT32 FLOAT64"
)
NUMPY_SUCCESSORS = {
    **{f"NPY_{flag}": f"NPY_ARRAY_{flag}" for flag in _ARRAY_FLAGS.split()},
    **{f"PyArray_{name}": f"NPY_{name}" for name in _ARRAY_TYPES.split()},
    "NPY_CONTIGUOUS": "NPY_ARRAY_C_CONTIGUOUS",
}
_ACCESSORS = "DATA|BYTES|NDIM|DIMS?|SHAPE|STRIDES?|TYPE|DESCR|FLAGS|ITEMSIZE|SIZE|NBYTES|GETPTR[1-4]|IS\\w+"
_VOID_FUNCTION = re.compile(
    r"(?:\bBOOST_PYTHON_MODULE|\bPYBIND11_MODULE|\bvoid\s+[\w:]+)\s*\([^()]*\)\s*\{\Z"
)


@rule(_CODE, Kind.C, words=(*PYTHON_SUCCESSORS, *NUMPY_SUCCESSORS))
def find_removed_names(source: CSource, target: Target) -> Iterator[Hit]:
    for use in source.uses(PYTHON_SUCCESSORS) if target.library("python") >= (3,) else ():
        if not (_tests_python(source, use.start()) or needs_python2(source.tree)):
            successor = PYTHON_SUCCESSORS[use[0]]
            message = f"Python 3 has no {use[0]}; {successor} is the nearest"
            yield Hit(use.start(), message, edits=(Edit(*use.span(), successor),), safety="review")
    for use in source.uses(NUMPY_SUCCESSORS) if target.library("numpy") >= (2,) else ():
        successor = NUMPY_SUCCESSORS[use[0]]
        if not any("NPY_" in branch.opening for branch in source.branches_around(use.start())):
            message = f"NumPy 2.3 removed {use[0]}; it is {successor} since NumPy 1.7"
            yield Hit(use.start(), message, edits=(Edit(*use.span(), successor),))


@rule(_CODE, Kind.C, words=PYTHON2_MODULE_CALLS)
def find_python2_module(source: CSource, target: Target) -> Iterator[Hit]:
    if target.library("python") >= (3,) and needs_python2(source.tree):
        for use in source.uses(PYTHON2_MODULE_CALLS):
            yield Hit(use.start(), f"only Python 2 has {use[0]}; `build` takes 2.7 unless --python names one")


@rule(_CODE, Kind.C, words=("import_array",))
def find_returning_import(source: CSource, target: Target) -> Iterator[Hit]:
    for call in source.calls(["import_array"]) if target.library("python") >= (3,) else ():
        if _tests_python(source, call.start) or needs_python2(source.tree):
            continue
        if _VOID_FUNCTION.search(_head_of_block(source, call.start)):
            edit = Edit(call.start, call.start + len(call.name), "import_array1")
            message = "under Python 3 import_array() returns NULL, and this function returns nothing"
            yield Hit(call.start, message, edits=(edit,))


@rule(_CODE, Kind.C, words=())
def find_uncast_arrays(source: CSource, _target: Target) -> Iterator[Hit]:
    """NumPy 1's accessors were macros that made this cast themselves."""
    for complaint in complaints(source, r"(?:cannot convert|of type) 'PyObject ?\*.*PyArrayObject ?\*"):
        for name in complaint.find(rf"\bPyArray_(?:{_ACCESSORS})(?=\s*\((?!\s*\(PyArrayObject))", source):
            if (call := source.call_at(name)) and call.arguments:
                start, end = call.arguments[0]
                edits = (Edit(start, start, "(PyArrayObject *)("), Edit(end, end, ")"))
                yield Hit(call.start, f"since NumPy 2.3, {call.name} takes only a PyArrayObject", edits)


def _tests_python(source: CSource, offset: int) -> bool:
    return any(
        re.search(r"PY_?(?:3|MAJOR|VERSION)|PYTHON_?[23]", one.opening)
        for one in source.branches_around(offset)
    )


def _head_of_block(source: CSource, offset: int) -> str:
    """The code up to and with the brace that opens the block around `offset`."""
    depth, opening = source.brace_depth(offset), source.code.rfind("{", 0, offset)
    while opening > 0 and source.brace_depth(opening) >= depth:
        opening = source.code.rfind("{", 0, opening)
    return source.code[max(0, opening - 200) : opening + 1]
