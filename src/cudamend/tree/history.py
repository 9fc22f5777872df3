"""How old a tree's Python is, by its git history."""

import os
from datetime import UTC, date, datetime
from pathlib import Path


def last_python_change(root: Path) -> date | None:
    """When the newest commit that touches a Python file was written. None without such a history."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    from cudamend import process

    # A download's .git/config can name programs. rev-list starts none of them, unless it has to fetch.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    asked = ["git", "--no-pager", "-C", str(root), "rev-list", "-1", "--format=%at", "HEAD", "--", "*.py"]
    output = process.capture(asked, env=environment, timeout=20)
    seconds = output.text.split()[-1:]
    if not (output.ok and seconds and seconds[0].isdecimal() and len(seconds[0]) == 10):
        return None
    return datetime.fromtimestamp(int(seconds[0]), UTC).date()
