"""Builds custom ops for the user's own TensorFlow."""

import os
from pathlib import PurePath

from cudamend.frameworks.framework import Framework, framework
from cudamend.launch.policy import Policy
from cudamend.machine.interpreter import Interpreter
from cudamend.storage import state_path
from cudamend.systems.system import Builder, Needs
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes

_CXX_STANDARD = 17
# From here on TensorFlow has the string ABI that compilers default to.
_OLDEST = (2, 9)


@framework
class TensorFlow(Framework):
    title, module = "TensorFlow 2.9 or later", "tensorflow"
    library, loader = "libtensorflow_framework.so.2", "tensorflow.load_op_library(path)"

    def __str__(self) -> str:
        return str(self.python.tensorflow or "TensorFlow")

    @classmethod
    def detect(cls, builder: Builder) -> bool:
        tree = builder.tree
        if builder.needs_python and "tensorflow" not in builder.text:
            return False
        # A project whose main build is another's may carry ops for those who want them.
        if builder.needs_python and "torch" in builder.text:
            return False
        here = set(dependencies.paths_under(tree, builder.folder, Kind.C))
        has_ops = here.intersection(tree.paths_with(["op_kernel"], Kind.C))
        # Likewise where its build files name neither TensorFlow nor an op.
        marks = ["tensorflow", "TF_", "tf.sysconfig", *(PurePath(path).stem for path in has_ops)]
        if builder.text and not any(mark.lower() in builder.text.lower() for mark in marks):
            return False
        return bool(has_ops) and tree_includes(tree, "op_kernel", r"tensorflow/core/framework/op_kernel\.h")

    @classmethod
    def is_in(cls, python: Interpreter) -> bool:
        return bool(python.tensorflow and python.tensorflow.version >= _OLDEST)

    def needs(self, *, exported: bool) -> Needs:
        versions = {"tensorflow": self.python.tensorflow.version} if self.python.tensorflow else {}
        return Needs(standard=_CXX_STANDARD, library_versions=versions)

    def policy(self) -> Policy:
        assert self.python.tensorflow
        home = self.python.tensorflow.home
        includes = [home / "include", state_path(self.tree.root, "include")]
        compiling = [word for folder in includes for word in ("-isystem", str(folder))]
        linking = ["--push-state", "--as-needed", f"-l:{self.library}", "--pop-state", f"-rpath={home}"]
        return Policy(
            compile_flags=[*compiling, "-U_GLIBCXX_USE_CXX11_ABI", "-DEIGEN_MAX_ALIGN_BYTES=64"],
            link_flags=[f"-L{home}", *(word for flag in linking for word in ("-Xlinker", flag))],
            nvcc_flags=["--expt-relaxed-constexpr"],
            aliases=(("tensorflow_framework", (f":{self.library}",)),),
            witnesses=tuple(map(os.path.realpath, home.glob("include/tensorflow/core/public/*version.h"))),
        )

    def prepare(self, toolchain: Toolchain) -> None:
        """Ops and TensorFlow itself include the toolkit and Eigen by their places in its source tree."""
        assert self.python.tensorflow
        for place, folder in {
            "gpus/cuda": toolchain.root,
            "eigen3": self.python.tensorflow.home / "include",
        }.items():
            parent, _, name = f"include/third_party/{place}".rpartition("/")
            link = state_path(self.tree.root, parent) / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(folder)
