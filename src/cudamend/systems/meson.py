"""Builds with Meson and ninja."""

import posixpath
import re
from collections.abc import Iterator

from cudamend.systems import conventions
from cudamend.systems.system import MENTIONS_CUDA, Builder, Job, Needs, Offer, Procedure, Step, system
from cudamend.tree import dependencies, roles
from cudamend.tree.index import SourceTree
from cudamend.versions import find_version

# The first release that finds the libraries of CUDA 12 and takes CUDACXX.
_OLDEST = (1, 3)
_OPTION = re.compile(r"^\s*option\s*\(\s*'([\w-]+)'(.*?)(?=^\s*option\s*\(|\Z)", re.M | re.S)
_FOLDER = "build-cudamend"


@system("meson")
class MesonBuilder(Builder):
    follows_its_files = True

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for path in roles.files_named(tree, r"meson\.build"):
            if re.search(r"^\s*project\s*\(", roles.text_of(tree, path), re.M):
                text = "\n".join(roles.text_of(tree, file) for file in _inputs(tree, path))
                yield Offer(
                    cls, path, 35, bool(MENTIONS_CUDA.search(text)), conventions.driven_from(tree, path, text)
                )

    @property
    def files(self) -> list[str]:
        return _inputs(self.tree, self.path)

    def guess(self) -> Needs:
        words = re.findall(
            r"'([\w+.-]+)'", " ".join(re.findall(r"(?:dependency|find_library)\s*\([^)]*", self.text))
        )
        named = dependencies.named("library", words) | dependencies.named("package", words)
        asked = re.search(r"meson_version\s*:\s*'([^']*)", self.text)
        oldest = max(_OLDEST, (asked and find_version(asked[1])) or ())
        named |= dependencies.named_in_commands(self.text)
        return Needs(tools={"meson": oldest, "ninja": ()}) | conventions.library_needs(self, (), named)

    def steps(self, job: Job) -> Procedure:
        source, values = self.tree.root / self.folder, self._switches | dict(self.settings.set)
        # Meson's own release mode keeps asserts.
        defaults = [] if "buildtype" in self.text else ["--buildtype=release"]
        state = source / _FOLDER / "meson-private"
        is_configured = not job.rebuild and (source / _FOLDER / "build.ninja").is_file()
        is_configured = (
            is_configured and str(job.toolchain.root) in state.with_name("build.ninja").read_text()
        )
        setup = [
            "meson",
            "setup",
            _FOLDER,
            *defaults,
            *(f"-D{name}={value}" for name, value in values.items()),
        ]
        compiling = ["ninja", "-C", _FOLDER, f"-j{job.jobs}", "-k0", *self.settings.target]
        steps = [] if is_configured else [Step("configure", setup, source, phase="configure")]
        stale = [state] if state.is_dir() and not is_configured else []
        return Procedure([*steps, Step("build", compiling, source)], switches=values, stale=stale)

    @property
    def _switches(self) -> dict[str, str]:
        values = {}
        for name, rest in _OPTION.findall(self.text):
            switch = conventions.gpu_switch(name.replace("-", "_"))
            backend = conventions.gpu_backend(re.findall(r"'(\w+)'", rest.partition("choices")[2]))
            if switch and "'boolean'" in rest:
                values[name] = str(switch[1]).lower()
            elif switch and "'feature'" in rest:
                values[name] = "enabled" if switch[1] else "disabled"
            elif backend and "'combo'" in rest:
                values[name] = backend
        return values


def _inputs(tree: SourceTree, path: str) -> list[str]:
    files = roles.files_named(tree, r"meson\.(build|options)|meson_options\.txt")
    return [file for file in files if file.startswith(conventions.prefix_of(posixpath.dirname(path)))]
