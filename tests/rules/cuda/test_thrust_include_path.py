import pytest

from support.porting import port_tree, write_tree
from support.toolkits import run

CODE = "cuda-thrust-include-path"
USER = "#include <thrust/pair.h>\nthrust::pair<int, int> p;\n"


@pytest.mark.parametrize(
    ("name", "before", "added"),
    [
        ("Makefile", "FLAGS = -I /usr/local/cuda/include/", " -I /usr/local/cuda/include/cccl"),
        (
            "Makefile",
            "CUDA_INCLUDE_DIR := $(CUDA_DIR)/include\nINCLUDE_DIRS += $(CUDA_INCLUDE_DIR)",
            " $(CUDA_INCLUDE_DIR)/cccl",
        ),
        (
            "CMakeLists.txt",
            "include_directories(SYSTEM src ${CUDA_INCLUDE_DIRS}",
            " ${CUDA_INCLUDE_DIRS}/cccl",
        ),
    ],
)
def test_names_the_folder_beside_the_toolkits(tmp_path, name, before, added):
    end = ")\n" if name != "Makefile" else "\n"
    ported = port_tree(tmp_path, {"a.cpp": '#include "a.h"\n', "a.h": USER, name: before + end}, only=CODE)
    assert ported.text(name) == before + added + end and not ported.remaining


def test_drops_an_unused_include(tmp_path):
    files = {"a.cpp": '#include "a.h"\n#include "thrust/device_vector.h"\n', "a.h": "int n;\n"}
    assert port_tree(tmp_path, files).text("a.cpp") == '#include "a.h"\n'


def test_reports_where_no_build_file_names_the_toolkit(tmp_path):
    assert "add that folder" in port_tree(tmp_path, {"a.cpp": USER}).remaining[0].message


@pytest.mark.parametrize(
    "files",
    [
        {"a.cu": '#include "a.h"\n', "a.h": USER},
        {"a.cpp": f"#ifdef __CUDACC__\n{USER}#endif\n"},
        {"a.cpp": USER, "external/thrust/pair.h": ""},
    ],
)
def test_leaves_alone(tmp_path, files):
    assert port_tree(tmp_path, files | {"Makefile": "FLAGS = -I$(CUDA_HOME)/include\n"}, only=CODE).untouched


def test_compiles_only_after_the_fix(tmp_path, cuda13):
    write_tree(
        tmp_path, {"a.cpp": USER, "Makefile": b"all:\n\t$(CXX) -I$(CUDA_HOME)/include -fsyntax-only a.cpp\n"}
    )
    make = ("make", f"CXX={cuda13.host_prefix}g++", f"CUDA_HOME={cuda13.include_dirs[0].parent}")
    assert "thrust/pair.h: No such file" in run(*make, cwd=tmp_path).stdout
    port_tree(tmp_path, **cuda13.target)
    built = run(*make, cwd=tmp_path)
    assert built.returncode == 0, built.stdout
