"""Installs the old releases that the Python port is compared with. Needs micromamba, and about 12 GB.

They go to the folder that CUDAMEND_OLD_RELEASES names, by default `cudamend-old-releases` in the cache.
"""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs

HOME = Path(os.environ.get("CUDAMEND_OLD_RELEASES") or platformdirs.user_cache_dir("cudamend-old-releases"))

# By name: a release of Python, and libraries of about the same age.
ENVIRONMENTS = {
    "python2": ("2.7", "numpy==1.16.6"),
    "2019": (
        "3.7",
        "torch==1.1.0 torchvision==0.3.0 numpy==1.17.5 scipy==1.2.3 pillow==6.2.2 pyyaml==5.1.2 "
        "scikit-image==0.15.0 matplotlib==3.1.3",
    ),
    "2018": (
        "3.7",
        "torch==1.0.0 torchvision==0.2.1 numpy==1.15.4 scipy==1.1.0 pillow==5.4.1 pyyaml==3.13 "
        "scikit-image==0.14.2 matplotlib==2.2.3",
    ),
    "2020": (
        "3.8",
        "torch==1.7.1 torchvision==0.8.2 numpy==1.19.5 scipy==1.5.4 pillow==8.1.2 pyyaml==5.4.1 "
        "scikit-image==0.18.3 matplotlib==3.3.4",
    ),
    "2022": (
        "3.9",
        "torch==1.13.1 torchvision==0.14.1 numpy==1.23.5 scipy==1.9.3 pillow==9.5.0 pyyaml==6.0.1 "
        "scikit-image==0.19.3 matplotlib==3.6.3",
    ),
    "2024": ("3.10", "numpy==1.26.4 scipy==1.13.1 pillow==10.4.0 scikit-image==0.22.0 matplotlib==3.8.4"),
    "python3.12": ("3.12", ""),
    "python3.13": ("3.13", ""),
}


def interpreter(name: str) -> Path:
    """The Python of an environment, which is installed on first use."""
    version, packages = ENVIRONMENTS[name]
    prefix = HOME / name
    python = prefix / "bin/python"
    if not (prefix / "ready").exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix", prefix]
        subprocess.run([*create, f"python={version}", "pip"], check=True)
        if packages:
            install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-cache-dir"]
            subprocess.run([*install, "--prefer-binary", *packages.split()], check=True)
        (prefix / "ready").touch()
    return python


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ENVIRONMENTS:
        print(interpreter(wanted))
