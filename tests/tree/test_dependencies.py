from cudamend.target import Target
from cudamend.tree import dependencies
from cudamend.tree.index import SourceTree
from support.porting import write_tree

SOURCE = """
#ifndef NET_H
#define NET_H
#include <Eigen/Dense>
#include "gtest/gtest.h"
#include <glog/logging.h>
// #include <lmdb.h>
#ifdef GPU
#include <cublas_v2.h>
#endif
#ifdef USE_NCCL
#include <nccl.h>
#endif
#endif
"""


def included(tmp_path, *defines, links_known=False):
    files = {
        "net.h": SOURCE,
        "vendor/gtest/gtest.h": "",
        "examples/camera.cpp": "#include <opencv2/opencv.hpp>\n",
    }
    tree = SourceTree(write_tree(tmp_path, files), Target())
    return dependencies.included(tree, "", defines, links_known=links_known)


def test_counts_live_includes_that_the_tree_does_not_bundle(tmp_path):
    assert included(tmp_path) == {"eigen", "glog", "cublas"}


def test_a_switch_brings_its_library(tmp_path):
    assert "nccl" in included(tmp_path, "USE_NCCL")


def test_a_library_that_is_not_linked_is_not_needed(tmp_path):
    assert included(tmp_path, links_known=True) == {"eigen", "cublas"}


def test_reads_link_flags_and_pkg_config():
    text = "g++ -o a-lz -lhdf5_hl -lboost_python3 -lm `pkg-config --libs opencv`"
    assert dependencies.named_in_commands(text) == {"hdf5", "boost-python", "opencv"}


def test_a_bundled_header_without_a_suffix_needs_no_package(tmp_path):
    assert "eigen" in included(tmp_path)
    write_tree(tmp_path, {"lib/Eigen/Dense": ""})
    assert "eigen" not in included(tmp_path)
