"""The warning threshold of `CodedInputStream::SetTotalBytesLimit`, which protobuf 3.18 removed."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.c_text import Call
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource

_NAME = "SetTotalBytesLimit"
# The form with one argument came with 3.6.
_OLD_PROTOBUF = "#if defined(GOOGLE_PROTOBUF_VERSION) && GOOGLE_PROTOBUF_VERSION < 3006000"


@rule("protobuf-bytes-limit", Kind.C, words=(_NAME,))
def find_warning_threshold(source: CSource, target: Target) -> Iterator[Hit]:
    if target.library("protobuf") < (3, 18) or source.tree.defines(_NAME):
        return
    for name in source.words([_NAME]):
        call = source.call_at(name)
        if call and len(call.arguments) == 2 and source.before(call.start).rstrip().endswith((".", "->")):
            message = f"{_NAME} takes no warning threshold since protobuf 3.18"
            yield Hit(call.start, message, edits=(_without_threshold(source, call),))


def _without_threshold(source: CSource, call: Call) -> Edit:
    """Keeps the old call for old releases where it is a statement on lines of its own."""
    text, cut = source.text, Edit(call.arguments[0].end, call.arguments[1].end, "")
    start, end = source.line_span(call.start).start, source.line_span(call.parentheses.end).end
    alone = re.fullmatch(r"\s*[\w.>()*-]+", text[start : call.start]) and re.fullmatch(
        r";\s*(?://.*)?", text[call.parentheses.end : end]
    )
    if not alone or source.macro_around(call.start):
        return cut
    lines = (_OLD_PROTOBUF, text[start:end], "#else", text[start : cut.start] + text[cut.end : end], "#endif")
    return Edit(start, end, source.newline(start).join(lines))
