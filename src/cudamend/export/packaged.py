"""Writes a recipe as a Dockerfile or a conda environment file. Each carries the shell script's commands."""

import json
import posixpath
import shlex

from cudamend.export import shell
from cudamend.export.linux_tools import LinuxTools
from cudamend.export.planning import Planned
from cudamend.export.shell_words import here_document, words
from cudamend.toolchain.choice import tool_package
from cudamend.versions import dotted

_PREFIX = "/opt/packages"
_SCRIPT_LINE = "#| "


def dockerfile(planned: Planned, tools: LinuxTools, path: str, patch_name: str) -> str:
    """`path` is where the file is to stand in the tree."""
    option = " --build-arg BASE_IMAGE=NAME" if tools.is_jetson else ""
    usage = [
        f"With this file and its patch in the tree, run there: docker build{option} -f {shlex.quote(path)} ."
    ]
    if tools.is_jetson:
        usage.append(
            "NAME is NVIDIA's l4t-jetpack image for the board's JetPack, which brings CUDA and cuDNN."
        )
        packages = sorted(
            {"g++", "git", "python3", *(tool_package(tool) for tool, _ in tools.request.tools)} - {"ninja"}
        )
        packages += sorted({name for library in tools.request.host_libraries for name in library.apt})
        base = [
            "ARG BASE_IMAGE",
            "FROM ${BASE_IMAGE}",
            f"RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y {' '.join(packages)}",
        ]
    else:
        base = [
            "FROM condaforge/miniforge3",
            f"RUN {_without_driver(tools)} conda create --yes --prefix {_PREFIX} \\",
            f"    --override-channels --channel conda-forge {words(tools.choice.specs)} \\",
            "    && conda clean --all --yes",
            f"ENV BUILD_PACKAGES={_PREFIX}",
            "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility",
        ]
    commands = shell.body(planned, tools, _beside(path, patch_name))
    run = ["ENV BUILD_TOOLS=/opt/build-tools", "WORKDIR /src", "COPY . .", f"RUN {here_document(commands)}"]
    run += ["ENV PATH=/opt/build-tools/python/bin:$PATH", ""] if planned.recipe.python else []
    return "\n".join([*_comment(planned, usage), "", *base, *run])


def environment_file(planned: Planned, tools: LinuxTools, path: str, patch_name: str) -> str:
    quoted = shlex.quote(path)
    usage = [
        "With this file and its patch in the tree, run there:",
        f"  {_without_driver(tools)} conda env create --prefix PREFIX --file {quoted}",
        f"  sed -n 's/^{_SCRIPT_LINE}//p' {quoted} | BUILD_PACKAGES=PREFIX sh",
    ]
    packages = [f"  - {json.dumps(spec)}" for spec in tools.choice.specs]
    content = [
        "name: cuda-build",
        "channels:",
        "  - conda-forge",
        "  - nodefaults",
        "dependencies:",
        *packages,
    ]
    # The braces make the shell read it all before a build step can consume its standard input.
    commands = f"{{\n{shell.body(planned, tools, _beside(path, patch_name))}}}".split("\n")
    return "\n".join(
        [*_comment(planned, usage), *content, "", *(_SCRIPT_LINE + line for line in commands), ""]
    )


def _without_driver(tools: LinuxTools) -> str:
    return f"CONDA_OVERRIDE_CUDA={dotted(tools.toolchain.cuda)}"


def _comment(planned: Planned, usage: list[str]) -> list[str]:
    return [f"# {line}".rstrip() for line in planned.recipe.heading(*usage)]


def _beside(path: str, name: str) -> str:
    return shlex.quote(posixpath.join(".", posixpath.dirname(path), name))
