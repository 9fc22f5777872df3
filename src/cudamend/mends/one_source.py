"""Libraries from two sources clash."""

from collections.abc import Iterator

from cudamend.mends.mend import LAST_RESORT, Fault, Mend, Situation, mend
from cudamend.state import Lessons


@mend("conda-shadowing", "link-cxx11-abi", "protobuf-version", "host-glibc-too-new", order=LAST_RESORT)
def take_all_from_conda_forge(_fault: Fault, situation: Situation) -> Iterator[Mend]:
    if not situation.plan.job.toolchain.isolated:
        yield Mend("", "taking the compiler and libraries from conda-forge", Lessons(own_compiler=True))
