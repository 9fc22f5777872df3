"""Scripts that read cuDNN's version from `cudnn.h`. It is in `cudnn_version.h` since cuDNN 8."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.rules.script_edits import cmake_choice
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.statements import statements

_MESSAGE = "cuDNN 8 moved its version from cudnn.h to cudnn_version.h"
_CMAKE_READ = re.compile(r'(?i:file)\s*\(\s*(?:READ|STRINGS)\s+"?([^"\s]*)cudnn\.h\b')


@rule("build-cudnn-version-header", Kind.CMAKE, Kind.MAKE, Kind.SHELL, words=("CUDNN_MAJOR",))
def find_version_reads(source: Source, target: Target) -> Iterator[Hit]:
    if target.cudnn < (8,) or "cudnn_version.h" in source.code:
        return
    for statement in statements(source):
        old = source.text[statement.start : statement.end]
        new = old.replace("cudnn.h", "cudnn_version.h")
        if read := _CMAKE_READ.match(statement.code):
            edit = cmake_choice(source, statement, f'EXISTS "{read[1]}cudnn_version.h"', new, old)
            yield Hit(statement.start, _MESSAGE, edits=(edit,))
        elif new != old and re.search("CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)", statement.code):
            yield Hit(
                statement.start, _MESSAGE, edits=(Edit(statement.start, statement.end, new),), safety="review"
            )
