"""Values for the variables in which a Makefile names its author's toolkit, compilers and libraries."""

import re
import shutil
from collections.abc import Collection, Sequence

from cudamend.systems import conventions
from cudamend.systems.make.settings_file import escaped
from cudamend.systems.system import Builder
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies, roles
from cudamend.tree.makefile import Makefile

_PYTHON_LIBRARY = re.compile(r"(?<![\w/])((?:-l)?)python[23]\.\d+m?(?![\w/])")
_PYTHON_INCLUDES = re.compile(r"PYTHON_?INC(LUDE)?S?(_DIRS?)?")
_COMPILER = re.compile(r"(?:ccache\s+)?(?:/\S*/)?(gcc|g\+\+|cc|c\+\+|nvcc)(?:-[\d.]+)?(?=\s|$)")
_OTHER_COMPILER = re.compile(r"(?:/\S*/)?(?:(?P<cxx>clang\+\+|icpc)|clang|icc)(?:-[\d.]+)?(?=\s|$)")
_PROGRAM_IN_FOLDER = re.compile(r"\$[({](\w+)[)}]/(nvcc|protoc)\b")
_FOREIGN_FOLDER = re.compile(r"[/~]|\$[({]HOME[)}]")
_INSTALL_PREFIX = re.compile(r"(INSTALL_)?PREFIX|INSTALL_?(DIR|PATH)", re.I)
_RELEASE = re.compile(r"CUDA_?VER(SION)?")


def locations(
    builder: Builder,
    makefile: Makefile,
    below: Sequence[Makefile],
    users: Collection[str],
    toolchain: Toolchain,
) -> dict[str, str]:
    """make hands its arguments down, so the Makefiles `below` are told too."""
    names = makefile.mentioned.union(*(file.mentioned for file in below))
    # Setting a variable that a condition tests may switch on a feature that nobody asked for.
    tested = {name for name in makefile.tested if not makefile.values.get(name)}
    linked = dependencies.named_in_commands(builder.reading({})) if tested else set()
    values = conventions.locations(names - tested, toolchain) | conventions.locations(
        tested, toolchain, linked
    )
    for name, raw in makefile.raw.items():
        if _INSTALL_PREFIX.fullmatch(name) and raw.startswith(("/usr", "/opt")) and name not in users:
            values[name] = escaped(str(builder.tree.root / conventions.INSTALL_FOLDER))
        elif name not in makefile.appended and (value := _relocated(name, raw, toolchain)) != raw:
            values.setdefault(name, value)
    # Below, only a value that is nothing but the place: each Makefile may add flags of its own.
    for name, raw in (item for file in below for item in file.raw.items() if item[0] not in makefile.raw):
        if raw.startswith("/") and " " not in raw and (value := _relocated(name, raw, toolchain)) != raw:
            values.setdefault(name, value)
    return _program_folders(builder, makefile, toolchain) | _release(builder, makefile, toolchain) | values


def _program_folders(builder: Builder, makefile: Makefile, toolchain: Toolchain) -> dict[str, str]:
    """For `$(BIN)/protoc` and its like, where `BIN` names a folder of the author's machine."""
    protobuf = toolchain.library_roots.get("protobuf")
    homes = {"nvcc": toolchain.root, **({"protoc": protobuf} if protobuf else {})}
    return {
        name: str(homes[program] / "bin")
        for name, program in _PROGRAM_IN_FOLDER.findall(builder.tree.source(builder.path).code)
        if program in homes and _FOREIGN_FOLDER.match(makefile.raw.get(name, ""))
    }


def _release(builder: Builder, makefile: Makefile, toolchain: Toolchain) -> dict[str, str]:
    """CUDA's release, where the Makefile leaves it to the user; written as the tree's instructions do."""
    values, (major, minor) = {}, toolchain.cuda[:2]
    for name in filter(_RELEASE.fullmatch, sorted(makefile.mentioned)):
        example = re.search(rf"\b{name}=\d+(\.?)\d\b", roles.instructions(builder.tree, builder.folder))
        if example and not makefile.values.get(name):
            values[name] = f"{major}{example[1]}{minor}"
    return values


def _relocated(name: str, raw: str, toolchain: Toolchain) -> str:
    """`raw` with this toolchain in place of whatever the Makefile's author had installed."""
    if compiler := _COMPILER.match(raw):
        return compiler[1] + raw[compiler.end() :]
    other = _OTHER_COMPILER.match(raw)
    if other and not shutil.which(other[0]):
        return ("g++" if other["cxx"] else "gcc") + raw[other.end() :]
    if conventions.TOOLKIT_PATH.match(raw):
        return conventions.TOOLKIT_PATH.sub(lambda _: str(toolchain.root), raw)
    if not (python := toolchain.python):
        return raw
    if _PYTHON_INCLUDES.fullmatch(name):
        flag = "-I" if raw.startswith("-I") else ""
        return " ".join(
            f"{flag}{folder}" for folder in (python.include_dir, python.numpy_include_dir) if folder
        )
    return _PYTHON_LIBRARY.sub(rf"\1python{python.version[0]}.{python.version[1]}", raw)
