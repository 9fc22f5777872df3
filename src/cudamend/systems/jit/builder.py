"""Builds by running, from a generated script, each call at which the tree's Python would compile."""

import posixpath
from collections.abc import Iterator
from pprint import pformat

from cudamend import compat
from cudamend.errors import CudamendError
from cudamend.machine.interpreter import Interpreter
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.jit import kernels, loaders
from cudamend.systems.jit.sites import Site, sites
from cudamend.systems.setuptools import script
from cudamend.systems.system import Builder, Job, Needs, Offer, Procedure, Step, system
from cudamend.tree import dependencies, roles
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_SCRIPT = "cudamend_ahead.py"
_ENDING = '\n\nSITES = {sites}\n\nif __name__ == "__main__":\n    sys.exit(main(SITES))\n'
_TITLES = {
    "extensions": "compile the extensions that Python loads",
    "nvcc": "run the nvcc commands of the tree's Python",
    "kernels": "check the kernels in strings",
}


@system("jit")
class JitBuilder(Builder):
    """Takes all the sites of the project, or all those of one project that it keeps a copy of."""

    needs_python = follows_its_files = True
    python: Interpreter

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        super().__init__(tree, path, settings)
        self.folder = roles.vendored_folder(tree, path) or ""
        self._sites = self._own(tree.remember(_wanted))
        self._kinds = [kind for kind in _TITLES if any(site.kind == kind for site in self._sites)]

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        first = {_group(tree, site.path): site.path for site in reversed(tree.remember(_wanted))}
        has_cuda_files = any(path.endswith(".cu") for path in tree.kinds)
        for group, path in first.items():
            kinds = {site.kind for site in tree.remember(_wanted) if _group(tree, site.path) == group}
            # Beside files that another build compiles, a string or a command line is a side matter.
            has_gpu = "extensions" in kinds or not has_cuda_files
            yield Offer(cls, path, 80, has_gpu, stands_alone=has_gpu)

    @property
    def files(self) -> list[str]:
        return sorted({path for site in self._sites for path in (site.path, site.home)})

    def guess(self) -> Needs:
        if "extensions" in self._kinds and not self.python.has_headers:
            raise CudamendError(
                f"{self.python.executable} has no Python.h", "Install its development package."
            )
        libraries = dependencies.named("library", script.linked_libraries(self.text))
        wheels = self.python.torch.cuda_folders("lib") if self.python.torch else []
        if "kernels" in self._kinds and not any(any(folder.glob("libnvrtc.so*")) for folder in wheels):
            libraries |= {"nvrtc"}
        lacks_ninja = "extensions" in self._kinds and not self.python.executable.with_name("ninja").exists()
        return Needs(
            conventions.with_blas(libraries, conventions.chosen_blas(self.settings)),
            tools={"ninja": ()} if lacks_ninja else {},
            library_versions=self.python.packages,
        )

    def steps(self, job: Job) -> Procedure:
        files = loaders.redirected(
            self.tree, {site.home for site in self._sites if site.kind == "extensions"}
        )
        wanted = {(site.kind, site.path) for site in self._sites}
        current = [site for site in sites(self.tree, files) if (site.kind, site.path) in wanted]
        files[posixpath.join(self.folder, _SCRIPT)] = self._script(current)
        if "kernels" in self._kinds:
            files[posixpath.join(self.folder, "cudamend_nvrtc.py")] = compat.render_module("nvrtc")
        python, folder = str(self.python.executable), self.tree.root / self.folder
        steps = [
            Step(
                _TITLES[kind],
                [python, _SCRIPT, kind],
                folder,
                self._environment(job, kind),
                kind != self._kinds[0],
            )
            for kind in self._kinds
        ]
        open_sites = [site for site in current if not _is_known(site)]
        notes = [
            f"{site.path}:{site.line} compiles what only the running program knows, and does so at first "
            "use; start the program with `cudamend run`"
            for site in open_sites
        ]
        switches = {"python": python, **self.settings.set}
        return Procedure(steps, files, switches, notes=notes, compiles=self._kinds != ["kernels"])

    def _own(self, found: list[Site]) -> list[Site]:
        return [site for site in found if _group(self.tree, site.path) == _group(self.tree, self.path)]

    def _script(self, found: list[Site]) -> bytes:
        entries = [
            (site.kind, posixpath.relpath(site.path, self.folder or "."), site.line, site.program)
            for site in found
            if site.program
        ]
        ending = _ENDING.format(sites=pformat(entries, width=100))
        return compat.render_module("ahead") + ending.encode(errors="backslashreplace")

    def _environment(self, job: Job, kind: str) -> dict[str, str]:
        archs = job.toolchain.archs
        values = {"MAX_JOBS": str(job.jobs), "CUDAMEND_ARCH": str(min(archs))}
        if kind == "extensions":
            values["CUDAMEND_JIT_ARCHS"] = ";".join(arch.dotted for arch in archs) + "+PTX"
        return values | conventions.python_first(job, self.python) | dict(self.settings.set)


def _is_known(site: Site) -> bool:
    return kernels.has_text(site.program) if site.kind == "kernels" else site.program is not None


def _group(tree: SourceTree, path: str) -> tuple[roles.Role, str | None]:
    return roles.role_of(tree, path), roles.vendored_folder(tree, path)


def _wanted(tree: SourceTree) -> list[Site]:
    """Without the calls that only stand in for an extension which a `setup.py` around them builds."""
    scripts = (
        path for path in tree.remember(script.extension_scripts) if script.uses_torch(tree.source(path))
    )
    built = tuple(conventions.prefix_of(posixpath.dirname(path)) for path in scripts)
    return [
        site
        for site in sites(tree)
        if not (site.path.startswith(built) and (site.is_conditional or _is_left_over(tree, site.path)))
    ]


def _is_left_over(tree: SourceTree, path: str) -> bool:
    """A module of a package that no other file names."""
    folder, name = posixpath.split(path.removesuffix(".py"))
    others = (tree.source(other) for other in tree.paths_with([name], Kind.PYTHON) if other != path)
    is_member = f"{folder}/__init__.py" in tree.kinds and name != "__init__"
    return is_member and not any(any(source.words([name])) for source in others)
