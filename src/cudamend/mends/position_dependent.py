"""Ready-made objects from before gcc linked position-independent programs by default."""

from collections.abc import Iterator

from cudamend.mends.mend import Fault, Mend, Situation, mend
from cudamend.state import Lessons


@mend("build-unported-source")
def link_at_a_fixed_address(fault: Fault, _situation: Situation) -> Iterator[Mend]:
    if fault.command and "can not be used when making a PIE object" in fault.command.stderr:
        yield Mend("no PIE", "linking programs with -no-pie", Lessons(no_pie=True))
