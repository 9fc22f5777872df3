"""The build took an outdated file for current, whatever its date said."""

from collections.abc import Iterator
from pathlib import Path

from cudamend.mends.mend import Fault, Mend, Situation, mend


@mend("build-stale-product")
def have_it_made_again(fault: Fault, _situation: Situation) -> Iterator[Mend]:
    yield Mend(
        " ".join(fault.names), "making again what is outdated", set_aside=tuple(map(Path, fault.names))
    )
