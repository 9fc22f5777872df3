"""A build file that stops at any CUDA, cuDNN or compiler which its author did not know."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.conditions import blocks_around
from cudamend.tree.files import Kind
from cudamend.tree.index import Source

CODE = "build-version-gate"
_RELEASE = re.compile(r"(?:cuda|cudnn|nvcc|gcc|compiler)\w*?(?:ver|major)", re.I)
# Such a test is right: what it refuses is too old.
_MINIMUM = re.compile(r"(?:else)?if\s*\((?!\s*NOT\b)[^)]*\s(?:VERSION_)?LESS\b", re.I)
_STOP = re.compile(r"\b(?i:message)\s*\(\s*((?:FATAL|SEND)_ERROR)|\$[({](error)\s")


@rule(CODE, Kind.CMAKE, Kind.MAKE, words=())
def find_closed_gates(source: Source, _target: Target) -> Iterator[Hit]:
    """Only those at which the build has stopped."""
    for start in source.offsets_of_lines(source.tree.compiled_lines.get(source.path, {})):
        stop = _STOP.search(source.code, start)
        if not stop or source.line_number(stop.start()) != source.line_number(start):
            continue
        for block in blocks_around(source, stop.start())[:1]:
            tests = " ".join(header.code for header in (*block.earlier, block.header))
            if _RELEASE.search(tests) and not _MINIMUM.match(block.header.code):
                edit = Edit(*stop.span(1), "WARNING") if stop[1] else Edit(*stop.span(2), "warning")
                message = "the build refuses a release that its author did not know; it now only warns"
                yield Hit(stop.start(), message, (edit,), safety="review")
