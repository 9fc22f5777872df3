"""A compiler was killed for lack of memory."""

from collections.abc import Iterator

from cudamend.mends.mend import EDIT, Fault, Mend, Situation, mend


@mend("build-out-of-memory", order=EDIT)
def halve_the_jobs(_fault: Fault, situation: Situation) -> Iterator[Mend]:
    if jobs := situation.plan.job.jobs // 2:
        yield Mend(str(jobs), f"going on with -j{jobs}", jobs=jobs)
