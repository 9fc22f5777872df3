"""CUB's or Thrust's headers fail: an old copy hides the toolkit's, or a C++ file includes device code."""

import re
from collections.abc import Iterator

from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend
from cudamend.state import Lessons

_THRUST_HEADER = re.compile(r"(^|/)(cccl|cub|thrust)/")
_BUNDLED = re.compile(r"(?:(.*)/)?(?:cub/util_namespace\.cuh|thrust/version\.h)")


@mend("build-unported-source", order=LESSON + 6)
def give_thrust_what_it_expects(fault: Fault, situation: Situation) -> Iterator[Mend]:
    explanation, lessons = fault.explanation, situation.plan.lessons
    if not any(_THRUST_HEADER.search(path) for path, _ in explanation.error_places[:1]):
        return
    copies = sorted({match[1] or "" for match in map(_BUNDLED.fullmatch, situation.tree.kinds) if match})
    in_host_file = any(found.code == "cuda-thrust-in-host-file" for found in explanation.diagnoses)
    if copies and not (in_host_file or lessons.searched_last):
        action = f"preferring the toolkit's CUB and Thrust to those in {copies[0] or 'the root'}"
        yield Mend("bundled Thrust", action, Lessons(searched_last=tuple(copies)))
    elif not lessons.all_cuda and not all(source.endswith(".cu") for source in fault.sources or [""]):
        yield Mend("all CUDA", "compiling the C++ files that go through nvcc as CUDA", Lessons(all_cuda=True))
