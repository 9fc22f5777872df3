"""Names and keywords that Python and its libraries removed, found by comparing real releases."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from cudamend.versions import Version, find_version

FOLDER = Path(__file__).parent / "data/python_api"
PACKAGES = {
    "torch": "torch",
    "torchvision": "torchvision",
    "numpy": "numpy",
    "scipy": "scipy",
    "PIL": "pillow",
    "yaml": "pyyaml",
    "skimage": "scikit-image",
    "matplotlib": "matplotlib",
}
"""The library behind each package. Any other name is looked up in Python's own."""

TITLES = {
    "python": "Python",
    "torch": "PyTorch",
    "torchvision": "torchvision",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pillow": "Pillow",
    "pyyaml": "PyYAML",
    "scikit-image": "scikit-image",
    "matplotlib": "Matplotlib",
}


class Removal(NamedTuple):
    name: str
    library: str
    last: Version
    """The last release that was seen to have it. Not every release was compared."""
    gone: Version
    """The first that was seen to lack it."""
    same: str = ""
    """Another name of the very same object."""


@cache
def removal(name: str) -> Removal | None:
    """`name` is dotted, as `numpy.float`, or is a keyword, as `numpy.percentile(interpolation)`."""
    package = name.partition(".")[0]
    row = _rows(package if package in PACKAGES else "python").get(name)
    if row is None:
        return None
    last, gone, *same = row.split()
    library = PACKAGES.get(package, "python")
    return Removal(name, library, find_version(last) or (), find_version(gone) or (), "".join(same))


@cache
def _rows(package: str) -> dict[str, str]:
    lines = (FOLDER / f"{package}.txt").read_text(encoding="ascii").splitlines()
    return {name: rest for name, _, rest in (line.partition(" ") for line in lines)}
