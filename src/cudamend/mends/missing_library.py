"""A known header, library, package or program is missing."""

import re
from collections.abc import Collection, Iterator

from cudamend.explain.model import Explanation
from cudamend.facts.libraries import BLAS_LIBRARIES, library_for
from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend
from cudamend.state import Lessons

_LACK = re.compile(
    r"\bno\b|not (be )?f(ou|i)nd|(n't|cannot|unable to) (find|locate)|require|missing|need", re.I
)


def installable(explanation: Explanation, provided: Collection[str]) -> set[str]:
    found = [library_for(missing.kind, missing.name) for missing in explanation.missing]
    error = explanation.first_error
    if not found and error and not explanation.error_places and _LACK.search(error.text):
        # A configure step that words the lack in its own way.
        words = re.findall(r"[A-Za-z][\w+-]*", error.text.replace("_", " ").partition("):")[2] or error.text)
        found = [library_for("package", word) for word in words]
    has_blas = any(name in provided for name in BLAS_LIBRARIES)
    names = {library.name for library in found if library and library.conda}
    return names - set(provided) - set(BLAS_LIBRARIES if has_blas else ())


@mend("build-unmet-dependency", order=LESSON + 3)
def add_the_library(fault: Fault, situation: Situation) -> Iterator[Mend]:
    for name in sorted(installable(fault.explanation, situation.plan.request.libraries)):
        yield Mend(name, f"adding {name}", Lessons(libraries=(name,)))
