"""Builds with `configure` and make, generating `configure` first where the checkout lacks it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from cudamend.systems import conventions
from cudamend.systems.make import dry_run
from cudamend.systems.system import (
    MENTIONS_CUDA,
    Builder,
    Job,
    Needs,
    Observation,
    Offer,
    Probe,
    Procedure,
    Step,
    system,
)
from cudamend.tree import dependencies, roles
from cudamend.tree.cmakelists import is_true
from cudamend.tree.index import SourceTree

_GENERATORS = ("autogen.sh", "bootstrap.sh", "bootstrap")
_DECLARED = re.compile(r"AC_ARG_(WITH|ENABLE)\(\s*\[?([\w-]+)")
_DOCUMENTED = re.compile(r"--(with|enable)-([\w-]+)")
_CHECKED = re.compile(r"AC_CHECK_LIB\(\s*\[?([\w+.-]+)")
_LOCATION = re.compile(r"(?:cuda|cudnn)(?:[-_](?:home|path|dir|prefix|root|toolkit))?")


@system("autotools")
class AutotoolsBuilder(Builder):
    @classmethod
    def offers(cls, tree: SourceTree) -> Iterator[Offer]:
        for path in roles.files_named(tree, r"configure(\.ac|\.in)?"):
            folder, name = posixpath.split(path)
            names = roles.names_in(tree, folder)
            # A `configure` beside a plain Makefile is somebody's own script, and often asks questions.
            if name != "configure" or (
                "Makefile.in" in names and not {"configure.ac", "configure.in"} & {*names}
            ):
                text = "\n".join(roles.text_of(tree, file) for file in _inputs(tree, path))
                yield Offer(
                    cls, path, 15, bool(MENTIONS_CUDA.search(text)), conventions.driven_from(tree, path, text)
                )

    @property
    def files(self) -> list[str]:
        return _inputs(self.tree, self.path)

    def guess(self) -> Needs:
        text = self.text
        named = dependencies.named_in_commands(text) | dependencies.named("library", _CHECKED.findall(text))
        tools = ["make"]
        # Makefiles that were generated here call these tools again when their inputs change.
        if not self._is_generated or (self.tree.root / self.folder / "autom4te.cache").is_dir():
            tools += [
                "autoconf",
                "automake",
                "m4",
                *(["libtoolize"] if re.search("LT_INIT|LIBTOOL", text) else []),
            ]
        certain = {"python"} if self._binds_python else set()
        return Needs(tools=dict.fromkeys(tools, ())) | conventions.library_needs(self, certain, named)

    def steps(self, job: Job) -> Procedure:
        folder, flags = self.tree.root / self.folder, self._flags(job)
        generator = next((name for name in _GENERATORS if (folder / name).is_file()), None)
        generating = ["sh", f"./{generator}"] if generator else ["autoreconf", "--install"]
        prefix = f"--prefix={self.tree.root / conventions.INSTALL_FOLDER}"
        status = folder / "config.status"
        is_configured = status.is_file() and str(job.toolchain.tool("g++")) in status.read_text("latin-1")
        # An aclocal of the system must find the macros of a libtool that was installed.
        macros = {"ACLOCAL_PATH": f"{job.toolchain.prefix}/share/aclocal"} if job.toolchain.prefix else {}
        environment, steps = {"NOCONFIGURE": "1", **macros}, []
        if job.exported or not self._is_generated:
            steps.append(Step(generating[-1], generating, folder, environment, phase="configure"))
        if job.rebuild or not is_configured:
            steps.append(Step("configure", ["sh", "./configure", prefix, *flags], folder, phase="configure"))
        goals = [[goal] for goal in self.settings.target] or [[]]
        steps += [Step(" ".join(["make", *goal]), ["make", f"-j{job.jobs}", *goal], folder) for goal in goals]
        if self._binds_python and self.python:
            # The tree's own environment has what its checks and its binding's script import.
            first = conventions.python_first(job, self.python)
            steps = [replace(step, environment={**first, **step.environment}) for step in steps]
        chosen = [flag for flag in flags if str(job.toolchain.root) not in flag]
        return Procedure(steps, switches={"configure": " ".join(chosen)})

    def observe(self, job: Job, probe: Probe) -> Observation:
        listing = probe(["make", "-n", *self.settings.target], self.tree.root / self.folder).text
        return Observation(
            dry_run.libraries_in(listing, conventions.chosen_blas(self.settings)),
            compiles=dry_run.compiles_in(listing),
        )

    def unasked_binding(self) -> dict[str, str]:
        is_unasked = self._binds_python and not self.settings.python and "python" not in self.settings.set
        return {"python": "no"} if is_unasked else {}

    def _flags(self, job: Job) -> list[str]:
        text, toolchain, flags = self.text, job.toolchain, {}
        for name, kind in self._options.items():
            wants_place = re.search(rf"--with-{name.replace('_', '[-_]')}\[?=", text)
            switch = conventions.gpu_switch(name)
            if kind == "with" and _LOCATION.fullmatch(name) and (wants_place or not switch):
                flags[name] = f"--with-{name}={toolchain.root}"
            elif switch and switch[1]:
                flags[name] = f"--{kind}-{name}"
        if self._binds_python and toolchain.python:
            flags["python"] = f"--{self._options['python']}-python"
        for name, value in self.settings.set.items():
            option = name.lower().replace("-", "_")
            if option in self._options:
                flags[option] = f"--{self._options[option]}-{option}={value if is_true(value) else 'no'}"
            else:
                flags[name] = f"{name}={value}"
        return [re.sub(r"^--[\w-]+", lambda flag: flag[0].replace("_", "-"), flag) for flag in flags.values()]

    @property
    def _options(self) -> dict[str, str]:
        """`with` or `enable`, by the name of each option."""
        found = _DECLARED.findall(self.text) or _DOCUMENTED.findall(self.text)
        return {name.replace("-", "_"): kind.lower() for kind, name in found}

    @property
    def _binds_python(self) -> bool:
        is_wanted = self.settings.python or is_true(self.settings.set.get("python", "yes"))
        return "python" in self._options and bool(is_wanted)

    @property
    def _is_generated(self) -> bool:
        names = ("configure", "Makefile.in")
        return all((self.tree.root / self.folder / name).is_file() for name in names)


def _inputs(tree: SourceTree, path: str) -> list[str]:
    """What its author wrote, without what autoconf and automake make of it."""
    folder = posixpath.dirname(path)
    below = roles.files_named(tree, r"Makefile\.(am|in)|acinclude\.m4|.*cud\w+\.m4")
    below = [file for file in below if file.startswith(conventions.prefix_of(folder))]
    return [path, *(file for file in below if not (file.endswith(".in") and f"{file[:-2]}am" in below))]
