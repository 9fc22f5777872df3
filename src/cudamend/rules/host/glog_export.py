"""glog 0.7's headers stop unless `GLOG_USE_GLOG_EXPORT` is defined, as its CMake target does."""

from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, tree_includes
from cudamend.tree.index import CSource, SourceTree

_MACRO = "GLOG_USE_GLOG_EXPORT"


@rule("glog-export", Kind.C, words=("glog",))
def find_plain_glog_includes(source: CSource, target: Target) -> Iterator[Hit]:
    include = next((one for one in source.includes if _is_glog(one.name)), None)
    if target.library("glog") < (0, 7) or not include or _MACRO in source.text:
        return
    start = include.line.start + source.text[slice(*include.line)].find("#")
    start = max(source.line_span(start).start, start - len(source.indent(start)))
    if any(map(_is_glog, headers_seen(source, include.line.start))):
        return
    if tree_includes(source.tree, "glog", "glog/") and not source.tree.remember(_build_defines_it):
        lines = (f"#ifndef {_MACRO}", f"#define {_MACRO}", "#endif", "")
        message = f"glog 0.7 needs {_MACRO} to be defined before its headers"
        yield Hit(start, message, edits=(Edit(start, start, source.newline(start).join(lines)),))


def _is_glog(header: str) -> bool:
    return header.startswith("glog/")


def _build_defines_it(tree: SourceTree) -> bool:
    scripts = (
        tree.source(path).code
        for path in tree.paths_with(["glog", _MACRO, f"D{_MACRO}"], Kind.CMAKE, Kind.MAKE)
    )
    return any(_MACRO in code or "glog::glog" in code for code in scripts)
