"""Finds the declarations, definitions, instantiations and launches of `__global__` templates."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cudamend.tree.blocks import blocks_of
from cudamend.tree.c_text import Call
from cudamend.tree.index import CSource, SourceTree

_ANGLES = r"<(?:[^<>;{}]|<[^<>;{}]*>)*>"
_HEAD = (
    rf"\btemplate\s*(?P<parameters>{_ANGLES})?"
    r"(?P<qualifiers>(?:\s*(?:__launch_bounds__\s*\([^;{}]*?\)|void\b|extern\b|__global__))+)"
    rf"\s*(?P<scope>(?:\w+::)*)(?P<name>\w+)\s*(?P<arguments>{_ANGLES})?(?=\s*\()"
)
_LAUNCH = rf"\w+(?:\s*{_ANGLES})?(?P<opening>\s*<<\s*<)[^;]*?(?P<closing>>>\s*>\s*\()"


@dataclass(frozen=True)
class Mention:
    """A declaration, definition or explicit instantiation."""

    source: CSource
    head: re.Match[str]
    signature: Call
    body_end: int | None

    @property
    def is_instantiation(self) -> bool:
        return not self.head["parameters"]

    @property
    def template_names(self) -> list[str]:
        """Empty for a parameter that has no name, as in `value_names`."""
        return [_name(parameter) for parameter in self.head["parameters"][1:-1].split(",")]

    @property
    def value_names(self) -> list[str]:
        return [_name(self.source.code[slice(*span)]) for span in self.signature.arguments]


@lru_cache(maxsize=256)
def mentions_in(source: CSource) -> list[Mention]:
    found = []
    for head in re.finditer(_HEAD, source.code):
        signature = source.call_at(head)
        # An explicit instantiation may leave out `__global__`.
        if signature and ("__global__" in head["qualifiers"] or not head["parameters"]):
            in_macro = source.macro_around(head.start())
            body = None if in_macro else blocks_of(source).opening_after(signature.parentheses.end)
            found.append(Mention(source, head, signature, body.end if body else None))
    return found


def mentions_of(tree: SourceTree, name: str) -> list[Mention]:
    return [
        one
        for source in tree.c_sources_with([name])
        for one in mentions_in(source)
        if one.head["name"] == name
    ]


def launches(source: CSource, name: str) -> list[re.Match[str]]:
    found = (re.compile(_LAUNCH).match(source.code, use.start()) for use in source.words([name]))
    return [launch for launch in found if launch]


def _name(parameter: str) -> str:
    named = re.search(r"[\w>][\s*&]+(\w+)\s*(?:\[[^]]*\]\s*)*$", parameter.partition("=")[0])
    return named[1] if named and "..." not in parameter else ""
