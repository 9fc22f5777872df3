"""Boost libraries that builds link and Boost no longer ships."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.script_edits import remove_words
from cudamend.target import Target
from cudamend.tree.conditions import flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import tree_includes
from cudamend.tree.index import Source
from cudamend.tree.preprocessor import Span
from cudamend.tree.statements import statements
from cudamend.versions import dotted

_REMOVED_IN = {"system": (1, 89), "signals": (1, 69)}
_WORDS = ("Boost", *(f"{prefix}boost_{name}" for name in _REMOVED_IN for prefix in ("", "l")))


@rule("boost-removed-library", Kind.MAKE, Kind.CMAKE, Kind.SHELL, words=_WORDS)
def find_removed_libraries(source: Source, target: Target) -> Iterator[Hit]:
    for name, release in _REMOVED_IN.items():
        if target.library("boost") < release or name not in source.code:
            continue
        message = f"Boost has no {name} library since {dotted(release)}"
        in_use = name == "signals" and tree_includes(source.tree, "boost", r"boost/signals?[./]")
        for offset, edits in _mentions(source, name, target):
            if in_use:
                yield Hit(offset, f"{message}; move the code to the headers of Boost.Signals2")
            else:
                yield Hit(offset, message, edits=tuple(edits))


def _mentions(source: Source, name: str, target: Target) -> Iterator[tuple[int, list[Edit]]]:
    for library, _ in flags_matching(
        source, rf"(?<![\w/$({{-])(?:-l)?boost_{name}(?:-mt)?(?![\w.-])", target
    ):
        yield library.start(), remove_words(source, [Span(*library.span())])
    for imported, _ in flags_matching(source, rf"\bBoost::({name})\b", target):
        yield imported.start(), [Edit(*imported.span(1), "boost")]
    for statement in statements(source) if source.kind is Kind.CMAKE else ():
        if re.match(r"(?i:find_package)\s*\(\s*Boost\s", statement.code):
            required = statement.code.partition("OPTIONAL_COMPONENTS")[0]
            for component in re.finditer(rf"(\bCOMPONENTS\s+(?={name}\s*(?:\)|[A-Z])))?\b{name}\b", required):
                span = Span(statement.start + component.start(), statement.start + component.end())
                yield span.end - len(name), remove_words(source, [span])
