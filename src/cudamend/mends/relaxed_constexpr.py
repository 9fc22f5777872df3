"""Device code calls a constexpr function of the host's library, which nvcc allows only when asked."""

from collections.abc import Iterator

from cudamend.mends.mend import Fault, Mend, Situation, mend
from cudamend.state import Lessons


@mend("cuda-relaxed-constexpr")
def allow_constexpr_calls(_fault: Fault, _situation: Situation) -> Iterator[Mend]:
    yield Mend("flag", "adding --expt-relaxed-constexpr", Lessons(relaxed_constexpr=True))
