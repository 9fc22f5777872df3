"""The places at which a tree's Python compiles native code while it runs."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from cudamend.systems.jit import kernels
from cudamend.systems.jit.loaders import MODULE, old_calls, ported_calls
from cudamend.systems.jit.slicing import Slice, slice_for
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.kernel_strings import COMPILER_WORDS
from cudamend.tree.python_code import PythonCode, called_name, local_name

SiteKind = Literal["extensions", "nvcc", "kernels"]

_SHELLS = ("os.system", *(f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output")))
_NVCC_COMPILES = re.compile(r"(?s)(?=.*nvcc)(?=.*\.cu\b)", re.I)
_WRAPPER_DEPTH = 3


@dataclass(frozen=True)
class Site:
    kind: SiteKind
    path: str
    line: int
    program: str | None
    """What makes the call. None where its arguments are known only when the project runs."""
    home: str
    """The file that calls the compiler, which is another than `path` where the project has a wrapper."""
    is_conditional: bool = False


def sites(tree: SourceTree, edited: Mapping[str, bytes] | None = None) -> list[Site]:
    """`edited` is read in place of the tree's own files."""
    return _Search(tree, edited or {}).sites()


class _Search:
    def __init__(self, tree: SourceTree, edited: Mapping[str, bytes]) -> None:
        self._tree, self._edited = tree, edited
        self._codes: dict[str, PythonCode] = {}

    def sites(self) -> list[Site]:
        found: list[Site] = []
        for path in self._tree.paths_with(["cpp_extension", MODULE, "nvcc", *COMPILER_WORDS], Kind.PYTHON):
            code = self._code(path)
            # A setup script builds when it is run, and has a build system of its own.
            if any(called_name(call) == "setup" and call.keywords for call in code.nodes(ast.Call)):
                continue
            for call in (*old_calls(code), *ported_calls(code)):
                found += self._outermost(Site("extensions", path, call.lineno, None, path), call)
            for call in code.calls(*_SHELLS) if "nvcc" in code.text else ():
                commands = self._outermost(Site("nvcc", path, call.lineno, None, path), call)
                own = slice_for(code, call).program
                found += (
                    site for site in commands if site.program and _NVCC_COMPILES.match(own + site.program)
                )
            found += (Site("kernels", path, line, program, path) for line, program in kernels.programs(code))
        return sorted(set(found), key=lambda site: (site.path, site.line))

    def _outermost(self, site: Site, call: ast.Call, depth: int = 0) -> list[Site]:
        """The call itself; or, if it stands in a wrapper that passes its arguments on, that one's calls."""
        code = self._code(site.path)
        cut = slice_for(code, call)
        found = [
            outer
            for path, caller in (self._callers(site.path, cut) if depth < _WRAPPER_DEPTH else ())
            for outer in self._outermost(replace(site, path=path, line=caller.lineno), caller, depth + 1)
        ]
        is_conditional = any(isinstance(outer, ast.If | ast.ExceptHandler) for outer in code.ancestors(call))
        return found or [
            replace(site, program=cut.program if cut.is_complete else None, is_conditional=is_conditional)
        ]

    def _callers(self, home: str, cut: Slice) -> Iterator[tuple[str, ast.Call]]:
        wrapper, defining = cut.function, self._code(home)
        if not isinstance(wrapper, ast.FunctionDef) or defining.parent(wrapper) is not defining.root:
            return
        modules = {posixpath.basename(home).removesuffix(".py"), posixpath.basename(posixpath.dirname(home))}
        for path in self._tree.paths_with([wrapper.name], Kind.PYTHON):
            code = self._code(path)
            for call in code.nodes(ast.Call):
                if called_name(call) == wrapper.name and wrapper not in code.ancestors(call):
                    is_local = path == home and isinstance(call.func, ast.Name)
                    is_ours = path != home and modules & _origin(code, call.func)
                    if is_local or is_ours:
                        yield path, call

    def _code(self, path: str) -> PythonCode:
        """Its strings keep their characters, since they will be run. Its offsets are not the file's."""
        if path not in self._codes:
            content = self._edited.get(path) or self._tree.read(path)
            try:
                with warnings.catch_warnings(action="ignore"):
                    root = ast.parse(content)
            except (SyntaxError, ValueError, RecursionError):
                root = ast.Module([], [])
            self._codes[path] = PythonCode(content.decode("latin-1"), root)
        return self._codes[path]


def _origin(code: PythonCode, function: ast.expr) -> set[str]:
    """The words of a dotted name, and of the import that it starts from."""
    words = ast.unparse(function).split(".")
    aliases = [alias for alias in code.nodes(ast.alias) if local_name(alias) == words[0]]
    for alias in aliases:
        words += [*alias.name.split("."), *(getattr(code.parent(alias), "module", None) or "").split(".")]
    return set(filter(None, words)) if aliases else set()
