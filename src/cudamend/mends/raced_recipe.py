"""A Makefile that works only in the order in which its goals are written."""

import re
from collections.abc import Iterator

from cudamend.mends.mend import LAST_RESORT, Fault, Mend, Situation, mend

_NOT_YET_MADE = re.compile(
    r"(?:\.[oa]|\.so)\W*: (?:No such file|file truncated|file not recognized)"
    r"|(?:cannot open output file|can't create) \S+: No such file|No rule to make target \S+\.(?:[oa]|so)\W"
)


@mend("build-unported-source", order=LAST_RESORT + 1)
def take_one_job(fault: Fault, situation: Situation) -> Iterator[Mend]:
    error, plan = fault.explanation.first_error, situation.plan
    has_make = any(builder.system == "make" for builder in plan.project.builders)
    # An object is also missing where its own compile has failed.
    is_alone = situation.failures == 1
    if error and _NOT_YET_MADE.search(error.text) and has_make and is_alone and plan.job.jobs > 1:
        yield Mend("one job", "going on with -j1, since a file was used before it was made", jobs=1)
