"""Python names that PyTorch, NumPy, setuptools and the standard library took away."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cudamend.rules.extensions import has_extension
from cudamend.rules.python_source import alternatives, bare_code, from_imports, import_module
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.source import Source


class Successor(NamedTuple):
    """`name` in `module`, or the module itself. `name` may go on as an expression, and need no module."""

    module: str = ""
    name: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, self))

    def statement(self, local: str) -> str:
        if not self.module:
            return f"{local} = {self.name}"
        if self.name and not self.name.isidentifier():
            return f"import {self.module}\n{local} = {self}"
        source = f"from {self.module} import {self.name}" if self.name else f"import {self.module}"
        return source if local == (self.name or self.module) else f"{source} as {local}"


Moves = Mapping[str, Mapping[str, Successor]]

_SIX = {
    "string_classes": Successor(name="(str, bytes)"),
    "int_classes": Successor(name="int"),
    "FileNotFoundError": Successor("builtins", "FileNotFoundError"),
    "imap": Successor(name="map"),
    "PY2": Successor("sys", "version_info[0] == 2"),
    "PY3": Successor("sys", "version_info[0] >= 3"),
    "PY37": Successor("sys", "version_info >= (3, 7)"),
    "inf": Successor("math", "inf"),
    "nan": Successor("math", "nan"),
    "container_abcs": Successor("collections.abc"),
    "queue": Successor("queue"),
    "builtins": Successor("builtins"),
    "StringIO": Successor("io", "StringIO"),
}
_DOWNLOAD = {"_download_url_to_file": Successor("torch.hub", "download_url_to_file")}
_MODEL_ZOO = _DOWNLOAD | {
    "urlparse": Successor("urllib.parse", "urlparse"),
    "HASH_REGEX": Successor("torch.hub", "HASH_REGEX"),
}
_ABSTRACT = """Awaitable Callable Collection Container Coroutine Generator Hashable ItemsView Iterable
    Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set
    Sized ValuesView"""
_PKG_RESOURCES = {
    "DistributionNotFound": Successor("importlib.metadata", "PackageNotFoundError"),
    "get_distribution": Successor("importlib.metadata", "distribution"),
    "parse_version": Successor("packaging.version", "parse"),
}


@rule("torch-python-api", Kind.PYTHON, words=("_six", *_MODEL_ZOO))
def find_private_names(source: Source, target: Target) -> Iterator[Hit]:
    moves = {"torch.utils.model_zoo": _MODEL_ZOO, "torch.hub": _DOWNLOAD} if target.torch >= (1, 4) else {}
    if target.torch >= (1, 9):
        kept = ("string_classes", "inf", "nan") if target.torch < (2,) else ()
        moves["torch._six"] = {name: successor for name, successor in _SIX.items() if name not in kept}
    yield from _moved(source, moves)
    if target.torch >= (2,):
        for match in re.finditer(r"(?m)^[ \t]*import torch(\._six)[ \t]*\r?$", bare_code(source)):
            yield Hit(match.start(1), "torch._six was removed in PyTorch 2.0", (Edit(*match.span(1), ""),))
        for span, module, names in from_imports(source):
            unknown = [name for name, _ in names if module == "torch._six" and name not in _SIX]
            if unknown and not alternatives(source, span.start):
                yield Hit(span.start, f"torch._six is gone, and {unknown[0]} needs a replacement by hand")


@rule("torch-python-api", Kind.PYTHON, words=["async"])
def find_async_arguments(source: Source, target: Target) -> Iterator[Hit]:
    for match in re.finditer(r"\.(?:cuda|copy_|to|type)\((?:[^()]*,)?\s*(async)\s*=", bare_code(source)):
        message = "async is a keyword since Python 3.7, and PyTorch calls this argument non_blocking"
        yield Hit(match.start(1), message, (Edit(*match.span(1), "non_blocking"),))


@rule("python-removed-module", Kind.PYTHON, words=("collections", "pkg_resources", "imp", "find_loader"))
def find_removed_modules(source: Source, target: Target) -> Iterator[Hit]:
    if not has_extension(source.tree):
        return
    python = target.library("python")
    if python >= (3, 10):
        abstract = {name: Successor("collections.abc", name) for name in _ABSTRACT.split()}
        yield from _moved(source, {"collections": abstract})
    if python >= (3, 12):
        yield from _loader_tests(source)
    if target.library("setuptools") >= (82,):
        yield from _moved_imports(source, {"pkg_resources": _PKG_RESOURCES})
    for match in re.finditer(r"(?m)^[ \t]*(?:import|from) (imp)\b", bare_code(source)):
        if python >= (3, 12) and not alternatives(source, match.start(1)):
            yield Hit(match.start(1), "imp was removed in Python 3.12; importlib replaces it")


def _loader_tests(source: Source) -> Iterator[Hit]:
    """A spec is no loader, so it stands in only where the code asks whether there is one."""
    code = bare_code(source)
    for call in re.finditer(
        r"(\b(?:if|not) +)?(?<![\w.])importlib\.(find_loader)\([^(),]*\)( *(?:is|[!=]=) )?", code
    ):
        edits = (
            Edit(*call.span(2), "util.find_spec"),
            *import_module(source, "importlib.util", call.start(2)),
        )
        is_test = call[3] or (call[1] and not code.startswith(".", call.end()))
        yield Hit(call.start(2), "importlib.find_loader was removed in Python 3.12", edits if is_test else ())


def _moved(source: Source, moves: Moves) -> Iterator[Hit]:
    yield from _moved_imports(source, moves)
    code = bare_code(source)
    for module, successors in moves.items():
        for use in re.finditer(rf"(?<![\w.]){re.escape(module)}\.(\w+)(?!\w|\s*=[^=])", code):
            if successor := successors.get(use[1]):
                imports = import_module(source, successor.module, use.start()) if successor.module else ()
                edits = (Edit(*use.span(), str(successor)), *imports)
                yield Hit(use.start(), f"{use[0]} is gone; it stood for {successor}", edits)


def _moved_imports(source: Source, moves: Moves) -> Iterator[Hit]:
    code = bare_code(source)
    broken = [
        one for one in from_imports(source) if any(name in moves.get(one.module, ()) for name, _ in one.names)
    ]
    for span, module, names in broken:
        gone = {local: moves[module][name] for name, local in names if name in moves[module]}
        has_fallback = any(
            re.search(rf"\b(?:{'|'.join(gone)})\b", code[slice(*body)])
            and not any(body.start <= other.span.start < body.end for other in broken)
            for body in alternatives(source, span.start)
        )
        if has_fallback:
            continue
        kept = [name if name == local else f"{name} as {local}" for name, local in names if local not in gone]
        lines = [f"from {module} import {', '.join(kept)}"] if kept else []
        lines += [line for local, one in gone.items() for line in one.statement(local).splitlines()]
        edit = Edit(*span, f"{source.newline(span.start)}{source.indent(span.start)}".join(lines))
        removed = ", ".join(name for name, local in names if local in gone)
        yield Hit(span.start, f"{removed} can no longer be imported from {module}", (edit,))
