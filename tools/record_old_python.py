"""Records what the real old releases make of the cases in tests/old_python, for the tests to expect.

It fails unless each case differs today, and the old releases make the same of its port.
CUDAMEND_TEST_PYTHON names an interpreter with today's libraries. `old_releases.py` installs the others.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import old_releases

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.old_python import ERAS, Era, agree


def record(era: Era, folder: Path) -> bool:
    python, root = old_releases.interpreter(era.name), era.write(folder / "tree")
    expected, errors = era.results(python, root, folder / "old")
    if expected.keys() != era.cases().keys():
        print(f"{era.name}: cases fail on their own release\n{errors}")
        return False
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items())
    era.recording.parent.mkdir(exist_ok=True)
    era.recording.write_text(f"{{\n{rows}\n}}\n")
    today = os.environ["CUDAMEND_TEST_PYTHON"]
    unported, _ = era.results(today, root, folder / "unported")
    if needless := [name for name in expected if agree(unported.get(name), expected[name])]:
        print(f"{era.name}: these need no port: {needless}")
        return False
    mended = era.mend(today, root, folder / "new")
    ported, errors = era.results(python, root, folder / "ported")
    harmed = [name for name in expected if not agree(ported.get(name), expected[name])]
    print(f"{era.name}: {len(expected)} recorded; changed on the old release by their port: {harmed}")
    print(errors if harmed else "", mended.stderr if mended.returncode else "", sep="", end="")
    return not harmed and not mended.returncode


def main() -> int:
    is_well = True
    for era in ERAS:
        if era.name in (sys.argv[1:] or [era.name]):
            with tempfile.TemporaryDirectory() as folder:
                is_well &= record(era, Path(folder))
    return 0 if is_well else 1


if __name__ == "__main__":
    sys.exit(main())
