"""Builds the wheel of a package that has none, and keeps it for the next time."""

import hashlib
import importlib.metadata
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.version import Version

from cudamend import porting
from cudamend.errors import CudamendError
from cudamend.facts.distributions import belongs_to_a_framework
from cudamend.facts.gpus import Arch
from cudamend.inputs import archives, download, git
from cudamend.inputs.sources import Repository, parse_source, without_secrets
from cudamend.job import submodules
from cudamend.job.outcome import Observer, Outcome
from cudamend.locks import taking_turns
from cudamend.machine.interpreter import read_interpreter
from cudamend.machine.survey import Machine
from cudamend.packages import exposure, wheels
from cudamend.packages.choice import Choice
from cudamend.packages.environment import Environment
from cudamend.packages.uv import Release, UvError
from cudamend.patch import journal
from cudamend.planning.torch_choice import torch_for
from cudamend.settings import Settings
from cudamend.storage import cache_home
from cudamend.systems.setuptools.package import compiles_for_the_gpu, leaves_its_operators_out
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.python_imports import runs_on
from cudamend.tree.requirement_files import Wanted

PackageBuilder = Callable[[Path, Settings, Observer], Outcome]
"""The whole job, for the package in a folder."""

_IN_PROGRESS: set[str] = set()


class BuildFailedError(CudamendError):
    def __init__(self, title: str, outcome: Outcome, root: Path) -> None:
        checks = (check.detail for check in outcome.checks if check.status == "failed")
        errors = (error.text for failure in outcome.failures if (error := failure.explanation.first_error))
        reason = next(errors, None) or next(checks, "it made no wheel")
        super().__init__(f"{title} does not build: {reason}", f"The full log is {outcome.log}.")
        self.outcome, self.root = outcome, root


class SourceWheels:
    def __init__(
        self,
        choice: Choice,
        settings: Settings,
        machine: Machine,
        archs: Sequence[Arch],
        observer: Observer,
        build: PackageBuilder,
    ) -> None:
        self._choice, self._settings, self._machine, self._archs = choice, settings, machine, tuple(archs)
        self._observer, self._build = observer, build
        self.compiled: list[Path] = []
        """The wheels with GPU code."""

    def __call__(self, source: Wanted | Release) -> Path:
        place = source.sdist if isinstance(source, Release) else source.place
        if place in _IN_PROGRESS:
            raise CudamendError(f"{source} needs itself to be built")
        _IN_PROGRESS.add(place)
        try:
            return self._wheel_of(source, place)
        finally:
            _IN_PROGRESS.discard(place)

    def _wheel_of(self, source: Wanted | Release, place: str) -> Path:
        address = urlsplit(place)
        path = Path(unquote(address.path)) if address.scheme == "file" else Path(place)
        if path.is_absolute() and not path.exists():
            raise CudamendError(f"{path} does not exist", "Check the path.")
        if path.is_absolute() and path.suffix == ".whl":
            return path
        if path.is_absolute() and path.is_dir():
            return self._from_folder(path.resolve(), isinstance(source, Wanted) and source.is_editable)
        fragment = {name: values[0] for name, values in parse_qs(address.fragment).items()}
        digest = source.sha256 if isinstance(source, Release) else fragment.get("sha256", "")
        if digest and (wheel := self._cached(digest + fragment.get("subdirectory", ""), str(source))):
            return wheel
        with self._scratch() as scratch:
            fetched, identity = self._fetch(
                path.as_uri() if path.is_absolute() else place.partition("#")[0], scratch
            )
            if digest and digest != identity:
                raise CudamendError(
                    f"the download of {source} does not have the checksum that was given for it"
                )
            if fetched.suffix == ".whl" and fetched.is_file():
                return _keep(fetched, _folder_for(identity))
            identity += fragment.get("subdirectory", "")
            return self._cached(identity, str(source)) or self._from_download(
                str(source), fetched, identity, fragment.get("subdirectory", "")
            )

    def _fetch(self, url: str, scratch: Path) -> tuple[Path, str]:
        """A file or a clone, and what tells it from any other."""
        if url.startswith("git+"):
            repository = parse_source(url if "://" in url else url.removeprefix("git+"))
            assert isinstance(repository, Repository)
            git.clone(repository, scratch / repository.name)
            return scratch / repository.name, git.run(scratch / repository.name, "rev-parse", "HEAD").strip()
        if urlsplit(url).scheme not in ("http", "https", "file"):
            raise CudamendError(f"cannot fetch {without_secrets(url)}", "Check it out, and name the folder.")
        file = scratch / (Path(unquote(urlsplit(url).path)).name or "download")
        download.download(url, file)
        with file.open("rb") as opened:
            return file, hashlib.file_digest(opened, "sha256").hexdigest()

    def _from_download(self, title: str, fetched: Path, identity: str, subfolder: str) -> Path:
        """The source stays after a failure, for its log."""
        home = cache_home() / "sources" / _folder_for(identity).name
        with taking_turns(home.with_suffix(".lock")):
            shutil.rmtree(home, ignore_errors=True)
            if fetched.is_dir():
                shutil.move(fetched, home)
                submodules.fill(home, self._observer)
            else:
                archives.unpack(fetched, home, title)
            root = (home / subfolder).resolve()
            if not (root.is_dir() and root.is_relative_to(home.resolve())):
                raise CudamendError(f"{title} has no folder {subfolder}", "Check the address.")
            with self._scratch() as scratch:
                made, is_compiled = self._make(title, root, scratch)
                wheel = _keep(made, self._place_for(identity, is_compiled=is_compiled))
            for folder in (home, Environment.of(root).folder):
                shutil.rmtree(folder, ignore_errors=True)
        self.compiled += [wheel] if is_compiled else []
        return wheel

    def _from_folder(self, root: Path, is_editable: bool) -> Path:
        """Built where it is, as pip does, so only what has changed is compiled again."""
        with self._scratch() as scratch:
            made, is_compiled = self._make(str(root), root, scratch)
            wheel = _keep(made, self._place_for(f"{root} {is_editable}", is_compiled=is_compiled))
        if is_editable:
            layout = exposure.layout_of(wheel, root)
            exposure.place_beside(root, layout)
            paths = b"".join(os.fsencode(home) + b"\n" for home in dict.fromkeys(layout.homes))
            wheels.rewrite(
                wheel, {f"__editable__.{wheel.name.partition('-')[0]}.pth": paths, **layout.packed}
            )
        self.compiled += [wheel] if is_compiled else []
        return wheel

    def _make(self, title: str, root: Path, scratch: Path) -> tuple[Path, bool]:
        """The wheel, and whether it took the toolchain."""
        if not any((root / name).is_file() for name in ("setup.py", "pyproject.toml")):
            raise CudamendError(f"{title} has no setup.py or pyproject.toml", "Try `cudamend build` on it.")
        tree = SourceTree(root, Target())
        # A tree that lists it gets what pip gave its author.
        if compiles_for_the_gpu(tree) and not (self._choice.is_lenient and leaves_its_operators_out(tree)):
            self._observer.note(f"{title} has GPU code, so it is ported and built here")
            return self._build_whole(title, tree, scratch), True
        # An old dependency of a tree is as old as the tree. Kernels that compile at import need it too.
        is_ported = self._choice.is_lenient or any(path.endswith(".cu") for path in tree.kinds)
        if is_ported:
            journal.apply(root, porting.plan_fix(root, self._package_settings()).files)
        try:
            with self._observer.running(f"build {title}"):
                self._choice.uv.build_wheel(root, scratch)
        except UvError as error:
            if not (is_ported and "setup.py" in tree.kinds and "ext_modules" in tree.source("setup.py").code):
                raise CudamendError(f"{title} does not build: {error.last_error}") from None
            return self._build_whole(title, tree, scratch), True
        return self._loosened(next(scratch.glob("*.whl")), title, is_compiled=False), False

    def _build_whole(self, title: str, tree: SourceTree, scratch: Path) -> Path:
        root = tree.root
        if tree.paths_with(["cpp_extension", "ffi"], Kind.PYTHON) or runs_on(tree, "torch"):
            self._require_torch()
        outcome = self._build(root, self._package_settings(), self._observer)
        made = [root / path for path in outcome.artifacts if path.endswith(".whl")]
        if not (outcome.ok and made):
            raise BuildFailedError(title, outcome, root)
        if outcome.changed and not root.is_relative_to(cache_home().resolve()):
            self._observer.note(f"its source was ported; `cudamend undo {root}` takes that back")
        copy = Path(shutil.copy(max(made, key=os.path.getmtime), scratch))
        return self._loosened(copy, title, is_compiled=True)

    def _loosened(self, wheel: Path, title: str, *, is_compiled: bool) -> Path:
        def cannot_work(wanted: Wanted) -> bool:
            if wanted.admits(self._choice.site.versions.get(wanted.name)) or "extra" in wanted.marker:
                return False
            return belongs_to_a_framework(wanted.name) or (is_compiled and self._choice.is_too_old(wanted))

        for pin in wheels.loosen(wheel, cannot_work):
            self._choice.relaxed[pin] = f"{title} asks for it, and it cannot work here"
        return wheel

    def _require_torch(self) -> None:
        if self._torch_version() is None:
            self._choice.add(
                [Wanted("torch", torch_for(self._machine, self._archs, self._settings).releases)]
            )
        if self._torch_version() is None:
            raise CudamendError("it needs PyTorch, which cannot be installed")

    def _torch_version(self) -> str | None:
        coming = (found.version for found in self._choice.found.values() if found.name == "torch")
        return self._choice.site.versions.get("torch") or next(coming, None)

    def _package_settings(self) -> Settings:
        settings, coming = self._settings, self._torch_version()
        chosen = Settings(
            cuda=settings.cuda, cuda_home=settings.cuda_home, jobs=settings.jobs, arch=self._archs
        )
        is_installed = "torch" in self._choice.site.versions
        torch = Version(coming).release if coming and not is_installed else None
        return replace(
            chosen, python=self._choice.site.python, torch=torch, target=("wheel",), is_package=True
        )

    def _place_for(self, identity: str, *, is_compiled: bool) -> Path:
        python = read_interpreter(self._choice.site.python)
        assert python
        gpu = (self._torch_version(), python.torch and python.torch.cuda, list(map(str, self._archs)))
        # A later cudamend ports better.
        own = importlib.metadata.version("cudamend")
        return _folder_for(
            identity, python.module_suffix, own, *(gpu if is_compiled else [self._choice.is_lenient])
        )

    def _cached(self, identity: str, title: str) -> Path | None:
        for is_compiled in (True, False):
            for wheel in self._place_for(identity, is_compiled=is_compiled).glob("*.whl"):
                self._observer.note(f"{title} was built before, and comes from the cache")
                self.compiled += [wheel] if is_compiled else []
                return wheel
        return None

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        cache_home().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_home(), prefix=".new-") as folder:
            yield Path(folder)


def _folder_for(*key: object) -> Path:
    return cache_home() / "wheels" / hashlib.sha256(ascii(key).encode()).hexdigest()[:12]


def _keep(wheel: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return wheel.replace(folder / wheel.name)
