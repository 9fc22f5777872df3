"""`np.float` and the other aliases that NumPy removed."""

import re
from collections.abc import Iterator

from cudamend.rules.extensions import has_extension, is_binding
from cudamend.rules.python_source import bare_code
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.source import Source

_BUILTINS = {
    "float": "float",
    "int": "int",
    "complex": "complex",
    "object": "object",
    "str": "str",
    "unicode": "str",
}
# NumPy 2 has these two again, as its own scalar types.
_RESTORED = {"bool": "bool", "long": "int"}
_RENAMED = {
    "float_": "float64", "complex_": "complex128", "string_": "bytes_", "unicode_": "str_", "Inf": "inf",
    "Infinity": "inf", "infty": "inf", "PINF": "inf", "NaN": "nan", "NAN": "nan", "product": "prod",
    "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any", "round_": "round",
}  # fmt: skip
_DECLARED_NAME = re.compile(r"[ \t]+(?!(?:if|else|and|or|for|in|is|not)\b)\w")


@rule("numpy-alias", Kind.PYTHON, Kind.CYTHON, words=["numpy"])
def find_aliases(source: Source, target: Target) -> Iterator[Hit]:
    numpy, tree = target.library("numpy"), source.tree
    if numpy < (1, 24) or not (has_extension(tree) or tree.remember(_has_cython) or is_binding(source)):
        return
    builtins, renamed = (_BUILTINS, _RENAMED) if numpy >= (2,) else (_BUILTINS | _RESTORED, {})
    for use in numpy_names(source) if any(source.words([*builtins, *renamed])) else ():
        successor = builtins.get(use[2]) or (use[2] in renamed and f"{use[1]}.{renamed[use[2]]}")
        # In a Cython declaration the alias still compiles, and `float` would mean single precision.
        if successor and not (source.kind is Kind.CYTHON and _DECLARED_NAME.match(use.string, use.end())):
            message = f"{use[0]} is gone; it stood for {successor}"
            yield Hit(use.start(), message, (Edit(*use.span(), successor),))


def numpy_names(source: Source) -> Iterator[re.Match[str]]:
    """Each `module.name` that is read from NumPy, under whatever name the file imports it."""
    code = bare_code(source)
    modules = {alias or "numpy" for alias in re.findall(r"\bc?import\b.*?\bnumpy\b(?:\s+as\s+(\w+))?", code)}
    if modules:
        yield from re.finditer(rf"(?<![\w.])({'|'.join(modules)})\.(\w+)(?!\w|\s*=[^=])", code)


def _has_cython(tree: SourceTree) -> bool:
    return bool(tree.paths(Kind.CYTHON))
