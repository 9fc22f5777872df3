"""Wine with conda-forge's Python for Windows, and stand-ins that record how they were started."""

import asyncio
import io
import json
import os
import shutil
import subprocess
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from cudamend.locks import taking_turns
from cudamend.storage import cache_home

_PACKAGES = """python=3.11 pip charset-normalizer click colorama filelock nvidia-ml-py packaging platformdirs
    psutil pyyaml rich"""
# Wine's cmd ignores chcp, and reads scripts as UTF-8 only for a language that has no code page.
_LANGUAGE = "hi_IN.UTF-8"
_SOURCE = Path(__file__).parents[2] / "src"
_RECORDER = """
import json, os, sys
name = os.path.basename(sys.argv[0]).removesuffix(".exe")
call = {"tool": name, "arguments": sys.argv[1:], "folder": os.getcwd(), "environment": dict(os.environ)}
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps(call), file=calls)
"""


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


@dataclass(frozen=True)
class Wine:
    folder: Path
    python_home: Path

    @property
    def environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        own = {"WINEPREFIX": str(self.folder / "prefix"), "WINEDEBUG": "-all"}
        return inherited | own | {"LOCPATH": str(self.folder), "LANG": _LANGUAGE}

    def run(self, *arguments: str | Path, cwd: Path, **environment: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["wine", *arguments],
            cwd=cwd,
            env=self.environment | environment,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )

    def cudamend(self, *arguments: str, cwd: Path, **environment: str) -> subprocess.CompletedProcess[str]:
        own = {
            "PYTHONPATH": windows_path(_SOURCE),
            "PYTHONPYCACHEPREFIX": windows_path(self.python_home / "pycache"),
        }
        return self.run(
            self.python_home / "python.exe", "-m", "cudamend", *arguments, cwd=cwd, **own, **environment
        )

    def stand_in(self, path: Path, then: str = "") -> None:
        """A real .exe that records its call, and goes on with the Python code in `then`."""
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as content:
            content.writestr("__main__.py", _RECORDER + then)
        launcher = self.python_home / "Lib/site-packages/pip/_vendor/distlib/t64.exe"
        start = f'#!"{windows_path(self.python_home / "python.exe")}" -S\n'
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(launcher.read_bytes() + start.encode() + archive.getvalue())


def read_calls(path: Path, tool: str) -> list[dict]:
    calls = map(json.loads, path.read_text().splitlines() if path.exists() else ())
    return [call for call in calls if call["tool"] == tool]


@contextmanager
def running_wine(folder: Path) -> Iterator[Wine]:
    if not shutil.which("wine"):
        pytest.skip("needs Wine: apt install wine wine64")
    wine = Wine(folder, _windows_python())
    (folder / "prefix").mkdir()
    (folder / _LANGUAGE).symlink_to("/usr/lib/locale/C.utf8")
    # Started apart, because Wine's services would hold a test's pipe open.
    quietly = partial(
        subprocess.run, env=wine.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        quietly(["wineserver", "--persistent=60"], check=True)
        quietly(["wine", "winecfg", "-v", "win10"], check=True)
        yield wine
    finally:
        quietly(["wineserver", "--kill"])
        shutil.rmtree(folder / "prefix", ignore_errors=True)


def _windows_python() -> Path:
    import elftools
    import rattler

    home = cache_home() / "tests" / "windows-python"

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], _PACKAGES.split(), platforms=["win-64", "noarch"], virtual_packages=[windows]
        )
        await rattler.install(records, home, platform=rattler.Subdir("win-64"), show_progress=False)

    windows = rattler.GenericVirtualPackage(
        rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
    )
    with taking_turns(home.with_suffix(".lock")):
        complete = home / "complete"
        if not complete.exists() or complete.read_text() != _PACKAGES:
            asyncio.run(install())
            # Pure Python, but conda-forge offers it for Unix alone.
            shutil.copytree(elftools.__path__[0], home / "Lib/site-packages/elftools", dirs_exist_ok=True)
            complete.write_text(_PACKAGES)
    return home
