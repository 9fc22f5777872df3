"""Pairs the lines of two versions of a file."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from difflib import Match, SequenceMatcher


class LineMatcher(SequenceMatcher[bytes]):
    """difflib alone is quadratic in the number of edits, so it gets only the gaps between anchors."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        blocks = [Match(0, 0, 0)]

        def add(old_start: int, new_start: int, size: int) -> None:
            last = blocks[-1]
            if (last.a + last.size, last.b + last.size) == (old_start, new_start):
                blocks[-1] = last._replace(size=last.size + size)
            elif size:
                blocks.append(Match(old_start, new_start, size))

        old_start = new_start = 0
        for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
            if old_start < old_end and new_start < new_end:
                gap = SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
                for block in gap.get_matching_blocks():
                    add(old_start + block.a, new_start + block.b, block.size)
            add(old_end, new_end, 1 if old_end < len(old) else 0)
            old_start, new_start = old_end + 1, new_end + 1
        return [*blocks, Match(len(old), len(new), 0)]


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Of the lines that both versions have equally often, the most that stand in the same order."""
    in_old, in_new = _places(old), _places(new)
    pairs = sorted(
        pair
        for line, places in in_old.items()
        if len(places) == len(in_new[line])
        for pair in zip(places, in_new[line], strict=True)
    )
    # The longest increasing subsequence: ends[n] closes the best run of n + 1 pairs so far.
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    anchors = ends[-1:]
    while anchors and (earlier := previous[anchors[-1]]):
        anchors.append(earlier)
    return anchors[::-1]


def _places(lines: Sequence[bytes]) -> defaultdict[bytes, list[int]]:
    places = defaultdict(list)
    for number, line in enumerate(lines):
        places[line].append(number)
    return places
