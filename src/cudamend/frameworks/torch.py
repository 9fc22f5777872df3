"""Builds against the user's own PyTorch."""

import os
import re

from cudamend.errors import CudamendError
from cudamend.facts.libraries import Library, libraries
from cudamend.facts.torch import CUDA_COMPONENTS, cxx_standard
from cudamend.frameworks.framework import Framework, framework
from cudamend.launch.policy import Policy
from cudamend.machine import places
from cudamend.machine.frameworks import Torch
from cudamend.machine.interpreter import Interpreter
from cudamend.machine.toolkits import find_toolkits
from cudamend.rules.extensions import EXTENSION_WORDS
from cudamend.rules.ffi_scripts import ffi_scripts, scripts_named_in
from cudamend.systems.system import Builder, Job, Needs
from cudamend.target import DEFAULT_TORCH
from cudamend.toolchain.compatibility import INSTALLABLE_CUDA
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes
from cudamend.versions import Version, dotted, matches

_SOURCES_WORTH_NINJA = 8
# protobuf's compiler has a source file named cpp_extension.cc.
_EXTENSION = re.compile(rf"\b(?:{'|'.join(EXTENSION_WORDS)})\b(?!\.(?:cc|h)\b)")
_MATH_LIBRARY = re.compile(r"lib(cublas|cublasLt|cufft|curand|cusolver|cusparse)\.so\.\d+")
_LIBTORCH = re.compile(r"find_package\s*\(\s*Torch\b[^)]*REQUIRED", re.I)


@framework
class PyTorch(Framework):
    title, module = "PyTorch", "torch"
    library, loader = "libc10.so", "torch.ops.load_library(path)"

    def __str__(self) -> str:
        return str(self.python.torch or self.title)

    @classmethod
    def detect(cls, builder: Builder) -> bool:
        text = builder.live_text
        # The Lua framework has a CMake package of the same name.
        is_libtorch = _LIBTORCH.search(text) and tree_includes(builder.tree, "torch", "torch/")
        return bool(is_libtorch or _EXTENSION.search(text) or _builds_for_ffi(builder))

    @classmethod
    def is_in(cls, python: Interpreter) -> bool:
        return bool(python.torch)

    def needs(self, *, exported: bool) -> Needs:
        torch, folders = self.python.torch, [builder.folder for builder in self.builders]
        if not torch:
            return Needs(CUDA_COMPONENTS, standard=cxx_standard(self.settings.torch or DEFAULT_TORCH))
        self._require_fitting(torch)
        included = CUDA_COMPONENTS.union(
            *(dependencies.included(self.tree, folder, ()) for folder in folders)
        )
        # The wheels beside PyTorch hold these headers, which spares gigabytes. Another machine may lack them.
        wheels = [] if exported else torch.cuda_folders("include")
        absent = {name for name in included if not places.find_header(libraries()[name].header, wheels)}
        # One that is yet to be installed will bring them.
        absent = absent if torch.home.exists() or exported else set()
        has_ninja = self.python.executable.with_name("ninja").exists() or not self.python.executable.exists()
        return Needs(
            libraries=frozenset(name for name in absent if self._is_needed(libraries()[name])),
            doubtful=frozenset(absent),
            # Without ninja PyTorch compiles one file at a time, for about a minute each.
            tools={} if has_ninja or not self._has_many_sources(folders) else {"ninja": ()},
            standard=cxx_standard(torch.version),
            cuda=(self._toolkit_release(torch.cuda), str(torch)) if torch.cuda else None,
            torch=torch.version,
            library_versions=self.python.packages,
        )

    def policy(self) -> Policy:
        torch = self.python.torch
        assert torch
        # Ahead of the toolkit's, so that the extension loads the very libraries that PyTorch does.
        run_paths = [torch.home / "lib", *torch.cuda_folders("lib")]
        # The wheels lack the plain `.so` names, and another toolkit would have every file compiled again.
        files = (path for folder in torch.cuda_folders("lib") for path in sorted(folder.glob("lib*.so.*")))
        in_wheels = {found[1]: path for path in files if (found := _MATH_LIBRARY.fullmatch(path.name))}
        return Policy(
            aliases=tuple((name, (f":{path.name}",)) for name, path in in_wheels.items()),
            compile_flags=[
                word for folder in torch.cuda_folders("include") for word in ("-isystem", str(folder))
            ],
            link_flags=[
                *dict.fromkeys(f"-L{path.parent}" for path in in_wheels.values()),
                *(word for folder in run_paths for word in ("-Xlinker", f"-rpath={folder}")),
            ],
            witnesses=(os.path.realpath(torch.home / "version.py"),),
        )

    def environment(self, job: Job) -> dict[str, str]:
        archs = ";".join(arch.dotted for arch in job.toolchain.archs)
        values = {"MAX_JOBS": str(job.jobs), "TORCH_CUDA_ARCH_LIST": f"{archs}+PTX"}
        if ffi_scripts(self.tree):
            values["FORCE_CUDA"] = os.environ.get("FORCE_CUDA", "1")
        if self.python.torch and not job.exported:
            # PyTorch would put a ccache of its own before the launcher.
            values |= {"TORCH_NO_COMPILER_WRAPPER": "1", "Torch_ROOT": str(self.python.torch.home)}
        return values

    def _require_fitting(self, torch: Torch) -> None:
        python, settings = self.python.executable, self.settings
        if not matches(torch.version, settings.torch):
            raise CudamendError(
                f"--torch asks for {dotted(settings.torch or ())}, and {python} has {torch}",
                "Leave --torch out, or name another interpreter with --python.",
            )
        if not torch.cuda and any("CUDAExtension" in builder.text for builder in self.builders):
            raise CudamendError(
                f"{python} has a build of {torch} without CUDA, which cannot load a CUDA extension",
                "Install a CUDA build of PyTorch there, or name another interpreter with --python.",
            )
        if torch.cuda and settings.cuda and settings.cuda[0] != torch.cuda[0]:
            raise CudamendError(
                f"--cuda asks for {dotted(settings.cuda)}, and {torch} has CUDA {dotted(torch.cuda)}",
                "Leave --cuda out: an extension needs the major release that its PyTorch has.",
            )

    def _is_needed(self, included: Library) -> bool:
        """Learning of it from a failure would cost minutes of compiling. A script may have its own copy."""
        is_unprovided = not any(included.name in builder.text.lower() for builder in self.builders)
        is_in_tree = any(f"/{path}".endswith(f"/{included.header}") for path in self.tree.other_files)
        return included.is_nvidia or (included.header_only and is_unprovided and not is_in_tree)

    def _has_many_sources(self, folders: list[str]) -> bool:
        paths = {path for folder in folders for path in dependencies.paths_under(self.tree, folder, Kind.C)}
        return sum(path.endswith((".cu", ".cpp", ".cc")) for path in paths) >= _SOURCES_WORTH_NINJA

    def _toolkit_release(self, built_with: Version) -> Version:
        """PyTorch accepts any toolkit of its major release. Its own minor is best, if it is at hand."""
        installed = [kit.version for kit in find_toolkits() if kit.nvcc and kit.version[0] == built_with[0]]
        is_at_hand = built_with in (installed or INSTALLABLE_CUDA)
        return built_with if is_at_hand and not self.settings.cuda_home else built_with[:1]


def _builds_for_ffi(builder: Builder) -> bool:
    tree, scripts = builder.tree, ffi_scripts(builder.tree)
    files = (path for path in builder.files if path in tree.kinds)
    return bool(scripts) and (
        builder.system == "command" or any(path in scripts or scripts_named_in(tree, path) for path in files)
    )
