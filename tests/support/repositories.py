"""Local git repositories that stand in for remote ones. git may use no other protocol than files."""

from pathlib import Path

import pytest

from support.porting import write_tree
from support.toolkits import run

HOST = "https://forge.invalid/"


def git(folder: Path, *arguments: str) -> str:
    done = run("git", *arguments, cwd=folder)
    assert done.returncode == 0, done.stdout
    return done.stdout.strip()


class Forge:
    def __init__(self, home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.home = home
        home.mkdir()
        (home / "config").write_text(
            "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
            f'[url "file://{home}/"]\ninsteadOf = {HOST}\n'
        )
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "config"))
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")

    def commit(self, name: str, files: dict, submodules: dict[str, tuple[str, str]] | None = None) -> str:
        """`submodules` gives the URL and the commit for each path. Returns the new commit."""
        listing = "".join(
            f'[submodule "{path}"]\n\tpath = {path}\n\turl = {url}\n'
            for path, (url, _) in (submodules or {}).items()
        )
        folder = write_tree(self.home / name, files | ({".gitmodules": listing} if listing else {}))
        git(folder, "init", "--quiet")
        git(folder, "add", "--all")
        for path, (_, pinned) in (submodules or {}).items():
            git(folder, "update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
        git(folder, "commit", "--quiet", "--message", "work")
        return git(folder, "rev-parse", "HEAD")
