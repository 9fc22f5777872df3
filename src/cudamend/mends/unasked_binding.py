"""A Python binding that nobody asked for keeps the rest of a build from being made."""

import re
from collections.abc import Iterator

from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend
from cudamend.state import Lessons

_OF_PYTHON = re.compile(r"(?i:[cp]ython|numpy)|\bPy_?[A-Z]|\.p(?:yx?|xd)\b|\w+Error:")


@mend("build-unmet-dependency", order=LESSON + 8)
def leave_the_binding_out(fault: Fault, situation: Situation) -> Iterator[Mend]:
    error = fault.explanation.first_error
    if not (error and _OF_PYTHON.search(" ".join([error.text, *fault.sources]))):
        return
    for builder in situation.plan.project.builders:
        if switches := builder.unasked_binding():
            action = "leaving the Python binding out, since it fails; with --python it is required"
            yield Mend(f"binding of {builder.path}", action, Lessons(switches=switches))
