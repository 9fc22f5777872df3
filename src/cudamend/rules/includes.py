"""Decides where a compatibility header lives, and where `#include` lines go."""

import posixpath
import re
from collections.abc import Collection

from cudamend.rules.rule import Edit
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource, SourceTree
from cudamend.tree.lexer import BOM, blank_c
from cudamend.tree.preprocessor import Include

# These families redefine a library's calls, so they follow the library's own header everywhere.
_LIBRARY_HEADERS = {"cudnn": "cudnn.h"}
BROUGHT_BY = {"<cuda_runtime.h>": "cudnn"}
"""Headers that need no line of their own in a port that brings the header of this family."""

_IF_OR_ENDIF = re.compile(r"^[ \t]*#[ \t]*(?:(if)|endif)[^\r\n]*", re.M)
_PREAMBLE = re.compile(r"\s*(?:#\s*pragma\s+once[^\n]*\n)?")


def header_name(family: str) -> str:
    return f"cudamend_{family}.h"


def header_home(family: str, includers: Collection[CSource]) -> str:
    """Beside the public headers that include it, so that it is installed with them."""
    headers = [source for source in includers if source.is_header]
    public = [source for source in headers if "include" in source.path.split("/")]
    folders = [posixpath.dirname(source.path) for source in public or headers or includers]
    home = posixpath.commonpath(folders)
    while home and not headers and _is_all_compiled(next(iter(includers)).tree, home):
        home = posixpath.dirname(home)
    return posixpath.join(home, header_name(family))


def included_home(family: str, includer: CSource) -> str:
    """Where `includer` expects the header."""
    names = (include.name for include in includer.includes if include.name.endswith(header_name(family)))
    home = posixpath.normpath(posixpath.join(posixpath.dirname(includer.path), next(names)))
    return header_home(family, [includer]) if home.startswith(("../", "/")) else home


def _is_all_compiled(tree: SourceTree, folder: str) -> bool:
    """Whether a `setup.py` may take every file of `folder` for a source, which a header would break."""
    scripts = map(tree.source, tree.paths_with(["ext_modules"], Kind.PYTHON))
    if not any(re.search(r"""\*["']|\blistdir\b""", script.code) for script in scripts):
        return False
    inside = [path for path in tree.paths(Kind.C) if posixpath.dirname(path) == folder]
    return bool(inside) and not any(tree.c_source(path).is_header for path in inside)


def library_includes(tree: SourceTree, family: str) -> list[tuple[CSource, Include]]:
    """The first live `#include` in each file of the library header that `family` follows."""
    name = _LIBRARY_HEADERS.get(family)
    found = []
    for source in tree.c_sources_with([name.removesuffix(".h")] if name else []):
        # A tree may have a wrapper of the same name beside the file that includes it in quotes.
        has_namesake = posixpath.join(posixpath.dirname(source.path), name or "") in tree.kinds
        includes = [one for one in source.includes if one.name == name and (one.angled or not has_namesake)]
        found += [(source, include) for include in includes[:1]]
    return found


def has_include(source: CSource, header: str, before: int | None = None) -> bool:
    """Whether `source` includes `header` (ahead of `before`, and whenever that place is compiled)."""
    wanted = header.strip('<>"')
    starts = [
        include.line.start
        for include in source.includes
        if include.name == wanted or (not include.angled and posixpath.basename(include.name) == wanted)
    ]
    return any(before is None or (start < before and _covers(source, start, before)) for start in starts)


def quoted_path(source: CSource, header: str) -> str:
    return f'"{posixpath.relpath("/" + header, posixpath.dirname("/" + source.path))}"'


def include_after(source: CSource, include: Include, header: str) -> Edit:
    end = include.line.end
    return Edit(end, end, f"{source.newline(end)}{source.indent(include.line.start)}#include {header}")


def removal(source: CSource, include: Include) -> Edit:
    """Takes the line break before the line, since a new `#include` may go in at its end."""
    line_break = re.search(r"\r?\n\Z", source.text[max(0, include.line.start - 2) : include.line.start])
    return Edit(include.line.start - (len(line_break[0]) if line_break else 0), include.line.end, "")


def include_before_use(source: CSource, use: int, header: str) -> Edit:
    """After the last file-scope `#include` that is compiled whenever `use` is, or else at the top."""
    for include in reversed(source.includes):
        start = include.line.start
        if start < use and source.brace_depth(start) == 0 and _covers(source, start, use):
            return include_after(source, include, header)
    offset = _top(source, use)
    return Edit(offset, offset, f"#include {header}{source.newline(offset)}")


def include_after_libraries(source: CSource, use: int, header: str) -> Edit:
    """Also after conditional `#include` lines, so that `header` can tell whether its library is in use."""
    edit = include_before_use(source, use, header)
    starts = [include.line.start for include in source.includes if edit.start <= include.line.start < use]
    for start in [start for start in starts if source.brace_depth(start) == 0][-1:]:
        depth = len(set(source.branches_around(start)) - set(source.branches_around(use)))
        for directive in _IF_OR_ENDIF.finditer(blank_c(source.text), start, use):
            depth += 1 if directive[1] else -1
            end = directive.end()
            if depth == 0:
                at_file_scope = source.brace_depth(end) == 0
                return Edit(end, end, f"{source.newline(end)}#include {header}") if at_file_scope else edit
    return edit


def _covers(source: CSource, place: int, use: int) -> bool:
    """Two blocks under the same condition, such as `#ifdef WITH_CUDA`, are compiled together."""
    around_use = {(one.opening, one.condition) for one in source.branches_around(use)}
    return all((one.opening, one.condition) in around_use for one in source.branches_around(place))


def _top(source: CSource, use: int) -> int:
    """The start of the first line of code, inside the include guard if there is one."""
    floor = len(BOM) if source.text.startswith(BOM) else 0
    for branch in source.branches_around(use)[-1:]:
        guard = next((one for one in source.definitions if branch.condition == f"ifndef {one.name}"), None)
        if guard and guard.line.end < use:
            return source.text.index("\n", guard.line.end) + 1
    preamble = _PREAMBLE.match(source.code)
    first = min(preamble.end() if preamble else 0, use)
    outermost = source.branches_around(first)[-1:]
    first = outermost[0].body.start - 1 if outermost else first
    start = source.line_span(first).start
    inside_comment = "*/" in source.text[start:first] or source.branches_around(start)
    return floor if inside_comment else max(start, floor)
