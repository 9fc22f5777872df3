"""The build folder names a toolkit that is gone."""

from collections.abc import Iterator

from cudamend.mends.mend import Fault, Mend, Situation, mend


@mend("cmake-stale-cache")
def start_afresh(_fault: Fault, _situation: Situation) -> Iterator[Mend]:
    yield Mend("", "clearing the stale build cache", afresh=True)
