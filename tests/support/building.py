"""Runs `cudamend build` as a user would, on trees that a test writes."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cudamend.facts.gpus import Arch
from cudamend.planning.project import Project, read_project
from cudamend.settings import Settings
from cudamend.systems.choose import choose
from cudamend.systems.system import Builder, Job, Procedure
from cudamend.target import Target
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree.index import SourceTree
from support.porting import Files, write_tree

CUDAMEND = [sys.executable, "-m", "cudamend"]
KERNEL = (
    '#include <cstdio>\n__global__ void fill(int *out) { *out = 1; }\nint main() { std::puts("started"); }\n'
)
PLANNED = Toolchain(
    Path("/view"), (13, 0), (9, 20, 0), (13, 4), (Arch(90),), Path("/kit"),
    None, False, {"cudnn": Path("/view")}, {}, None
)  # fmt: skip


def environment(**more: str) -> dict[str, str]:
    source = str(Path(__file__).parents[2] / "src")
    path = os.pathsep.join([source, os.environ.get("PYTHONPATH", "")])
    # No test gets a Python package but from a folder that it names.
    without_index = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}
    return {**os.environ, "PYTHONPATH": path, **without_index, **more}


def cudamend(*arguments: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    command = [*CUDAMEND, *map(str, arguments)]
    return subprocess.run(
        command,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


def build(root: Path, files: Files | None = None, *flags: str, **variables: str) -> dict:
    """The JSON report, with the exit status as `status` and standard error as `said`."""
    write_tree(root, files or {})
    done = cudamend("build", root, "--yes", "--arch", "90", "--format", "json", *flags, **variables)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    log = root / ".cudamend/build.log"
    said = done.stderr + (log.read_text(errors="replace")[-3000:] if log.exists() else "")
    return {**json.loads(done.stdout), "status": done.returncode, "said": said}


def project_of(root: Path, files: Files, command: Sequence[str] = (), **settings: object) -> Project:
    return read_project(SourceTree(write_tree(root, files), Target()), Settings(**settings), command)


def builders_of(root: Path, files: Files, **settings: object) -> list[Builder]:
    return choose(SourceTree(write_tree(root, files), Target()), Settings(**settings))


def plan_of(builder: Builder, **toolchain: object) -> Procedure:
    return builder.steps(Job(replace(PLANNED, **toolchain), 2))
