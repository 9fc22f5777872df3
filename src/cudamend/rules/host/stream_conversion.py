"""Streams used as pointers, which C++11 ended."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

STREAMS = ("ifstream", "ofstream", "fstream", "istringstream", "ostringstream", "stringstream")

_DECLARED = re.compile(r"[\s&]+(\w+)\s*[(;,){]")
_COMPARED = re.compile(r"\s*([=!])=\s*(?:NULL|0|false)\b(?!\.)")
_PRINTED = re.compile(r"\s*(?:;|<<)")
_FILE_NAME = r'(?P<name>"[^"]*"|\w+(?:(?:\.|->)\w+|\[\w+\])*?)(?:\.c_str\(\))?\s*[,)}]'
_TYPE_BEFORE = re.compile(r"(\w+)[\s>*&]+$")


@rule("host-stream-conversion", Kind.C, words=STREAMS)
def find_streams_as_pointers(source: CSource, target: Target) -> Iterator[Hit]:
    if target.library("gcc") < (6,):
        return
    declared = (_DECLARED.match(source.code, word.end()) for word in source.words(STREAMS))
    is_stream: dict[str, bool] = {}
    for use in source.words({match[1] for match in declared if match}):
        name, before = use[0], source.before(use.start())
        # The nearest declaration of a name decides what it is.
        if (
            (kind := _TYPE_BEFORE.search(before))
            and kind[1] not in ("return", "else")
            and not before.rstrip().endswith(("&&", ">>"))
        ):
            is_stream[name] = kind[1] in STREAMS
        elif is_stream.get(name) and not before.rstrip().endswith((".", "->", "&", "*")):
            message = f"since C++11 the stream {name} no longer converts to a pointer"
            if compared := _COMPARED.match(source.code, use.end()):
                test = f"{'' if compared[1] == '=' else '!'}{name}.fail()"
                yield Hit(use.start(), message, edits=(Edit(use.start(), compared.end(), test),))
            elif before.rstrip().endswith("<<") and _PRINTED.match(source.code, use.end()):
                shown = _meant(source, use) or f"static_cast<const void *>(&{name})"
                yield Hit(use.start(), message, edits=(Edit(*use.span(), shown),), safety="review")


def _meant(source: CSource, printed: re.Match[str]) -> str | None:
    """A string stream's text, or the name with which a file was opened, if that still means the same."""
    blocks, stream = blocks_of(source), printed[0]
    function = blocks.function_around(printed.start())
    start = function.head_start if function else printed.start()
    earlier = source.code[start : printed.start()]
    kinds = re.findall(rf"(\w+stream)[\s&]+{stream}\b", earlier)
    if kinds and "string" in kinds[-1]:
        return f"{stream}.str()"
    opening = rf"(?:[;{{}}]\s*{stream}\s*\.\s*open|fstream\s+{stream})\s*[({{]\s*{_FILE_NAME}"
    for opened in list(re.compile(opening).finditer(source.code, start, printed.start()))[-1:]:
        is_in_scope = blocks.around(opened.end())[0] in blocks.around(printed.start())
        between = source.code[opened.end() : printed.start()]
        may_differ = re.search(rf"{stream}\s*\.\s*open\b|\+\+|--", between) or any(
            re.search(rf"\b{word}\s*\+?=(?!=)", between) for word in re.findall(r"\w+", opened["name"])
        )
        if is_in_scope and not may_differ:
            return source.text[slice(*opened.span("name"))]
    return None
