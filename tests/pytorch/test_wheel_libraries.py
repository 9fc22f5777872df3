"""A library that the script adds as it runs is linked from PyTorch's wheels, with no other toolkit."""

import pytest

from support.building import build
from support.pytorch import torch_python

FILES = {
    "setup.py": """
        from setuptools import setup
        from torch.utils.cpp_extension import BuildExtension, CUDAExtension
        linked = ["cu" + name for name in ("fft", "sparse")]
        module = CUDAExtension("sizes", ["sizes.cu"], libraries=linked)
        setup(name="sizes", ext_modules=[module], cmdclass={"build_ext": BuildExtension})
        """,
    "sizes.cu": """
        #include <Python.h>
        #include <cufft.h>
        #include <cusparse.h>
        __global__ void fill(int *out) { *out = 1; }
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "sizes"};
        PyMODINIT_FUNC PyInit_sizes() {
            int number;
            bool fails = cufftGetVersion(&number) || cusparseGetProperty(MAJOR_VERSION, &number);
            return fails ? nullptr : PyModule_Create(&module);
        }
        """,
}


@pytest.mark.toolchain
def test_it_needs_no_second_round(tmp_path):
    report = build(tmp_path, FILES, "--python", str(torch_python()))
    assert (report["ok"], report["recoveries"]) == (True, []), report["said"]
    assert {"module": "sizes", "ok": True} in report["imports"]
