"""A parallel build used a header before it had generated it."""

import glob
from collections.abc import Iterator
from pathlib import Path

from cudamend.mends.mend import LESSON, Fault, Mend, Situation, mend


@mend("build-unmet-dependency", order=LESSON + 1)
def run_again(fault: Fault, situation: Situation) -> Iterator[Mend]:
    for header in (missing.name for missing in fault.explanation.missing if missing.kind == "header"):
        found = situation.tree.root.glob(f"**/{glob.escape(Path(header).name)}")
        if any(path.exists() and path.stat().st_mtime >= situation.started for path in found):
            yield Mend(f"raced {header}", f"going on, now that {header} has been generated")
