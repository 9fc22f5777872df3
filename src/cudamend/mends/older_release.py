"""The code uses something that CUDA or cuDNN removed, and no rule ports it."""

from collections.abc import Iterator

from cudamend.facts.symbols import lifetime
from cudamend.mends.mend import LAST_RESORT, Fault, Mend, Situation, mend
from cudamend.state import Lessons


@mend("build-unported-source", order=LAST_RESORT)
def go_back_a_release(fault: Fault, situation: Situation) -> Iterator[Mend]:
    request, lessons, toolchain = situation.plan.request, situation.plan.lessons, situation.plan.job.toolchain
    for details in (found.details for found in fault.explanation.diagnoses):
        life = lifetime(details.get("name", ""))
        if life and life.removed and len(life.removed) == 1:
            product, major = life.product, life.removed[0]
        else:
            product, major = "CUDA", int(details.get("removed_in", 0))
        action = f"going back to {product} {major - 1}, which has what no rule can port"
        if request.cuda or request.cuda_home:
            return
        if product == "CUDA" and major == toolchain.cuda[0] and not lessons.newest_cuda:
            yield Mend(product, action, Lessons(newest_cuda=major - 1))
        if (
            product == "cuDNN"
            and (toolchain.cudnn or ())[:1] == (major,)
            and not (request.cudnn or lessons.newest_cudnn)
        ):
            yield Mend(product, action, Lessons(newest_cudnn=major - 1))
