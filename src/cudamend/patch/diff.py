"""Renders changes as a patch for `git apply`."""

import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from cudamend.patch.matching import LineMatcher

_NO_NEWLINE = b"\n\\ No newline at end of file\n"


def unified_diff(
    root: Path, files: Mapping[str, bytes], originals: Mapping[str, bytes | None] | None = None
) -> bytes:
    """Has no `diff --git` lines: with them, git silently skips a tree in a subfolder of a repository.

    `originals` stand in for what is on the disk; None there means that the file is new.
    """
    lines = []
    for path, new in sorted(files.items()):
        on_disk = (root / path).read_bytes() if (root / path).exists() else None
        original = (originals or {}).get(path, on_disk)
        exists, old = original is not None, original or b""
        if old == new:
            continue
        before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
        # `splitlines` would also split at a lone carriage return, which git does not.
        old_lines, new_lines = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
        if hunks := list(_hunks(old_lines, new_lines)):
            lines += [b"--- %s\n" % (before if exists else b"/dev/null"), b"+++ %s\n" % after, *hunks]
    return b"".join(line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines)


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in LineMatcher(old, new).get_grouped_opcodes():
        (_, old_first, _, new_first, _), (_, _, old_last, _, new_last) = group[0], group[-1]
        yield b"@@ -%s +%s @@\n" % (_range(old_first, old_last), _range(new_first, new_last))
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (b" " + line for line in old[old_start:old_end])
            else:
                yield from (b"-" + line for line in old[old_start:old_end])
                yield from (b"+" + line for line in new[new_start:new_end])


def _range(start: int, end: int) -> bytes:
    """An empty range is named by the line before it."""
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _quoted(path: str) -> bytes:
    """A path as git writes it, with C escapes where it is not plain."""
    raw = os.fsencode(path)
    escaped = b"".join(
        bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in raw
    )
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped
