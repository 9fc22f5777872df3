"""The C side of `torch.utils.ffi`: which TH names the wrappers use, and the header that supplies them."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.compat import th
from cudamend.rules.ffi_scripts import ffi_scripts, is_ffi_source
from cudamend.rules.includes import quoted_path
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import is_in_tree
from cudamend.tree.index import CSource, SourceTree

_HEADER = re.compile(r"(?:THC?/)?THC?(?!C?Generate)(?:[A-Z][a-z]\w*)?\.(?:h|hpp|cuh)")
# Those that cudamend_ffi.py puts on the include path, for the files that it compiles itself.
_SUPPLIED_HEADER = re.compile(r"(?:THC?/)?THC?(?:General|(?:Tensor|Storage)(?:Math|Copy)?|Blas|Math)?\.h")
_GENERATOR = re.compile(r"(?:THC?/)?THC?Generate(\w+?)Type(s?)\.h")
_NAME = re.compile(r"\b(THC?(?:Tensor|Storage))_\s*\(\s*(\w+)\s*\)|\bTH\w+|\bcublas(?=[A-Z])")
_LIBRARY_NAME = re.compile(
    r"THC?(?:uda)?(?:[A-Z][a-z]+)?(?:Tensor|Storage|Blas|Vector|State|Stream|Random)_\w+|THCDeviceTensor"
    r"|TH_TENSOR_\w*APPLY\w*|TH(?:Cuda)?Half\w+|THCNumerics"
)
_WORDS = (
    *(
        f"{th.type_prefix(element, is_cuda=is_cuda)}Tensor"
        for element in th.ELEMENTS
        for is_cuda in (False, True)
    ),
    *("TH", "THC", "THCGeneral", "THCAtomics", "THCDeviceUtils", "THTensor_", "THCTensor_"),
)


def home_of(tree: SourceTree) -> str:
    """The folder of the generated files. It stays where it is when a script is added or removed."""
    if "th" in tree.generated:
        return posixpath.dirname(tree.generated["th"])
    return posixpath.commonpath([posixpath.dirname(script) for script in ffi_scripts(tree)])


def header_file(tree: SourceTree) -> tuple[str, bytes]:
    return posixpath.join(home_of(tree), "cudamend_th.h"), tree.remember(_header)


@rule("torch-ffi", Kind.C, words=_WORDS)
def find_wrappers(source: CSource, target: Target) -> Iterator[Hit]:
    if target.torch < (1,) or not is_ffi_source(source):
        return
    for include in source.includes:
        if not _HEADER.fullmatch(include.name) or is_in_tree(source, include.name):
            continue
        if not (source.is_plain_c and _SUPPLIED_HEADER.fullmatch(include.name)):
            path, content = header_file(source.tree)
            start = source.text.index(include.name, include.line.start)
            edit = Edit(start - 1, start + len(include.name) + 1, quoted_path(source, path))
            yield Hit(start, f"{include.name} went with torch.utils.ffi", (edit,), files=((path, content),))
    lacking = {
        name: offset
        for offset, name in reversed(list(_names(source)))
        if _LIBRARY_NAME.fullmatch(name) and not th.supplies(name)
    }
    for name, offset in lacking.items():
        if not _is_the_trees(source.tree, name):
            yield Hit(
                offset, f"cudamend_th.h has no {name}; do this part in Python, before or after the call"
            )


def _header(tree: SourceTree) -> bytes:
    names = {name for source in _wrappers(tree) for _, name in _names(source)}
    if any(name.startswith("THC") for name in names) or any(path.endswith(".cu") for path in tree.kinds):
        names.add("THC")
    return th.render({name for name in names if not (th.supplies(name) and _is_the_trees(tree, name))})


def _wrappers(tree: SourceTree) -> Iterator[CSource]:
    paths = (path for path in tree.paths(Kind.C) if b"TH" in tree.read(path))
    return filter(is_ffi_source, map(tree.c_source, paths))


def _names(source: CSource) -> Iterator[tuple[int, str]]:
    """A generic name, such as `THCTensor_(size)`, counts once for each type that the tree generates."""
    for use in _NAME.finditer(source.code):
        generic = re.fullmatch(r"TH(C?)(Tensor|Storage)", use[1] or use[0])
        if not generic:
            yield use.start(), use[0]
        for element in source.tree.remember(_generated_elements) if generic else ():
            family = th.type_prefix(element, is_cuda="THC" in use[0]) + (generic[2] if generic else "")
            yield use.start(), f"{family}_{use[2]}" if use[2] else family


def _generated_elements(tree: SourceTree) -> list[str]:
    groups = {"All": list(th.ELEMENTS), "Float": ["Float", "Double"], "Int": list(th.ELEMENTS)[2:]}
    found: set[str] = set()
    for source in _wrappers(tree):
        for generator in filter(None, (_GENERATOR.fullmatch(include.name) for include in source.includes)):
            found.update(groups.get(generator[1], ()) if generator[2] else [generator[1]])
    return sorted(found & th.ELEMENTS.keys()) or groups["Float"]


def _is_the_trees(tree: SourceTree, name: str) -> bool:
    operation = name.partition("_")[2]
    generic_definition = rf"\bTHC?(?:Tensor|Storage)_\s*\(\s*{operation}\s*\)\s*\([^;{{}}]*\)\s*\{{"
    candidates = tree.c_sources_with([operation] if operation else [])
    return tree.defines(name) or any(
        re.search(rf"(?:\w\s+|\*\s*){generic_definition}", source.code) for source in candidates
    )
