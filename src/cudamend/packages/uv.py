"""Asks uv, with the user's pip settings. It runs in a scratch folder, so no tree's `uv.toml` is read."""

import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from cudamend import process
from cudamend.errors import CudamendError
from cudamend.inputs.sources import without_secrets
from cudamend.machine.pip_settings import PipSettings
from cudamend.machine.site import Site
from cudamend.packages import guard, ledger
from cudamend.storage import cache_home

ABSENT = "uv is not installed; `pip install uv` beside cudamend adds it"
_UNREACHABLE = re.compile(r"Failed to fetch:? `?(http[^\s`]+)")
_CHANGE = re.compile(r"^ \+ ([\w.-]+)(?:==(\S+))?(?: @ (\S+)| \(from (\S+)\))?", re.M)


class UvError(CudamendError):
    """uv's own account of a failure."""

    def __init__(self, output: str) -> None:
        self.output = without_secrets(output)
        lines = self.output.partition("error: ")[2].strip().partition("\n\n")[0] or self.output
        super().__init__(" ".join(lines.replace("cause: ", "").split())[:600])

    @property
    def last_error(self) -> str:
        """Of a build, whose own output stands above uv's."""
        return str(
            next(
                reversed(
                    re.findall(
                        r"^\s*(\w*(?:Error|error): .*)",
                        self.output.rpartition("error: Failed")[0] or self.output,
                        re.M,
                    )
                ),
                self,
            )
        )


@dataclass(frozen=True)
class Release:
    """What an index offers for a requirement."""

    name: str
    version: str
    wheels: tuple[str, ...] = ()
    """Those that fit the interpreter."""
    sdist: str = ""
    sha256: str = ""

    def __str__(self) -> str:
        return f"{self.name}=={self.version}"

    @property
    def is_compiled(self) -> bool:
        return any(not wheel.endswith("-any.whl") for wheel in self.wheels)


def executable() -> str | None:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        return shutil.which("uv")


class Uv:
    def __init__(
        self, python: Path, settings: PipSettings, note: Callable[[str], None], cache: Path | None = None
    ) -> None:
        self.python, self.settings, self._note = python, settings, note
        self._cache = cache or os.environ.get("UV_CACHE_DIR") or cache_home() / "uv"
        self.unreachable = "the network is switched off" if os.environ.get("CUDAMEND_OFFLINE") == "1" else ""
        """Why only local files and the cache are used."""
        self.torch_backend = ""

    def match_torch(self, site: Site) -> None:
        """A PyTorch from its makers' own index needs its torchvision from there too."""
        variant = site.versions.get("torch", "").partition("+")[2]
        is_free = not (self.settings.index or self.settings.no_index or "torchvision" in site.versions)
        self.torch_backend = variant if is_free and re.fullmatch(r"cu1[12][0-9]|cu130", variant) else ""

    def look_up(
        self, requirements: Sequence[str], constraints: Iterable[str] = (), as_of: date | None = None
    ) -> dict[str, Release]:
        """The release that pip would take for each, whatever it depends on. Runs no code of a package."""
        with self._scratch(wanted=requirements, limits=constraints) as folder:
            arguments = ["wanted", "--no-deps", "--output-file", "pylock.toml", *self._limits()]
            arguments += ["--exclude-newer", as_of.isoformat()] if as_of else []
            self._run(["pip", "compile", *arguments], folder)
            packages = tomllib.loads((folder / "pylock.toml").read_text("utf-8")).get("packages", [])
            return {package["name"]: _release(package, folder) for package in packages}

    def changes(
        self,
        site: Site,
        requirements: Sequence[str],
        constraints: Iterable[str],
        flags: Sequence[str],
        whole: Collection[str],
    ) -> dict[str, str]:
        """What must be added to `site`, by name: a pin, or the URL of a wheel."""
        # An isolated build must not fetch a second PyTorch. Its failure names the package instead.
        barred = ["torch<0", "tensorflow<0"]
        with self._scratch(wanted=requirements, limits=constraints, barred=barred) as folder:
            ledger.write(site, folder / "ledger", whole)
            arguments = ["-r", "wanted", "--dry-run", "--target", "ledger", "--build-constraints", "barred"]
            output = self._run(["pip", "install", *arguments, *self._limits(), *flags], folder)
        return {
            canonicalize_name(name): f"{name} @ {url or known}" if url or known else f"{name}=={version}"
            for name, version, url, known in _CHANGE.findall(output)
        }

    def install(
        self, requirements: Sequence[str], *flags: str, on_line: Callable[[str], None] | None = None
    ) -> None:
        """Exactly these."""
        with self._scratch(wanted=requirements) as folder:
            self._run(["pip", "install", "-r", "wanted", "--no-deps", *flags], folder, on_line)

    def build_wheel(self, source: Path, into: Path) -> None:
        """For a package without GPU code."""
        # Old scripts import pkg_resources, or what they take to be installed.
        attempts = [[], ["--build-constraints", "old"], ["--no-build-isolation"]]
        barred = ["--build-constraints", "barred"]
        errors = []
        with self._scratch(old=["setuptools<81"], barred=["torch<0", "tensorflow<0"]) as folder:
            for flags in attempts:
                try:
                    self._run(
                        ["build", "--wheel", str(source), "--out-dir", str(into), *barred, *flags], folder
                    )
                    return
                except UvError as error:
                    errors.append(error)
        raise errors[-1]

    def _limits(self) -> list[str]:
        return [word for path in ("limits", *self.settings.constraints) for word in ("--constraints", path)]

    @contextmanager
    def _scratch(self, **files: Iterable[str]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="cudamend-") as folder:
            for name, lines in files.items():
                Path(folder, name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
            yield Path(folder)

    def _run(self, arguments: list[str], folder: Path, on_line: Callable[[str], None] | None = None) -> str:
        if not (program := executable()):
            raise UvError(ABSENT)
        lines: list[str] = []

        def take(line: bytes) -> None:
            lines.append(line.decode(errors="replace"))
            if on_line:
                on_line(lines[-1].strip())

        flags = [
            *self._flags(),
            *(
                ["--torch-backend", self.torch_backend]
                if self.torch_backend and arguments[0] == "pip"
                else []
            ),
        ]
        status = process.stream(
            [program, *arguments, *flags], cwd=folder, env=self._environment(), on_line=take
        )
        output = "".join(lines)
        if status and (failed := _UNREACHABLE.search(output)) and self._do_without(failed[1], output):
            return self._run(arguments, folder, on_line)
        if status:
            raise UvError(output)
        return output

    def _do_without(self, url: str, output: str) -> bool:
        """As pip does, goes on without a server that is out of reach. False where none is left to drop."""
        settings, address = self.settings, without_secrets(url)

        def others(places: Sequence[str]) -> tuple[str, ...]:
            return tuple(
                place for place in places if not address.startswith(without_secrets(place).rstrip("/"))
            )

        fewer = replace(
            settings, extra_indexes=others(settings.extra_indexes), find_links=others(settings.find_links)
        )
        reason = f"{address} cannot be reached ({output.rpartition('cause: ')[2].strip().splitlines()[0]})"
        if fewer != settings:
            self.settings = fewer
        elif self.torch_backend:
            self.torch_backend = ""
        elif not self.unreachable:
            self.unreachable = reason
        else:
            return False
        self._note(without_secrets(reason))
        return True

    def _flags(self) -> list[str]:
        settings = self.settings
        # pip passes over a folder that does not exist.
        links = (place for place in settings.find_links if "://" in place or Path(place).exists())
        return [
            *("--python", str(self.python), "--cache-dir", str(self._cache), "--color", "never"),
            *("--index-strategy", "unsafe-best-match", "--no-python-downloads"),
            *(word for place in links for word in ("--find-links", place)),
            *(word for host in settings.trusted_hosts for word in ("--allow-insecure-host", host)),
            *(["--no-index"] if settings.no_index else []),
            *(["--prerelease", "allow"] if settings.prereleases else []),
            *(["--offline"] if self.unreachable else []),
        ]

    def _environment(self) -> dict[str, str]:
        """Addresses go here, since they may hold passwords and a command line is public."""
        settings = self.settings
        proxy = (
            settings.proxy if "://" in settings.proxy or not settings.proxy else f"http://{settings.proxy}"
        )
        values = {
            "UV_INDEX_URL": settings.index,
            "UV_EXTRA_INDEX_URL": " ".join(settings.extra_indexes),
            "UV_HTTP_TIMEOUT": settings.timeout.partition(".")[0],
            "UV_SYSTEM_CERTS": "1",
            "SSL_CERT_FILE": settings.certificate if Path(settings.certificate).is_file() else "",
            "SSL_CERT_DIR": settings.certificate
            if settings.certificate and Path(settings.certificate).is_dir()
            else "",
            "SSL_CLIENT_CERT": settings.client_certificate,
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
        }
        given = {name: value for name, value in values.items() if value}
        return {**os.environ, **given, **guard.variables(os.environ.get("PYTHONPATH", ""))}


def _release(package: Mapping[str, Any], folder: Path) -> Release:
    def place(file: Mapping[str, Any]) -> str:
        return str(file.get("url") or (folder / file["path"]).resolve().as_uri())

    sdist = package.get("sdist")
    return Release(
        package["name"],
        package["version"],
        tuple(map(place, package.get("wheels", ()))),
        place(sdist) if sdist else "",
        sdist.get("hashes", {}).get("sha256", "") if sdist else "",
    )
