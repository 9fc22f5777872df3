"""A header needs a later C++ standard than the build asks for."""

from collections.abc import Iterator

from cudamend.mends.mend import Fault, Mend, Situation, mend
from cudamend.state import Lessons

_MOST_SINGLE_SOURCES = 3


@mend("build-cxx-standard", "torch-cxx-standard", "host-compiler-too-old")
def raise_the_standard(fault: Fault, situation: Situation) -> Iterator[Mend]:
    """For the failed source alone where its own code asks: another may be pinned to an old one on purpose."""
    standard = int(fault.details.get("standard") or 17)
    action = f"raising the standard to C++{standard}"
    if standard <= situation.plan.policy.standard:
        return
    if fault.places and fault.sources and situation.failures <= _MOST_SINGLE_SOURCES:
        lessons = Lessons(standards=dict.fromkeys(fault.sources, standard))
        yield Mend(f"{standard} {' '.join(fault.sources)}", action, lessons)
    else:
        yield Mend(str(standard), action, Lessons(standard=standard))
