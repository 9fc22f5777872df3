"""Small programs for old releases, and what those releases made of them.

`old_python/cases/ERA.txt` holds them, each after a line `### NAME HOW`. HOW is `fix` for one that
`fix` ports, and `mend` for one that takes `run --mend`.
ERA is an environment of `tools/old_releases.py`.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from support.porting import write_tree

FOLDER = Path(__file__).parents[1] / "old_python"


class Era(NamedTuple):
    name: str
    readme: str
    """All that tells cudamend the age of the cases."""
    modules: tuple[str, ...]

    def cases(self) -> dict[str, tuple[str, str]]:
        """By name, how each is ported, and its source."""
        prelude, *blocks = (FOLDER / "cases" / f"{self.name}.txt").read_text().split("### ")
        heads = [block.partition("\n") for block in blocks]
        return {head.split()[0]: (head.split()[1], prelude + source) for head, _, source in heads}

    def write(self, root: Path) -> Path:
        files = {f"case_{name}.py": source.encode() for name, (_, source) in self.cases().items()}
        return write_tree(root, files | {"README.md": self.readme})

    def command(self, python: str | Path, root: Path, output: Path) -> list[str]:
        output.mkdir(exist_ok=True)
        return list(map(str, [python, FOLDER / "run_cases.py", root, output, *self.modules]))

    def results(self, python: str | Path, root: Path, output: Path) -> tuple[dict[str, object], str]:
        done = subprocess.run(self.command(python, root, output), capture_output=True, text=True, check=False)
        return read_results(output), done.stderr

    def mend(self, python: str | Path, root: Path, output: Path) -> subprocess.CompletedProcess[str]:
        cudamend = [sys.executable, "-m", "cudamend", "run", "--tree", str(root), "--mend", "--yes", "--"]
        return subprocess.run(
            [*cudamend, *self.command(python, root, output)], capture_output=True, text=True
        )

    @property
    def recording(self) -> Path:
        return FOLDER / "recorded" / f"{self.name}.json"


ERAS = [
    Era("2018", "numpy==1.15.4\n", ("numpy",)),
    Era("2019", "Tested with PyTorch 1.1.0.\n", ("torch.utils.data",)),
    Era("2020", "conda install pytorch==1.7.1\n", ("torch",)),
    Era("python2", "Needs Python 2.7 and NumPy 1.16.\n", ("numpy",)),
]


def read_results(output: Path) -> dict[str, object]:
    return {path.stem: json.loads(path.read_text()) for path in sorted(output.iterdir())}


def agree(found: object, expected: object) -> bool:
    """Equal in shape and type, and floats to within 1e-4."""
    if type(found) is not type(expected):
        return False
    if isinstance(expected, dict):
        return found.keys() == expected.keys() and all(agree(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(agree, found, expected))
    return abs(found - expected) <= 1e-4 if isinstance(expected, float) else found == expected
