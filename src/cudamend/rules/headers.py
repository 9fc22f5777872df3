"""Meets what hits ask for: compatibility headers, and the `#include` lines that bring them in."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from cudamend import compat
from cudamend.rules import includes
from cudamend.rules.projects import project_of
from cudamend.rules.rule import Edit, Hit
from cudamend.tree.index import CSource, SourceTree


class Headers:
    """The state of the tree's compatibility headers during one pass."""

    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        self._present: dict[str, set[str]] = {}
        for family in filter(compat.has_parts, tree.generated_copies):
            copies = map(tree.read, tree.generated_copies[family])
            self._present[family] = {part for copy in copies for part in compat.parts_in(copy)}
        self.replaced: list[str] = []
        """The headers that `provide` writes anew, though the user may have edited them."""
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
            if includes.BROUGHT_BY.get(header) not in users:
                edits[path].append(includes.include_before_use(tree.c_source(path), offset, header))
        for family, names in sorted(parts.items()):
            content = compat.render(family, names, tf32=tree.target.tf32, tune=tree.target.tune)
            for home in self._include(family, users[family], edits):
                if renewed := self._renewed(family, home, content):
                    files[home] = renewed
        return files, edits

    def _holds(self, path: str, content: bytes) -> bool:
        exists = path in self._tree.changes or (self._tree.root / path).is_file()
        return exists and self._tree.read(path).replace(b"\r\n", b"\n") == content

    def _include(self, family: str, users: dict[str, int], edits: dict[str, list[Edit]]) -> set[str]:
        """Adds the edits that bring in the header of `family`, and returns the paths of its copies."""
        tree, name = self._tree, includes.header_name(family)
        anchors = {source.path: anchor for source, anchor in (self._anchors(family) if users else [])}
        lacking: dict[str, list[CSource]] = defaultdict(list)
        for source in map(tree.c_source, anchors or users):
            if not includes.has_include(source, name, None if anchors else users[source.path]):
                lacking[project_of(tree, source.path)].append(source)
        copies = sorted(tree.generated_copies.get(family, ()))
        for project, sources in lacking.items():
            own = (copy for copy in copies if project_of(tree, copy) == project)
            home = next(own, None) or includes.header_home(family, sources)
            copies.append(home)
            for source in sources:
                quoted = includes.quoted_path(source, home)
                if anchors:
                    edits[source.path].append(includes.include_after(source, anchors[source.path], quoted))
                else:
                    edits[source.path].append(
                        includes.include_after_libraries(source, users[source.path], quoted)
                    )
        # The tree may still include a header that someone has deleted.
        return set(copies) or {includes.included_home(family, tree.c_source(next(iter(anchors or users))))}

    def _renewed(self, family: str, path: str, content: bytes) -> bytes | None:
        """None if the header at `path` was generated as `content`, whatever the user has made of it since."""
        stamped = content + _stamp(content)
        if path not in self._tree.generated_copies.get(family, ()):
            return stamped
        old = self._tree.read(path).replace(b"\r\n", b"\n")
        if old == content or _stamp(content).strip() in old:
            return None
        body = old[: -len(_stamp(content))]
        if old != body + _stamp(body):
            self.replaced.append(path)
        return stamped

    def _follows_every_anchor(self, family: str) -> bool:
        return all(
            includes.has_include(source, includes.header_name(family)) for source, _ in self._anchors(family)
        )


def _stamp(content: bytes) -> bytes:
    return b"/* cudamend digest: %08x */\n" % zlib.crc32(content)
