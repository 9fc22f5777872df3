"""Points a build of custom TensorFlow ops at the user's own TensorFlow, whatever its build system."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend.builders.builder import Needs
from cudamend.machine.frameworks import TensorFlow
from cudamend.machine.interpreter import executables, read_interpreter
from cudamend.settings import Settings
from cudamend.storage import state_path
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.inclusion import tree_includes
from cudamend.tree.index import SourceTree

_CXX_STANDARD = 17
_LIBRARY = ":libtensorflow_framework.so.2"
# From here on TensorFlow has the string ABI that compilers default to.
_OLDEST = (2, 9)


@dataclass(frozen=True)
class Ops:
    """What a tree's ops are built for."""

    python: Path
    tensorflow: TensorFlow

    def widen(self, needs: Needs) -> Needs:
        versions = {**needs.library_versions, "tensorflow": self.tensorflow.version}
        return replace(needs, standard=max(needs.standard, _CXX_STANDARD), library_versions=versions)

    def prepare(self, environment: Mapping[str, str], root: Path, toolchain: Toolchain) -> dict[str, str]:
        """`environment`, with what the launcher needs in order to compile and link an op."""
        home = self.tensorflow.home
        includes = [home / "include", _bazels_folders(root, toolchain.root, home / "include")]
        compiling = [word for folder in includes for word in ("-isystem", str(folder))]
        linking = ["--push-state", "--as-needed", f"-l{_LIBRARY}", "--pop-state", f"-rpath={home}"]
        flags = {
            "compile_flags": [*compiling, "-U_GLIBCXX_USE_CXX11_ABI", "-DEIGEN_MAX_ALIGN_BYTES=64"],
            "link_flags": [f"-L{home}", *(word for flag in linking for word in ("-Xlinker", flag))],
            "nvcc_flags": ["--expt-relaxed-constexpr"],
            "library_aliases": [("tensorflow_framework", [_LIBRARY])],
        }
        # Build files ask `python` where TensorFlow is.
        view, *others = environment["PATH"].split(os.pathsep)
        path = os.pathsep.join([view, str(self.python.parent), *others])
        return {**environment, "CUDAMEND_MORE": json.dumps(flags), "PATH": path}


def find_ops(tree: SourceTree, settings: Settings) -> Ops | None:
    """None where the tree has no op, or no interpreter has a TensorFlow for it."""
    if tree_includes(tree, "op_kernel", r"tensorflow/core/framework/op_kernel\.h"):
        for python in filter(None, map(read_interpreter, executables(settings.python))):
            if python.tensorflow and python.tensorflow.version >= _OLDEST:
                return Ops(python.executable, python.tensorflow)
    return None


def _bazels_folders(root: Path, toolkit: Path, headers: Path) -> Path:
    """Ops and TensorFlow itself include the toolkit and Eigen by their places in its source tree."""
    for place, folder in {"gpus/cuda": toolkit, "eigen3": headers}.items():
        parent, _, name = f"include/third_party/{place}".rpartition("/")
        link = state_path(root, parent) / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    return state_path(root, "include")
