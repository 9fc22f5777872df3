from cudamend.rules import engine
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from support.porting import write_tree

SOURCE = "void *data(PyObject *array) { return PyArray_DATA(array); }\n"
ERROR = "error: cannot convert 'PyObject*' {aka '_object*'} to 'const PyArrayObject*'"


def test_an_accessor_gets_the_cast_that_its_macro_made(tmp_path):
    tree = SourceTree(write_tree(tmp_path, {"a.cpp": SOURCE}), Target(), {"a.cpp": {1: ERROR}})
    ported = engine.port(tree, engine.Selection(["host-python-api"])).files["a.cpp"].decode()
    assert ported == SOURCE.replace("(array)", "((PyArrayObject *)(array))")
