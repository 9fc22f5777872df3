"""Keeps a `setup.py` to building. `startup/sitecustomize.py` does the work."""

import os
from pathlib import Path

_STARTUP = Path(__file__).with_name("startup")


def variables(python_path: str) -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), python_path]))}
