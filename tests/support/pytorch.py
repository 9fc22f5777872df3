"""The interpreter whose PyTorch the tests borrow."""

import os
from pathlib import Path

import pytest


def torch_python() -> Path:
    if not os.environ.get("CUDAMEND_TEST_PYTHON"):
        pytest.skip("CUDAMEND_TEST_PYTHON must name an interpreter that has a CUDA build of PyTorch")
    return Path(os.environ["CUDAMEND_TEST_PYTHON"])
