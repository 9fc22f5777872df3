"""Meets what hits ask for: compatibility headers, and the `#include` lines that bring them in."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from cudamend import compat
from cudamend.rules import includes
from cudamend.rules.rule import Edit, Hit
from cudamend.tree.index import SourceTree


class Headers:
    """The state of the tree's compatibility headers during one pass."""

    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        marked = {family: compat.parts_in(tree.read(path)) for family, path in tree.generated.items()}
        self._present = {family: parts for family, parts in marked.items() if compat.has_parts(family)}
        self._anchors = cache(lambda family: includes.library_includes(tree, family))
        self._anchored = cache(self._follows_every_anchor)

    def satisfy(self, path: str, hit: Hit) -> bool:
        """Whether the parts and includes that `hit` asks for are in place already, and its files."""
        if not all(self._holds(file, content) for file, content in hit.files):
            return False
        for family, name in (part.split("/") for part in hit.parts):
            if name not in self._present.get(family, ()):
                return False
            if self._anchors(family):
                if not self._anchored(family):
                    return False
            elif not includes.has_include(
                self._tree.c_source(path), includes.header_name(family), hit.offset
            ):
                return False
        return all(includes.has_include(self._tree.c_source(path), one, hit.offset) for one in hit.includes)

    def provide(self, hits: Iterable[tuple[str, Hit]]) -> tuple[dict[str, bytes], dict[str, list[Edit]]]:
        """The files to write, and the `#include` edits for each file."""
        tree = self._tree
        parts = defaultdict(set, {family: set(names) for family, names in self._present.items()})
        users: dict[str, dict[str, int]] = defaultdict(dict)
        wanted: dict[tuple[str, str], int] = {}
        files: dict[str, bytes] = {}
        for path, hit in sorted(hits, key=lambda pair: pair[1].offset):
            files |= {file: content for file, content in hit.files if not self._holds(file, content)}
            for family, name in (part.split("/") for part in hit.parts):
                parts[family].add(name)
                users[family].setdefault(path, hit.offset)
            for header in hit.includes:
                if not includes.has_include(tree.c_source(path), header, hit.offset):
                    wanted.setdefault((path, header), hit.offset)
        edits: dict[str, list[Edit]] = defaultdict(list)
        for (path, header), offset in sorted(wanted.items()):
            edits[path].append(includes.include_before_use(tree.c_source(path), offset, header))
        for family, names in sorted(parts.items()):
            home = self._include(family, users[family], edits)
            content = compat.render(family, names, tf32=tree.target.tf32, tune=tree.target.tune)
            if family not in self._present or tree.read(home).replace(b"\r\n", b"\n") != content:
                files[home] = content
        return files, edits

    def _holds(self, path: str, content: bytes) -> bool:
        exists = path in self._tree.changes or (self._tree.root / path).is_file()
        return exists and self._tree.read(path).replace(b"\r\n", b"\n") == content

    def _include(self, family: str, users: dict[str, int], edits: dict[str, list[Edit]]) -> str:
        """Adds the edits that bring in the header of `family`, and returns its path."""
        tree, name = self._tree, includes.header_name(family)
        anchors = self._anchors(family) if users else []
        includers = [source for source, _ in anchors] or [tree.c_source(path) for path in users]
        home = tree.generated.get(family) or includes.header_home(family, includers)
        for source, anchor in anchors:
            if not includes.has_include(source, name):
                edits[source.path].append(
                    includes.include_after(source, anchor, includes.quoted_path(source, home))
                )
        for source in () if anchors else includers:
            use = users[source.path]
            if not includes.has_include(source, name, use):
                edits[source.path].append(
                    includes.include_after_libraries(source, use, includes.quoted_path(source, home))
                )
        return home

    def _follows_every_anchor(self, family: str) -> bool:
        return all(
            includes.has_include(source, includes.header_name(family)) for source, _ in self._anchors(family)
        )
