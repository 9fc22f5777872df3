"""Exported .sh files, run by `sh` in a fresh copy of the tree with nothing of cudamend in reach."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from cudamend import state
from cudamend.errors import CudamendError
from cudamend.storage import cache_home
from support import toolkits
from support.exporting import KERNEL, ODD, describe, plan
from support.old_tree import cudamend
from support.porting import snapshot, write_tree

NVCC = """#!/bin/sh
[ "$1" != --version ] || exec echo 'release 13.0'
printf '%s\\n' "$@" >>nvcc.log
while [ "$1" != -o ]; do shift; done
touch "$2"
"""
MAKE_TREE = {
    "Makefile": """
        include settings.mk
        app: main.c kernel.o
        \t$(CC) main.c -o $@
        kernel.o: kernel.cu
        ifeq ($(CUDNN), 1)
        \t$(CUDA_DIR)/bin/nvcc -arch sm_20 -I/usr/local/cuda/include -lcudnn -c $< -o $@
        endif
        \t@printf %s "$$LABEL" >label
        export LABEL
        """,
    "settings.mk.example": "CUDA_DIR := /usr/local/cuda\n# CUDNN := 1\n",
    "main.c": "#include <cudnn.h>\nint main(void) { return CUDNN_MAJOR; }\n",
    "kernel.cu": KERNEL.replace("\n", "\r\n").encode(),
}


@dataclass(frozen=True)
class Colleague:
    """A machine whose folders have awkward names, with a real gcc and a stand-in for nvcc."""

    home: Path

    @property
    def tree(self) -> Path:
        return self.home / f'copy "{ODD}"'

    def export(self, source: Path, *arguments: str, name: str = "build.sh") -> Path:
        (self.home / ODD / "sent").mkdir(exist_ok=True)
        plan(
            source,
            "--machine",
            self.home / "machine.json",
            "--export",
            self.home / ODD / "sent" / name,
            *arguments,
        )
        return self.home / ODD / "sent" / name

    def run(self, script: Path, **environment: str) -> subprocess.CompletedProcess[str]:
        own = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), **environment}
        return subprocess.run(
            ["/bin/sh", script],
            cwd=self.tree,
            env=own,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )


@pytest.fixture
def colleague(tmp_path: Path) -> Colleague:
    parts = {
        "cuda/bin/nvcc": NVCC,
        "cudnn/include/cudnn.h": "#define CUDNN_MAJOR 9\n",
        "cudnn/lib/libcudnn.so.9": "",
    }
    installed = write_tree(tmp_path / ODD, parts)
    (installed / "cuda/bin/nvcc").chmod(0o755)
    cudnn = {"header": "cudnn/include/cudnn.h", "library": "cudnn/lib/libcudnn.so.9"}
    describe(
        tmp_path / "machine.json",
        gpus=[{"name": "RTX 3090"}],
        toolkits=[{"root": str(installed / "cuda"), "version": "13.0"}],
        cudnn=[{key: str(installed / path) for key, path in cudnn.items()} | {"header_version": "9.20.0"}],
        compilers=[{"cc": "gcc", "cxx": "g++", "version": "12.2"}],
    )
    return Colleague(tmp_path)


def test_builds_twice_and_keeps_awkward_text(colleague: Colleague, tmp_path: Path) -> None:
    source, value = write_tree(tmp_path / "source", MAKE_TREE), f'{ODD} "$(touch x)" `touch y` #;\\n'
    write_tree(colleague.tree, MAKE_TREE)
    before = snapshot(source)
    script = colleague.export(source, "--set", f"LABEL={value}")

    first, second = colleague.run(script), colleague.run(script)

    assert (first.returncode, second.returncode) == (0, 0), first.stdout + second.stdout
    assert snapshot(source) == before and not (source / ".cudamend").exists()
    assert sorted(path.name for path in script.parent.iterdir()) == ["build.sh", "build.sh.patch"]
    assert b"cudaDeviceSynchronize();\r\n" in (colleague.tree / "kernel.cu").read_bytes()
    assert (colleague.tree / "label").read_text() == value
    assert subprocess.run([colleague.tree / "app"], check=False).returncode == 9
    flags = (colleague.tree / "nvcc.log").read_text().splitlines()
    assert flags.count("-gencode=arch=compute_86,code=sm_86") == 1, "the second run compiled again"
    assert not {"-arch", "sm_20", "-I/usr/local/cuda/include"} & set(flags)


def test_a_ported_tree_gives_the_whole_patch_and_patch_serves_without_git(
    colleague: Colleague, tmp_path: Path
) -> None:
    source = write_tree(tmp_path / "source", MAKE_TREE)
    cudamend("fix", "--arch", "86", cwd=source)
    write_tree(colleague.tree, MAKE_TREE)
    (tmp_path / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name != "git":
            (tmp_path / "bin" / program.name).symlink_to(program)
    script = colleague.export(source)

    runs = [colleague.run(script, PATH=str(tmp_path / "bin")) for _ in range(2)]

    assert [run.returncode for run in runs] == [0, 0], runs
    assert snapshot(source).items() <= snapshot(colleague.tree).items()


def test_cmake_starts_afresh_only_after_another_toolchain(colleague: Colleague, tmp_path: Path) -> None:
    project = """
        cmake_minimum_required(VERSION 3.5)
        project(app C)
        option(USE_CUDNN "Use cuDNN" OFF)
        add_executable(app main.c)
        """
    files = {"CMakeLists.txt": project, "main.c": MAKE_TREE["main.c"]}
    script = colleague.export(write_tree(tmp_path / "source", files))
    tree = write_tree(
        tmp_path / "a b 中文", files | {"build/CMakeCache.txt": "old", "build/CMakeFiles/a": ""}
    )

    first, second = (toolkits.run("sh", script, cwd=tree, HOME=str(tmp_path)) for _ in range(2))

    assert (first.returncode, second.returncode) == (0, 0), first.stdout + second.stdout
    assert "set up afresh" in first.stdout and "Building C object" not in second.stdout
    assert (tree / "build/CMakeCache.txt.old").read_text() == "old"
    assert "USE_CUDNN:BOOL=ON" in (tree / "build/CMakeCache.txt").read_text()
    assert toolkits.run("build/app", cwd=tree).returncode == 9


@pytest.mark.parametrize(
    ("files", "environment", "message"),
    [
        ({"other": ""}, {}, "run this from the root"),
        (MAKE_TREE | {"kernel.cu": "void other();\n"}, {}, "does not fit"),
        (MAKE_TREE, {"BUILD_CUDA_HOME": "/nowhere"}, "/nowhere has no bin/nvcc"),
        (MAKE_TREE | {"main.c": "not C"}, {}, "error"),
    ],
)
def test_stops_and_says_why(
    colleague: Colleague, tmp_path: Path, files: dict, environment: dict, message: str
) -> None:
    script = colleague.export(write_tree(tmp_path / "source", MAKE_TREE))
    write_tree(colleague.tree, files)

    done = colleague.run(script, **environment)

    assert done.returncode and message in done.stdout, done.stdout


def test_an_export_in_the_tree_is_not_taken_for_its_source_and_replaces_only_its_like(tmp_path: Path) -> None:
    tree = write_tree(tmp_path / "tree", {"src/compile.sh": "nvcc -o app a.cu\n", "src/a.cu": KERNEL})
    arguments = ("--machine", describe(tmp_path / "machine.json"), "--export")

    first, second = (plan(tree, *arguments, tree / "build.sh") for _ in range(2))

    assert first == second and first["commands"] == [["bash", "compile.sh"]]
    with pytest.raises(CudamendError, match="not an earlier export"):
        plan(tree, *arguments, tree / "src/compile.sh")
    with pytest.raises(CudamendError, match="does not say what to export"):
        plan(tree, *arguments, tree / "build.txt")


@pytest.mark.parametrize("name", ["environment.yml", "Dockerfile"])
def test_the_example_builds_by_the_commands_in_a_packaged_file(
    cuda13: toolkits.Toolkit, tmp_path: Path, name: str
) -> None:
    tree = Path(shutil.copytree(Path(__file__).parents[2] / "examples/digits", tmp_path / "digits"))
    plan(tree, "--arch", "h100", "--cuda", "13.0", "--export", tree / name)
    text = (tree / name).read_text()
    if name == "Dockerfile":
        commands = re.search(r"^RUN <<'(\w+)'\n(.*)^\1\n\Z", text, re.M | re.S)[2]
        assert "'cuda-version 13.0.*'" in text.partition("WORKDIR")[0]
    else:
        commands = re.search(r"^#   (sed .*) \| BUILD_PACKAGES", text, re.M)[1] + " | sh"
        assert "cuda-version 13.0.*" in map(json.loads, re.findall(r'^  - (".*")$', text, re.M))

    packages = str(cuda13.nvcc_path.parents[1])
    done = toolkits.run(
        "env", "-i", "PATH=/usr/bin:/bin", f"BUILD_PACKAGES={packages}", "sh", "-c", commands, cwd=tree
    )

    assert done.returncode == 0, done.stdout
    assert str(cache_home()) not in text
    assert b"sm_90" in (tree / "digits").read_bytes()
    assert re.search(r"libcudnn.so.9 => \S+/.build-tools/", toolkits.run("ldd", "digits", cwd=tree).stdout)


def test_after_a_real_build_nothing_of_the_cache_is_exported(
    cuda13: toolkits.Toolkit, tmp_path: Path
) -> None:
    files = MAKE_TREE | {"kernel.cu": KERNEL + "__global__ void run() {}\nvoid start() { cudnnCreate(0); }\n"}
    files["Makefile"] = files["Makefile"].replace(
        "$(CC) main.c", "$(CUDA_DIR)/bin/nvcc main.c kernel.o -lcudnn"
    )
    tree = write_tree(tmp_path / "tree", files)
    home = cuda13.nvcc_path.parents[1]

    built = cudamend("build", "--yes", "--cuda-home", home, "--export", "../sent.sh", cwd=tree)

    assert built.returncode == 0 and (tree / "app").exists(), built.stderr
    assert str(cache_home()) in (tree / "settings.mk").read_text()
    script, patch = ((tmp_path / name).read_text() for name in ("sent.sh", "sent.sh.patch"))
    assert str(cache_home()) not in script + patch and str(tree) not in script
    assert "+  cudaDeviceSynchronize" in patch and "b/settings.mk\n" not in patch
    copy = write_tree(tmp_path / "copy", files)
    again = toolkits.run("sh", "../sent.sh", cwd=copy, BUILD_PACKAGES=str(home))
    assert again.returncode == 0 and (copy / "app").exists(), again.stdout


def test_keeps_hoppers_suffix_and_what_a_build_learnt(colleague: Colleague, tmp_path: Path) -> None:
    files = {"Makefile": "k.o:\n\tnvcc -arch=sm_90a -c k.cpp -o k.o\n", "k.cpp": ""}
    source = write_tree(tmp_path / "source", files)
    state.save(source, state.State(lessons=state.Lessons(include_dirs=("zoo",), all_cuda=True)))
    write_tree(colleague.tree, files)

    done = colleague.run(colleague.export(source, "--arch", "90"))

    flags = (colleague.tree / "nvcc.log").read_text().splitlines()
    assert done.returncode == 0 and {"-gencode=arch=compute_90a,code=sm_90a", "cu"} <= set(flags), done.stdout
    assert any(flag.startswith("-I") and flag.endswith("/zoo") for flag in flags)
