"""Which libraries a tree needs, from its build files and its `#include` lines."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence

from cudamend.facts.libraries import PYTHON_MODULES, libraries, library_for
from cudamend.tree import roles
from cudamend.tree.cmakelists import Call
from cudamend.tree.expressions import Macro, evaluate
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import resolve
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.preprocessor import Branch

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^">\n]+)')
LINK_FLAG = re.compile(r"(?<![\w./-])-l([\w.+-]+)")
_PKG_CONFIG = re.compile(r"pkg-config([^`)|;&\n]*)")
PYTHON2_MODULE_CALLS = ("Py_InitModule", "Py_InitModule3", "Py_InitModule4")
_PYTHON3_MODULE_MARKS = ("PyModuleDef", "PYBIND11_MODULE", "BOOST_PYTHON_MODULE")
_PYTHON_IMPORT = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.M)
# A build seldom compiles all of these. If it does, its failure names what is missing.
_SIDE_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|testing|examples?|samples?|tools|matlab|python|docs?|windows|(?:3rd|third)[_-]?party)/",
    re.I,
)


def named_in_commands(text: str) -> set[str]:
    """The libraries that `-l` flags and pkg-config calls in `text` ask for."""
    packages = [word for arguments in _PKG_CONFIG.findall(text) for word in arguments.split()]
    wrappers = ["mpicxx"] if re.search(r"\bmpi(cxx|c\+\+|cc)\b", text) else []
    return named("library", LINK_FLAG.findall(text)) | named("package", packages) | named("program", wrappers)


def named(kind: str, names: Iterable[str]) -> set[str]:
    return {library.name for name in names if (library := library_for(kind, name))}


def named_in_cmake(calls: Sequence[Call], *, required: bool) -> set[str]:
    """The libraries that `calls` look for or link. With `required`, those that they insist on."""
    own = {call.arguments[0] for call in calls if call.name.endswith("add_library")}
    packages, links = set[str](), set[str]()
    for name, arguments, _ in calls:
        is_wanted = "REQUIRED" in arguments or not required
        if name == "find_package" and is_wanted:
            packages.add(arguments[0])
            if arguments[0].lower() == "boost":
                links.update(f"boost_{word}" for word in arguments if word.startswith("python"))
        elif name in ("pkg_check_modules", "pkg_search_module") and is_wanted:
            packages.update(re.split("[<>=]", word)[0] for word in arguments[1:])
        elif name == "find_library" and is_wanted:
            links.update(arguments[1:3])
        elif name.endswith("link_libraries") or name == "list":
            words = (word for word in arguments[1:] if name != "list" or "-l" in word)
            links.update(word.removeprefix("-l").removeprefix("CUDA::") for word in words)
    return named("package", packages) | named("library", links - own)


def included(
    tree: SourceTree, folder: str, defines: Collection[str], *, links_known: bool = True
) -> set[str]:
    """The libraries whose headers the source under `folder` includes when `defines` are set.

    Vendored code does not count. Where the build's link flags are known, a library that it does not
    link belongs to unbuilt files.
    """
    found: set[str] = set()
    for path in _own_sources(tree, folder):
        headers = {name.decode("latin-1") for name in _INCLUDE.findall(tree.read(path))}
        for header in headers:
            library = library_for("header", header)
            if not library or library.name in found or library.python or _is_bundled(tree, path, header):
                continue
            # CUDA's own parts are cheap to have, and cuDNN is switched on wherever it is offered.
            generous = library.toolkit or library.name == "cudnn"
            on_the_side = _SIDE_FOLDER.search(path.removeprefix(folder)) or (
                links_known and not library.headers_suffice
            )
            if (generous or not on_the_side) and _is_reached(
                tree.c_source(path), header, None if generous else defines
            ):
                found.add(library.name)
    return found


def _is_bundled(tree: SourceTree, includer: str, header: str) -> bool:
    if resolve(tree, includer, header):
        return True
    # Headers such as `Eigen/Core` have no suffix, and so are no source to the tree.
    return "/" in header and any(f"/{path}".endswith(f"/{header}") for path in tree.other_files)


def has_kernels(tree: SourceTree, folder: str) -> bool:
    """Whether the project under `folder` has GPU code of its own, which nvcc must get to see."""
    own = set(_own_sources(tree, folder))
    sources = (tree.c_source(path) for path in tree.paths_with(["__global__"], Kind.C) if path in own)
    has_cuda_files = any(path.endswith((".cu", ".cuh")) for path in own)
    return has_cuda_files and any(next(source.words(["__global__"]), None) for source in sources)


def _own_sources(tree: SourceTree, folder: str) -> list[str]:
    """A build in a folder without source, such as `build/linux`, compiles that of the folders above."""
    while folder and not paths_under(tree, folder, Kind.C):
        folder = posixpath.dirname(folder)
    home = roles.vendored_folder(tree, f"{folder}/")
    return [path for path in paths_under(tree, folder, Kind.C) if roles.vendored_folder(tree, path) == home]


def python_packages(tree: SourceTree) -> set[str]:
    """conda-forge packages for what the tree's Python packages import."""
    modules = {"google"} if any(tree.root.glob("src/**/*.proto")) else set()
    for path in tree.paths_with(PYTHON_MODULES, Kind.PYTHON):
        if posixpath.join(posixpath.dirname(path), "__init__.py") in tree.kinds:
            modules.update(_PYTHON_IMPORT.findall(tree.source(path).code))
    return {PYTHON_MODULES[module] for module in modules & PYTHON_MODULES.keys()}


def needs_python2(tree: SourceTree) -> bool:
    """Whether the tree creates extension modules, and only in the way that Python 3 removed."""
    return tree.uses(PYTHON2_MODULE_CALLS) and not tree.paths_with(_PYTHON3_MODULE_MARKS, Kind.C)


def with_python(names: Iterable[str]) -> set[str]:
    """Any binding library brings Python and NumPy with it."""
    names = set(names)
    return names | {"python", "numpy"} if any(libraries()[name].python for name in names) else names


def paths_under(tree: SourceTree, folder: str, *kinds: Kind) -> list[str]:
    paths = tree.remember(_sorted_paths, kinds)
    if not folder:
        return paths.copy()
    # "0" follows "/" in ASCII.
    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]


def _sorted_paths(tree: SourceTree, kinds: tuple[Kind, ...]) -> list[str]:
    return sorted(tree.paths(*kinds))


class _Switches:
    """Macros as a build sets them: those it defines are 1, and all others are off."""

    def __init__(self, defines: Collection[str]) -> None:
        self._defines = defines

    def is_defined(self, name: str) -> bool:
        return name in self._defines

    def definition(self, name: str) -> Macro | None:
        return Macro(None, "1") if name in self._defines else None


def _is_reached(source: CSource, header: str, defines: Collection[str] | None) -> bool:
    def taken(branch: Branch) -> bool:
        if defines is None or branch.certain:
            return True
        keyword, _, rest = (branch.opening if branch.condition == "else" else branch.condition).partition(" ")
        test = {"ifdef": f"defined {rest}", "ifndef": f"!defined {rest}"}.get(keyword, rest)
        return bool(evaluate(test, _Switches(defines))) != (branch.condition == "else")

    places = [include.line.start for include in source.includes if include.name == header]
    return any(all(map(taken, source.branches_around(place))) for place in places)
