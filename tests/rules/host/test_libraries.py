"""protobuf, glog, Boost and the C API of Python."""

import sys
import sysconfig
from pathlib import Path

import pytest

from cudamend import api
from support.host_tools import fails_until_fixed, libraries, newest_tool, numpy
from support.porting import port_tree
from support.toolkits import conda_prefix, run

PROTOBUF = """
    #include <google/protobuf/io/coded_stream.h>
    #define WIDEN(input) input.SetTotalBytesLimit(1 << 30, 1 << 29)
    void f(google::protobuf::io::CodedInputStream &input) {
      input.SetTotalBytesLimit(1 << 30,
                               1 << 29);  // bytes
      WIDEN(input);
    }
    """


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("code", "error"),
    [(PROTOBUF, "SetTotalBytesLimit"), ("#include <glog/log_severity.h>\n", "included correctly")],
)
def test_compiles_only_after_the_fix(tmp_path, code, error):
    command = [newest_tool("g++"), f"-I{libraries()}/include", "-fsyntax-only", "a.cpp"]
    fails_until_fixed(tmp_path, {"a.cpp": code}, lambda: run(*command, cwd=tmp_path), error)


def test_old_protobuf_keeps_its_call(tmp_path):
    port_tree(tmp_path, {"a.cpp": "void f() {\n  input->SetTotalBytesLimit(1, 2);\n}\n"})
    assert "(1, 2)" in run("g++", "-E", "-DGOOGLE_PROTOBUF_VERSION=2006001", "a.cpp", cwd=tmp_path).stdout


@pytest.mark.toolchain
def test_boost_links_only_without_its_system_library(tmp_path):
    makefile = b"L = -lboost_system -lboost_filesystem\nall:\n\t$(CXX) -shared $(L) -L$(LIB)\n"
    command = ["make", f"CXX={newest_tool('g++')}", f"LIB={libraries()}/lib"]
    fails_until_fixed(tmp_path, {"Makefile": makefile}, lambda: run(*command, cwd=tmp_path), "-lboost_system")


@pytest.mark.toolchain
@pytest.mark.parametrize(
    "components", ["REQUIRED COMPONENTS system filesystem", "COMPONENTS system REQUIRED"]
)
def test_cmake_finds_boost_only_without_its_system_component(tmp_path, components):
    project = f"cmake_minimum_required(VERSION 3.31)\nproject(p CXX)\nfind_package(Boost {components})\n"
    command = [newest_tool("cmake"), "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={libraries()}"]
    fails_until_fixed(
        tmp_path, {"CMakeLists.txt": project}, lambda: run(*command, cwd=tmp_path), "boost_system"
    )


def test_make_names_the_libraries_of_the_python_in_use(tmp_path):
    port_tree(tmp_path, {"Makefile": b"L ?= boost_python python2.7\nall:\n\t@echo $(L)\n"})
    major, minor = sys.version_info[:2]
    printed = run("make", cwd=tmp_path, PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin").stdout
    assert printed == f"boost_python{major}{minor} python{sysconfig.get_config_var('LDVERSION')}\n"


@pytest.mark.toolchain
def test_a_python_2_binding_compiles_only_after_the_fix(tmp_path):
    binding = """
        #include <Python.h>
        #include <numpy/arrayobject.h>
        void start() { import_array(); }
        PyObject *size(PyObject *list) {
          PyObject *array = PyArray_FROM_OTF(list, PyArray_FLOAT, NPY_IN_ARRAY);
          return array ? PyInt_FromLong(1) : PyString_FromString("none");
        }
        """
    includes = [
        f"-I{next(numpy().glob(pattern))}"
        for pattern in ("include/python3*", "lib/python3*/**/_core/include")
    ]
    command = ["g++", *includes, "-fsyntax-only", "a.cpp"]
    fails_until_fixed(tmp_path, {"a.cpp": binding}, lambda: run(*command, cwd=tmp_path), "PyInt_FromLong")


def test_nvcc_accepts_a_version_test_only_after_the_fix(tmp_path, cuda13):
    code = "#if !defined(__CUDACC__) || __CUDACC_VER__ < 80000\n#error too old\n#endif\n"
    fails_until_fixed(tmp_path, {"a.cu": code}, lambda: cuda13.nvcc("-E", "a.cu", cwd=tmp_path), "error")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("Makefile", "L += a \\\n\tboost_system \\\n\tb\n", "L += a \\\n\tb\n"),
        ("Makefile", "L += a \\\n\tboost_system\nB = 1\n", "L += a\nB = 1\n"),
        ("a.cmake", "f(a # why\n  boost_system)\n", "f(a # why\n  )\n"),
        ("a.cmake", "target_link_libraries(t Boost::system)\n", "target_link_libraries(t Boost::boost)\n"),
        (
            "a.cmake",
            "find_package(Python3)\nfind_package(Boost COMPONENTS python3)\n",
            "find_package(Python3)\n"
            "find_package(Boost COMPONENTS python${Python3_VERSION_MAJOR}${Python3_VERSION_MINOR})\n",
        ),
    ],
)
def test_ports(tmp_path, name, before, after):
    assert port_tree(tmp_path, {name: before.encode()}).text(name) == after


def test_reports_signals_that_the_code_uses(tmp_path):
    ported = port_tree(
        tmp_path, {"Makefile": "L = -lboost_signals\n", "a.cpp": "#include <boost/signals.hpp>\n"}
    )
    assert ["Signals2" in finding.message for finding in ported.remaining] == [True]


@pytest.mark.parametrize(
    ("files", "versions"),
    [
        ({"a.cpp": PROTOBUF}, {"protobuf": (3, 12)}),
        ({"a.cpp": "void f() { input->SetTotalBytesLimit(g(1, 2)); }\n"}, {}),
        ({"a.cpp": "#include <glog/logging.h>\n"}, {"glog": (0, 6)}),
        ({"a.cpp": "#include <glog/logging.h>\n", "a.cmake": "target_link_libraries(t glog::glog)\n"}, {}),
        ({"Makefile": "L = boost_system\n"}, {"boost": (1, 83)}),
        ({"Makefile": "L = boost_python312 boost_python$(V) boost_filesystem\n"}, {}),
        ({"a.cmake": "find_package(Boost OPTIONAL_COMPONENTS system)\n"}, {}),
        ({"a.cpp": "PyObject *start() { import_array(); return 0; }\n"}, {}),
        ({"a.cpp": "#if PY_MAJOR_VERSION < 3\nlong f() { return PyInt_AsLong(0); }\n#endif\n"}, {}),
        ({"a.cu": "#ifdef __CUDACC_VER__\n#endif\n"}, {}),
    ],
)
def test_leaves_alone(tmp_path, files, versions):
    assert port_tree(tmp_path, files, libraries=versions).untouched


@pytest.mark.toolchain
def test_protobuf_compiles_after_xlib_only_after_the_fix(tmp_path):
    files = {
        "window.h": "#include <X11/Xlib.h>\n#include <X11/Xutil.h>\nStatus shown();\n",
        "a.cpp": '#include "window.h"\n#include <google/protobuf/message.h>\n',
    }
    includes = [
        f"-I{prefix}/include" for prefix in (libraries(), conda_prefix("xorg-libx11", "xorg-xorgproto"))
    ]
    said = []

    def compile_it():
        said.append(run("g++", *includes, "-fsyntax-only", "a.cpp", cwd=tmp_path))
        return said[-1]

    assert fails_until_fixed(tmp_path, files, compile_it, "status.h").changed == ["window.h"]
    assert api.explain(said[0].stdout).diagnoses[0].code == "host-x11-status"


def test_xlib_without_protobuf_is_left(tmp_path):
    assert port_tree(tmp_path, {"a.cpp": "#include <X11/Xlib.h>\n"}).untouched
