import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support.building import KERNEL, build, cudamend
from support.packages import write_wheel
from support.porting import port_tree
from support.toolkits import run

pytestmark = pytest.mark.toolchain

PYTHON2_TREE = {
    "Makefile": """
        _sizes.so: sizes.cu
        \tnvcc -shared -Xcompiler -fPIC -I/usr/include/python2.7 $< -o $@ -lpython2.7
        """,
    "sizes.cu": """
        #include <Python.h>
        __global__ void fill(int *out) { *out = 1; }
        static PyObject *size(PyObject *, PyObject *text) { return PyInt_FromLong(PyString_GET_SIZE(text)); }
        static PyMethodDef methods[] = {{"size", size, METH_O, ""}, {0, 0, 0, 0}};
        PyMODINIT_FUNC init_sizes() { Py_InitModule("_sizes", methods); }
        """,
    "demo.py": "import _sizes\nprint _sizes.size('bytes') / 2\n",
}
BINDING_TREE = {
    "Makefile": "net/_k.so: net/k.cu\n\tnvcc -shared -Xcompiler -fPIC -I/usr/include/python2.7 $< -o $@\n",
    "net/k.cu": "#include <Python.h>\n__global__ void fill(int *out) { *out = 1; }\n",
    "net/__init__.py": "import h5py\n",
}
CYTHON_TREE = {
    "setup.py": """
        import subprocess, numpy
        from setuptools import Extension, setup
        from Cython.Distutils import build_ext
        subprocess.check_call(["nvcc", "-c", "-Xcompiler", "-fPIC", "fill.cu"])
        module = Extension("ranks", ["ranks.pyx"], include_dirs=[numpy.get_include()],
                           extra_objects=["fill.o"], libraries=["cudart", "stdc++"])
        setup(ext_modules=[module], cmdclass={"build_ext": build_ext})
        """,
    "fill.cu": "__global__ void fill(int *out) { *out = 1; }\n",
    "ranks.pyx": "cimport numpy as np\ndef half(np.int_t count):\n    return count / 2\n",
}


def test_a_module_for_python_2_gets_python_2(tmp_path):
    # The port of its Python must do no harm there.
    ported = port_tree(tmp_path, PYTHON2_TREE)
    assert ("demo.py" in ported.changed, len(ported.remaining)) == (True, 1)
    report = build(tmp_path)
    assert report["ok"], report["said"]
    assert cudamend("run", "--tree", tmp_path, "--", "python", tmp_path / "demo.py").stdout == "2\n"


def python_without(root, package):
    """An environment with all the packages of this one but that."""
    venv.create(root)
    packages = next(root.glob("lib/*/site-packages"))
    for path in Path(sysconfig.get_path("platlib")).iterdir():
        if not path.name.lower().startswith(package):
            (packages / path.name).symlink_to(path)
    return root / "bin/python"


def test_python_means_the_interpreter_of_the_binding_and_what_it_lacks_is_named(tmp_path):
    python = python_without(tmp_path / "env", "h5py").rename(tmp_path / "env/bin/python3.99")
    tree = tmp_path / "tree"
    report = build(tree, BINDING_TREE, "--python", str(python))
    assert report["ok"] and "python3-h5py" in report["apt"], report["said"]
    assert list(report["environment"]["missing"]) == ["h5py"]
    asked = cudamend("run", "--tree", tree, "--", "python", "-c", "import numpy; print(numpy.__file__)")
    assert asked.stdout.startswith(str(tmp_path / "env"))


def test_cython_is_lent_to_a_python_that_lacks_it(tmp_path):
    python = python_without(tmp_path / "env", "cython")
    report = build(tmp_path / "tree", CYTHON_TREE, "--python", str(python))
    assert report["ok"], report["said"]
    assert run(python, "-c", "import ranks; print(ranks.half(5))", cwd=tmp_path / "tree").stdout == "2\n"
    assert run(python, "-c", "import Cython", cwd=tmp_path).returncode


def test_a_module_may_import_the_package_that_imports_it(tmp_path):
    files = {
        "setup.py": CYTHON_TREE["setup.py"].replace(
            '"ranks", ["ranks.pyx"]', '"net.ranks", ["net/ranks.pyx"]'
        ),
        "fill.cu": CYTHON_TREE["fill.cu"],
        "net/__init__.py": "from .ranks import half\n",
        "net/sizes.py": "WHOLE = 4\n",
        "net/ranks.pyx": "from net.sizes import WHOLE\ndef half():\n    return WHOLE // 2\n",
    }
    report = build(tmp_path, files, "--python", sys.executable)
    assert report["ok"] and {"module": "net.ranks", "ok": True} in report["imports"], report["said"]


@pytest.mark.parametrize(("code", "is_bound"), [("import yacs", True), ("no_such_name_in_Python", False)])
def test_autotools_binds_python_unasked_and_goes_on_without_where_that_fails(tmp_path, code, is_bound):
    files = {
        "configure.ac": """
            AC_INIT([t], [1])
            AC_ARG_WITH([cuda], [--with-cuda=DIR])
            AC_ARG_WITH([python], [--with-python], [], [with_python=no])
            AC_SUBST([with_python])
            AC_CONFIG_FILES([Makefile])
            AC_OUTPUT
            """,
        "Makefile.in": "all:\n\tnvcc k.cu -o app\nifeq (@with_python@,yes)\n\tpython bind.py\nendif\n",
        "k.cu": KERNEL,
        "bind.py": f"{code}\nopen('bound', 'w')\n",
    }
    write_wheel(tmp_path / "index", "yacs", "1.0")
    report = build(tmp_path / "tree", files, PIP_FIND_LINKS=str(tmp_path / "index"))
    assert report["ok"] and (tmp_path / "tree/bound").exists() == is_bound, report["said"]
    assert any("leaving the Python binding out" in line for line in report["recoveries"]) != is_bound
