"""Builds with a shell script of the tree, or with a command that the user gave."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.system import MENTIONS_CUDA, Builder, Job, Needs, Offer, Procedure, Step, system
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree

_BUILD_SCRIPT = re.compile(r".*(build|compile|make).*\.(sh|bash)", re.I)
_BUILDS = re.compile(r"\b(nvcc|g?cc|[gc]\+\+|clang|c?make|ninja|meson|scons|bazel|mex)(?!\w)|\.sh\b", re.I)
_PACKAGES = re.compile(
    r"""\b(?:docker|podman|buildah|singularity|apptainer)[\s"'}]+(?:build|run|push|exec)"""
    r"|\b(?:conda[ -](?:mamba)?build|twine|auditwheel|cibuildwheel|dpkg-buildpackage|debuild|rpmbuild)\b"
    r"|\$\{?(?:SRC_DIR|RECIPE_DIR)\b.*\$\{?(?:BUILD_)?PREFIX\b",
    re.I | re.S,
)
_RELEASE_SCRIPT = re.compile(r"(?:.*[_-])?(?:release|deploy|publish|upload|docker|image|conda)[_.-].*", re.I)
_RUNS_SETUP = re.compile(r"\bsetup\w*\.py\b")
_FINDS_ITSELF = re.compile(r"\bcd\b.*(?:dirname|\$\{?\w*(?:DIR|ROOT|dir|root|0%))")
_RELATIVE_PATH = re.compile(
    r"""(?<![^\s"'=])(?:-[IL])?((?:\.\.?/)*[\w+-]+(?:[/.][\w.+*-]+)+)|\bcd\s+([\w./-]+)"""
)


def only_wraps_setup(code: str) -> bool:
    """The `setup.py` is the build then, and can be run for the right Python."""
    return bool(_RUNS_SETUP.search(code)) and "nvcc" not in code.lower()


@system("script")
class ScriptBuilder(Builder):
    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        super().__init__(tree, path, settings)
        self.folder = _working_folder(tree, path)

    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for path in tree.paths(Kind.SHELL):
            name, code = posixpath.basename(path), tree.source(path).code
            is_named = _BUILD_SCRIPT.fullmatch(name) and _BUILDS.search(code)
            is_packaging = _RELEASE_SCRIPT.fullmatch(name) or _PACKAGES.search(code)
            if (is_named or re.search(r"nvcc\s.*\.cu\b", code)) and not is_packaging:
                has_gpu = bool(MENTIONS_CUDA.search(code)) and not only_wraps_setup(code)
                yield Offer(cls, path, 60, has_gpu, conventions.driven_from(tree, path, code))

    def guess(self) -> Needs:
        code = self.tree.source(self.path).code
        runs_make = re.search(r"(?<![\w./-])make\s", code)
        makefiles = dependencies.paths_under(self.tree, self.folder, Kind.MAKE) if runs_make else []
        text = "\n".join([code, *(self.tree.source(path).code for path in makefiles)])
        return needs_of_commands(self, text)

    def steps(self, job: Job) -> Procedure:
        name, text = posixpath.relpath(self.path, self.folder or "."), self.tree.source(self.path).text
        mended = conventions.TOOLKIT_PATH.sub(lambda _: str(job.toolchain.root), text.replace("\r\n", "\n"))
        # The script keeps its name as $0, and the machine's paths stay out of the tree.
        arguments = ["bash", name] if mended == text else ["bash", "-c", _as_text(mended), f"./{name}"]
        environment = dict(self.settings.set)
        step = Step(name, [*arguments, *self.settings.target], self.tree.root / self.folder, environment)
        return Procedure([step], switches=environment)


class CommandBuilder(Builder):
    system = "command"

    def __init__(self, tree: SourceTree, command: Sequence[str], settings: Settings) -> None:
        super().__init__(tree, "", settings)
        self.command = command

    @property
    def files(self) -> list[str]:
        paths = map(posixpath.normpath, self.command)
        return [path for path in paths if self.tree.kinds.get(path) is Kind.SHELL]

    def guess(self) -> Needs:
        scripts = (self.tree.source(path).code for path in self.files)
        return needs_of_commands(self, "\n".join([" ".join(self.command), *scripts]))

    def steps(self, job: Job) -> Procedure:
        environment = {"MAKEFLAGS": f"-j{job.jobs}{'' if job.exported else ' -k'}", **self.settings.set}
        step = Step(shlex.join(self.command), self.command, self.tree.root, environment)
        return Procedure([step], switches={"command": step.title, **self.settings.set})


def needs_of_commands(builder: Builder, text: str) -> Needs:
    words = text.split()
    defines = {word[2:].partition("=")[0] for word in words if word.startswith("-D")}
    tools = Needs(tools={tool: () for tool in ("make", "cmake", "ninja") if tool in words})
    return tools | conventions.library_needs(builder, dependencies.named_in_commands(text), defines=defines)


def _working_folder(tree: SourceTree, path: str) -> str:
    """The script's own folder, or the one above it in which more of the paths that it names exist."""
    code, folders = tree.source(path).code, [posixpath.dirname(path)]
    named = {first or second for first, second in _RELATIVE_PATH.findall(code)}
    while folders[-1] and not _FINDS_ITSELF.search(code):
        folders.append(posixpath.dirname(folders[-1]))
    plain = [name.partition("*")[0] for name in named if name not in (".", "..")]
    return max(folders, key=lambda folder: sum((tree.root / folder / name).exists() for name in plain))


def _as_text(source: str) -> str:
    return source.encode("latin-1").decode(errors="surrogateescape").removeprefix("\ufeff")
