"""Compiles now what this project would compile while it runs.

Each entry of `SITES`, at the end, is cut from a file of the project: a call that compiles, and what leads
up to it. It runs as a part of that file, in a process of its own. The argument is the kind of entry to run.
"""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Sequence

HERE = Path(__file__).absolute().parent


def bare_package(name: str, folder: Path) -> None:
    """An `__init__.py` often imports the whole project. Here it runs only if a name of its own is wanted."""
    start = folder / "__init__.py"
    spec = importlib.machinery.ModuleSpec(name, None, origin=str(start), is_package=True)
    spec.submodule_search_locations = [str(folder)]
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    def find(attribute: str) -> Any:
        if not attribute.startswith("__") and start.exists():
            if importlib.machinery.PathFinder.find_spec(attribute, [str(folder)]):
                return importlib.import_module(f"{name}.{attribute}")
            del vars(package)["__getattr__"]
            exec(compile(start.read_bytes(), str(start), "exec"), vars(package))
            return getattr(package, attribute)
        raise AttributeError(attribute)

    vars(package).update(__getattr__=find, __file__=str(start))


def enter_package(file: Path) -> str:
    """Puts the file's imports in reach, and returns the name of its package."""
    imports = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.ImportFrom)]
    depth = max((node.level for node in imports), default=0)
    names: list[str] = []
    root = file.parent
    while root.name and (len(names) < depth or (root / "__init__.py").exists()):
        names.insert(0, root.name.replace(".", "_"))
        root = root.parent
    sys.path[:1] = [str(HERE), str(root)]
    # Last, for a file that is run as a script although it stands in a package.
    sys.path.append(str(file.parent))
    for count, folder in enumerate(reversed(list(file.parents)[: len(names)]), 1):
        bare_package(".".join(names[:count]), folder)
    return ".".join(names)


def describe_the_target(archs: str) -> None:
    """Wrappers ask for the GPU to name a folder or to pick flags. Where there is none, the target answers."""
    import torch.utils.cpp_extension

    if not torch.cuda.is_available():
        major, minor = archs.partition(";")[0].partition("+")[0].rstrip("af").split(".")
        answers = {
            "is_available": True, "device_count": 1, "current_device": 0,
            "get_device_name": f"sm_{major}{minor}", "get_device_capability": (int(major), int(minor)),
        }  # fmt: skip
        for name, answer in answers.items():
            setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)


def compile_kernel(library: str, source: Any = None, options: Sequence[str] | None = None) -> None:
    """Shows that a string compiles as `library` will compile it. That library keeps its own cache."""
    found = importlib.util.find_spec(library)
    if not found:
        raise ModuleNotFoundError(f"No module named '{library}'")
    if source is None:
        return
    home, flags = Path(found.origin or "").parent, list(options or ())
    arch = os.environ.get("CUDAMEND_ARCH", "75")
    if library == "pycuda":
        with tempfile.TemporaryDirectory() as folder:
            command = [
                "nvcc",
                "-x",
                "cu",
                "-cubin",
                f"-arch=sm_{arch}",
                f"-I{home}/cuda",
                *flags,
                "kernel.cu",
            ]
            Path(folder, "kernel.cu").write_text(source)
            subprocess.run(command, cwd=folder, check=True)
        return
    if library == "cupy":
        bundled = home / "_core/include"
        folders = [
            bundled,
            *sorted(bundled.glob("cupy/_cccl/*")),
            *sorted(home.parent.glob("nvidia/*/include")),
        ]
        flags += [f"-I{folder}" for folder in (*folders, Path(os.environ.get("CUDA_HOME", ""), "include"))]
    if not any("arch" in str(flag) for flag in flags):
        flags.append(f"-arch=compute_{arch}")
    importlib.import_module("cudamend_nvrtc").Program(source, "kernel.cu").compile(flags)


def run_site(path: str, program: str) -> None:
    file = HERE / path
    if os.environ.get("CUDAMEND_JIT_ARCHS"):
        describe_the_target(os.environ["CUDAMEND_JIT_ARCHS"])
        # Some wrappers copy their sources to PyTorch's cache.
        copies = HERE / ".cudamend_jit"
        copies.mkdir(exist_ok=True)
        (copies / ".gitignore").write_text("*\n")
        os.environ["TORCH_EXTENSIONS_DIR"] = str(copies)
    package = enter_package(file)
    sys.argv = [path]
    names = {"__file__": str(file), "__package__": package, "__name__": f"{package}.{file.stem}".lstrip(".")}
    exec(compile(program, f"<a part of {path}>", "exec"), {**names, "compile_kernel": compile_kernel})
    loaders = [module for name, module in list(sys.modules.items()) if name.endswith("cudamend_jit")]
    for name, outcome in (item for loader in loaders for item in loader.outcomes.items()):
        # The project's wrapper may have caught the error, to go on with a slower path.
        if isinstance(outcome, Exception):
            raise outcome
        print(f"{name} loads from {outcome}")


def main(sites: Sequence[tuple[str, str, int, str]]) -> int:
    """Each site is its kind, its file, its line and its program."""
    asked = sys.argv[1] if sys.argv[1:] else ""
    if asked.isdigit():
        run_site(sites[int(asked)][1], sites[int(asked)][3])
        return 0

    def run(index: int) -> bool:
        command = [sys.executable, "-B", __file__, str(index)]
        done = subprocess.run(
            command, cwd=HERE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        ending = f"{sites[index][1]}:{sites[index][2]}: {'failed' if done.returncode else 'done'}\n"
        sys.stdout.buffer.write(done.stdout + os.fsencode(ending))
        sys.stdout.flush()
        return not done.returncode

    wanted = [index for index, site in enumerate(sites) if asked in ("", site[0])]
    with ThreadPoolExecutor(int(os.environ.get("MAX_JOBS", 1))) as pool:
        return 0 if all(list(pool.map(run, wanted))) else 1
