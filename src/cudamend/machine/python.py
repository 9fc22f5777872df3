"""What bindings are built against, as a toolchain records it."""

from dataclasses import dataclass
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.machine.interpreter import executables, read_interpreter
from cudamend.versions import Version


@dataclass(frozen=True)
class Python:
    executable: Path
    version: Version
    include_dir: Path
    library_dir: Path | None
    numpy_include_dir: Path | None
    numpy_version: Version | None

    @property
    def has_headers(self) -> bool:
        return (self.include_dir / "Python.h").is_file()


def read_python(executable: Path) -> Python:
    found = next(filter(None, map(read_interpreter, executables(executable))), None)
    if not (found and found.include_dir):
        raise CudamendError(
            f"{executable} does not run as Python 3.8 or later", "Name another with --python."
        )
    # NumPy 2 renamed `core` to `_core`.
    numpy = next(found.numpy_home.glob("*core/include"), None) if found.numpy_home else None
    version, numpy_version = found.packages["python"], found.packages.get("numpy")
    return Python(found.executable, version, found.include_dir, found.library_dir, numpy, numpy_version)


def python2_in(prefix: Path) -> Python:
    """conda-forge's Python 2.7, which is too old to be asked."""
    numpy = prefix / "lib/python2.7/site-packages/numpy/core/include"
    return Python(prefix / "bin/python", (2, 7), prefix / "include/python2.7", prefix / "lib", numpy, None)
