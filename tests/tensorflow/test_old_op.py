"""Builds an op in the style of 2017 against a real TensorFlow, and runs it."""

import os
import shutil
from pathlib import Path

import pytest

from support.building import build
from support.porting import port_tree
from support.toolkits import run

USE = "import tensorflow as tf; print(tf.load_op_library('./scale.so').triple([1.0, -2.0]).numpy().tolist())"


@pytest.mark.toolchain
def test_builds_for_the_named_python_and_computes(tmp_path):
    if not (python := os.environ.get("CUDAMEND_TEST_TENSORFLOW")):
        pytest.skip("CUDAMEND_TEST_TENSORFLOW must name an interpreter that has TensorFlow")
    tree = shutil.copytree(Path(__file__).with_name("old_op"), tmp_path / "op")
    report = build(tree, {}, "--python", python)
    assert report["ok"], report["said"]
    assert "[3.0, -6.0]" in run(python, "-c", USE, cwd=tree).stdout


@pytest.mark.parametrize(
    "files",
    [
        {"a.cc": '#include "leveldb/db.h"\nauto fine = Status::OK();\n'},
        {"a.cc": '#include "tensorflow/core/framework/op.h"\nauto fine = arrow::Status::OK();\n'},
        {"a.cc": '#include "tensorflow/core/a.h"\nauto fine = Status::OK();\n', "tensorflow/core/a.h": ""},
    ],
)
def test_leaves_the_status_of_other_libraries(tmp_path, files):
    assert port_tree(tmp_path, files, only="tensorflow").untouched
