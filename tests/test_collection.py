import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_test_file_is_collected():
    """pytest passes over folders with certain names, such as `build` and `dist`, without a word."""
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider"]
    listing = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    collected = {line.partition("::")[0] for line in listing.splitlines() if "::" in line}
    with_tests = [path for path in ROOT.glob("tests/**/*.py") if "\ndef test_" in path.read_text("utf-8")]
    assert {path.relative_to(ROOT).as_posix() for path in with_tests} - collected == set()
