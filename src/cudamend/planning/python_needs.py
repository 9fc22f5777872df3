"""What a tree's own Python environment must hold."""

import ctypes.util
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from packaging.utils import canonicalize_name

from cudamend.facts.cuda import DEFAULT_CUDA
from cudamend.facts.distributions import (
    BUILD_TOOLS,
    DROPPED_MODULES,
    FRAMEWORKS,
    distributions_of,
    usual_name,
)
from cudamend.machine import programs
from cudamend.machine.interpreter import Interpreter
from cudamend.machine.site import Site
from cudamend.systems.system import Builder
from cudamend.tree import python_imports
from cudamend.tree.declared import Declared, declared_in, told_to_install
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.python_imports import Imported
from cudamend.tree.requirement_files import Wanted

SETUPTOOLS_WITH_WHEEL = (70, 1)
_WITHOUT_DISTUTILS = (3, 12)
# Python has these itself, and their old copies would hide its own.
_BACKPORTS = frozenset({"enum34", "futures", "functools32", "pkg-resources", "python", "subprocess32"})
# A binding is compiled against the toolchain's.
_OF_A_BINDING = ("numpy", "protobuf")


@dataclass(frozen=True)
class PythonNeed:
    tree: SourceTree
    base: Interpreter
    """The user's own, whose packages the environment sees."""
    builders: Sequence[Builder] = ()
    frameworks: tuple[str, ...] = ()
    """By module."""
    is_binding: bool = False
    is_built_against_them: bool = False
    """Otherwise only its Python needs the frameworks, and the build can do without."""

    @property
    def folders(self) -> list[str]:
        return [builder.folder for builder in self.builders if builder.needs_python]


class OwnPython(Protocol):
    """Makes the environment, or foresees it."""

    def interpreter(self, need: PythonNeed) -> Interpreter:
        """As it is, or as it will be."""

    def provide(self, need: PythonNeed) -> None: ...

    def last_base(self) -> Path | None: ...


@dataclass
class Wants:
    packages: list[Wanted] = field(default_factory=list)
    """Without the frameworks."""
    paths: list[str] = field(default_factory=list)
    """Folders of the tree that it lists as requirements, and that have nothing to build."""
    set_aside: list[Wanted] = field(default_factory=list)
    """Its statements about the frameworks."""
    notes: list[str] = field(default_factory=list)


def imports_for(need: PythonNeed, *, is_package: bool) -> list[Imported]:
    tree = need.tree
    scripts = [
        path for builder in need.builders for path in builder.files if tree.kinds.get(path) is Kind.PYTHON
    ]
    paths = scripts if is_package else [*scripts, *python_imports.project_files(tree)]
    return python_imports.foreign_imports(tree, dict.fromkeys(paths))


def wants_of(need: PythonNeed, imports: Sequence[Imported], base: Site, *, is_package: bool) -> Wants:
    """`base` was asked about the modules in `imports`."""
    declared = declared_in(need.tree, need.folders, only_metadata=is_package)
    told = set() if is_package else told_to_install(need.tree)
    imported = {name: found for found in reversed(imports) for name in _sources_of(found, told, base)}
    wants = Wants(notes=[*declared.listing.faults, *_ignored_options(declared)])
    statements = [
        *_stated(need, declared, wants, base),
        # conda's names are trusted only where the code shows what they mean.
        *(
            replace(entry, name=usual_name(entry.name))
            for entry in declared.conda
            if usual_name(entry.name) in imported
        ),
        *(Wanted(name, origin=found.path) for name, found in imported.items()),
    ]
    if need.is_binding:
        statements = [wanted for wanted in statements if usual_name(wanted.name) in imported]
    chosen: dict[str, Wanted] = {}
    for wanted in (*statements, *_build_tools(need)):
        key = usual_name(wanted.name) or wanted.place
        if key not in chosen or (wanted.specifier and not (chosen[key].specifier or chosen[key].place)):
            chosen[key] = wanted
    limits = {limit.name: limit.specifier for limit in declared.listing.constraints}
    for key, wanted in chosen.items():
        module = imported[key].module.partition(".")[0] if key in imported else ""
        wanted = fitted(replace(wanted, specifier=wanted.specifier or limits.get(key, "")), base, need)
        # conda and Linux distributions install some packages with no record of them.
        is_unrecorded = (
            module in base.importable
            and distributions_of(module) == [key]
            and wanted.name not in base.versions
        )
        if key in FRAMEWORKS:
            wants.set_aside += [wanted] if wanted.specifier or wanted.place else []
        elif key not in declared.provided and not is_unrecorded:
            wants.packages.append(wanted)
    return wants


def _sources_of(found: Imported, told: set[str], base: Site) -> list[str]:
    """The table's answer, or else the module's own name where the tree says to install that."""
    top = found.module.partition(".")[0]
    namesake = [] if top in base.importable else sorted(told & {canonicalize_name(top)})
    return distributions_of(found.module) or namesake


def fitted(wanted: Wanted, site: Site, need: PythonNeed) -> Wanted:
    """Under the name that fits this machine, and without a pin that would break the build."""
    usual = usual_name(wanted.name)
    name = wanted.name if wanted.name.startswith("opencv-") else usual
    rivals = [installed for installed in site.versions if usual_name(installed) == usual]
    if rivals and name not in rivals:
        return Wanted(rivals[0], origin=wanted.origin)
    if usual == "cupy" and not rivals:
        cuda = need.base.torch.cuda if need.base.torch and need.base.torch.cuda else DEFAULT_CUDA
        return Wanted(f"cupy-cuda{cuda[0]}x", origin=wanted.origin)
    if usual == "opencv-python" and not (
        rivals or name.endswith("headless") or ctypes.util.find_library("GL")
    ):
        name += "-headless"
    if (name, wanted.specifier) in DROPPED_MODULES.values():
        return wanted
    is_bound = name in BUILD_TOOLS or (need.is_binding and name in _OF_A_BINDING and rivals)
    return replace(wanted, name=name, specifier="" if is_bound and wanted.is_capped else wanted.specifier)


def _stated(need: PythonNeed, declared: Declared, wants: Wants, base: Site) -> Iterator[Wanted]:
    root = need.tree.root
    for wanted in (wanted for wanted in declared.listing.wanted if wanted.applies_to(base.version)):
        path = Path(wanted.place.removeprefix("file://"))
        is_standard = wanted.name in _BACKPORTS or wanted.name in sys.stdlib_module_names
        if not path.is_absolute():
            yield from (
                () if is_standard or wanted.name == "pip" else [replace(wanted, marker="", is_editable=False)]
            )
        elif not (path.exists() and path.resolve().is_relative_to(root)):
            # `pip freeze` under conda writes the folder in which conda once built the package.
            if wanted.name:
                yield Wanted(wanted.name, extras=wanted.extras, origin=wanted.origin)
            else:
                wants.notes.append(f"{wanted.origin} lists {path}, which is not in the tree")
        elif path.is_file():
            yield replace(wanted, marker="")
        elif posixpath.normpath(folder := path.resolve().relative_to(root).as_posix()) not in {
            built or "." for built in need.folders
        }:
            wants.paths.append(posixpath.join(folder, "src") if _has_source_folder(path) else folder)


def _has_source_folder(project: Path) -> bool:
    return any(project.glob("src/*/__init__.py"))


def _ignored_options(declared: Declared) -> list[str]:
    """A download does not get to choose where packages come from, and its index is for an old PyTorch."""
    names = sorted({name for name, _ in declared.listing.options if re.search("index|links", name)})
    return [f"the tree's {' and '.join(names)} are not used; pip's own settings are"] if names else []


def _build_tools(need: PythonNeed) -> Iterator[Wanted]:
    # No rule ports the Python that stands in a `configure.ac` or a Makefile.
    natives = "\n".join(builder.text for builder in need.builders if not builder.needs_python)
    embedded = set(re.findall(r"\b(?:from|import) (\w+)", natives))
    yield from (Wanted(*supplier) for module, supplier in DROPPED_MODULES.items() if module in embedded)
    if "distutils" in embedded and need.base.packages["python"] >= _WITHOUT_DISTUTILS:
        yield Wanted("setuptools")
    if not need.folders:
        return
    packages = need.base.packages
    yield Wanted("setuptools")
    if packages.get("setuptools", SETUPTOOLS_WITH_WHEEL) < SETUPTOOLS_WITH_WHEEL:
        yield Wanted("wheel")
    if "torch" in need.frameworks:
        yield Wanted("numpy")
        if not (programs.which("ninja") or need.base.executable.with_name("ninja").exists()):
            yield Wanted("ninja")
    if any(path.endswith(".pyx") for path in need.tree.paths(Kind.CYTHON)):
        yield Wanted("cython")
