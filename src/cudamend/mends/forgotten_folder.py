"""A missing header is elsewhere in the tree."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend
from cudamend.state import Lessons
from cudamend.tree import roles


@mend("build-unmet-dependency", order=LESSON + 4)
def search_its_folder(fault: Fault, situation: Situation) -> Iterator[Mend]:
    for header in (missing.name for missing in fault.explanation.missing if missing.kind == "header"):
        namesakes = (
            f"/{path}" for path in roles.files_named(situation.tree, re.escape(posixpath.basename(header)))
        )
        homes = [path.removesuffix(header).strip("/") for path in namesakes if path.endswith(f"/{header}")]
        if len(homes) == 1 and homes[0] not in situation.plan.lessons.include_dirs:
            action = f"searching {homes[0] or 'the root'} of the tree for {header}"
            yield Mend(f"search {homes[0]}", action, Lessons(include_dirs=(homes[0],)))
