"""Builds with the tree's Makefile."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

from cudamend import process
from cudamend.builders import conventions
from cudamend.builders.builder import Job, Needs, Plan, Step
from cudamend.builders.make_settings import escaped, filled_in, find_template
from cudamend.facts.libraries import libraries
from cudamend.patch import journal
from cudamend.settings import Settings
from cudamend.toolchain.toolchain import Toolchain
from cudamend.tree import dependencies
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.makefile import UNKNOWN, Makefile, read_makefile

NAMES = ("GNUmakefile", "makefile", "Makefile")

_OPPOSITES = {"1": "0", "yes": "no", "y": "n", "on": "off", "true": "false"}
_PYTHON_GOALS = ("py", "python")
_PYTHON_LIBRARY = re.compile(r"(?<![\w/])((?:-l)?)python[23]\.\d+m?(?![\w/])")
_PYTHON_INCLUDES = re.compile(r"PYTHON_?INC(LUDE)?S?(_DIRS?)?")
_COMPILER = re.compile(r"(?:ccache\s+)?(?:/\S*/)?(gcc|g\+\+|cc|c\+\+|nvcc)(?:-[\d.]+)?(?=\s|$)")
_PROGRAM_IN_FOLDER = re.compile(r"\$[({](\w+)[)}]/(nvcc|protoc)\b")
_FOREIGN_FOLDER = re.compile(r"[/~]|\$[({]HOME[)}]")
_INSTALL_PREFIX = re.compile(r"(INSTALL_)?PREFIX|INSTALL_?(DIR|PATH)", re.I)
_FEWEST_COMPILES_WORTH_ORDERING = 16


class MakeBuilder:
    system = "make"

    def __init__(self, tree: SourceTree, path: str, settings: Settings) -> None:
        self.tree, self.path, self.settings = tree, path, settings
        self.folder = posixpath.dirname(path)
        self._templates = self._find_templates()
        self._as_found = self._read({}, self._settings_files({}))

    def needs(self) -> Needs:
        makefile = self._read(self._switches, self._settings_files({}))
        inherited = {
            name: value for name, value in makefile.values.items() if UNKNOWN not in value
        } | self._switches
        makefiles = [
            makefile,
            *(
                read_makefile(path, conventions.reader(self.tree), inherited)
                for path in self._sub_makefiles(makefile)
            ),
        ]
        text = "\n".join(
            line for one in makefiles for line in (*one.values.values(), *one.recipes, *one.commands)
        )
        names = dependencies.named_in_commands(text)
        # Rules that call mpicxx stand outside the switch that makes them goals.
        if any(
            "MPI" in name.split("_") and not _is_on(one.values.get(name, ""))
            for one in makefiles
            for name in one.tested
        ):
            names.discard("mpi")
        goals = [goal for goal, _ in self._goals()]
        if set(_PYTHON_GOALS) & makefile.prerequisites.keys() and not any(
            goal.startswith("py") for goal in goals
        ):
            # Linking Python into the main library is a switch; the binding is a goal of its own.
            switched = any("PYTHON" in name and makefile.values.get(name) == "1" for name in makefile.tested)
            names = names if switched else {name for name in names if not libraries()[name].python}
        off = self._switched_off_by_user
        return Needs(
            libraries=conventions.with_blas(names, self._blas),
            defines=frozenset(re.findall(r"-D(\w+)", text)),
            tools={"make": ()},
            gpu="gpu" not in off,
            cudnn=not off,
        )

    def plan(self, job: Job) -> Plan:
        values = self._locations(job.toolchain) | self._switches
        files = self._settings_files(values)
        in_effect = self._read({}, files).values if files else {}
        arguments = [f"{name}={value}" for name, value in values.items() if in_effect.get(name) != value]
        file_flag = [] if posixpath.basename(self.path) in NAMES else ["-f", posixpath.basename(self.path)]
        keeps_going = len(self._sub_makefiles(self._as_found)) > 1
        make = ["make", f"-j{job.jobs}", *(["-k"] if keeps_going else []), *file_flag, *arguments]
        folder = self.tree.root / self.folder
        steps = [
            Step(
                f"make {goal}".strip(),
                [*make, *filter(None, [goal])],
                folder,
                optional=optional,
                keeps_going=keeps_going,
            )
            for goal, optional in self._goals()
        ]
        steps[0] = replace(steps[0], precheck=partial(self._edited_first, steps[0], make, job))
        notes = [f"{path} is written from {template}" for path, template in self._templates.items()]
        chosen = {**self._users_values, **self.settings.set}
        notes += [
            f"{name} stays {chosen[name]}, as you set it" for name in self._switched_off_by_user.values()
        ]
        return Plan(steps, files, self._switches, notes=notes)

    def unset_switches(self) -> dict[str, str]:
        """The switches that are off and that nobody chose, each with the word that turns it on."""
        makefile, chosen = self._as_found, {*self._users_values, *self._switches}
        return {
            name: value
            for name, compared in makefile.tested.items()
            if name not in chosen and not _is_on(makefile.values.get(name, ""))
            if (value := _spelled(True, compared))
        }

    def _goals(self) -> list[tuple[str, bool]]:
        """Each goal, and whether it is optional. They run one by one, since old Makefiles race."""
        if self.settings.target:
            # An install goal often collects objects by wildcard, and so needs them to exist.
            first = [("", False)] if self.settings.target[0] == "install" else []
            return first + [(goal, False) for goal in self.settings.target]
        rules = self._as_found.prerequisites
        default = self._as_found.default_goal or ""
        library = ["lib"] if rules.get("lib") and "lib" not in (default, *rules.get(default, ())) else []
        binding = [goal for goal in _PYTHON_GOALS if goal in rules][:1]
        return [
            ("", False),
            *((goal, False) for goal in library),
            *((goal, not self.settings.python) for goal in binding),
        ]

    def _find_templates(self) -> dict[str, str]:
        """The settings files that are cudamend's to write, each with its template."""
        makefile, root = self._read({}, {}), self.tree.root
        ours = [path for path in makefile.included[1:] if journal.is_untouched_addition(root, path)]
        found = {path: find_template(root, path) for path in (*makefile.missing_includes, *ours)}
        return {path: template for path, template in found.items() if template}

    def _settings_files(self, values: Mapping[str, str]) -> dict[str, bytes]:
        read = conventions.reader(self.tree)
        return {path: filled_in(read(template) or "", values) for path, template in self._templates.items()}

    def _read(self, overrides: Mapping[str, str], files: Mapping[str, bytes]) -> Makefile:
        return read_makefile(self.path, conventions.reader(self.tree, files), overrides)

    @cached_property
    def _users_values(self) -> dict[str, str]:
        """What the user set in a settings file of their own."""
        makefile = self._as_found
        theirs = {
            path
            for path in makefile.included[1:]
            if path not in self._templates and find_template(self.tree.root, path)
        }
        return {name: makefile.values[name] for name, origin in makefile.origins.items() if origin in theirs}

    @cached_property
    def _blas(self) -> str:
        return conventions.chosen_blas(self.settings, self._users_values)

    @cached_property
    def _switched_off_by_user(self) -> dict[str, str]:
        off = {}
        for name, value in {**self._users_values, **self.settings.set}.items():
            if (switch := conventions.gpu_switch(name)) and _is_on(value) != switch[1]:
                off[switch[0]] = name
        return off

    @cached_property
    def _switches(self) -> dict[str, str]:
        makefile, off = self._as_found, self._switched_off_by_user
        # A trailing space, which make keeps, would fail the comparison that the user meant to pass.
        values = {
            name: value
            for name, value in self._users_values.items()
            if name in makefile.tested and re.fullmatch(r"\w+", value)
        }
        for name, compared in makefile.tested.items():
            switch = conventions.gpu_switch(name)
            if switch and not {"gpu", switch[0]} & off.keys():
                value = _spelled(switch[1], compared)
                if value is not None and (switch[1] or _is_on(makefile.values.get(name, ""))):
                    values[name] = value
        values |= conventions.blas_switches(makefile.tested, self._blas)
        return values | {name: escaped(value) for name, value in self.settings.set.items()}

    def _locations(self, toolchain: Toolchain) -> dict[str, str]:
        makefile = self._as_found
        # make hands its arguments down, so the Makefiles below are told too.
        below = (
            read_makefile(path, conventions.reader(self.tree), {}) for path in self._sub_makefiles(makefile)
        )
        values = conventions.locations(makefile.mentioned.union(*(one.mentioned for one in below)), toolchain)
        for name, raw in makefile.raw.items():
            if (
                name not in makefile.appended
                and name not in values
                and (value := self._relocated(name, raw, toolchain)) != raw
            ):
                values[name] = value
        return self._program_folders(toolchain) | values

    def _program_folders(self, toolchain: Toolchain) -> dict[str, str]:
        """For `$(BIN)/protoc` and its like, where `BIN` names a folder of the author's machine."""
        protobuf = toolchain.library_roots.get("protobuf")
        homes = {"nvcc": toolchain.root, **({"protoc": protobuf} if protobuf else {})}
        return {
            name: str(homes[program] / "bin")
            for name, program in _PROGRAM_IN_FOLDER.findall(self.tree.source(self.path).code)
            if program in homes and _FOREIGN_FOLDER.match(self._as_found.raw.get(name, ""))
        }

    def _relocated(self, name: str, raw: str, toolchain: Toolchain) -> str:
        """`raw` with this toolchain in place of whatever the Makefile's author had installed."""
        if compiler := _COMPILER.match(raw):
            return compiler[1] + raw[compiler.end() :]
        if conventions.TOOLKIT_PATH.match(raw):
            return conventions.TOOLKIT_PATH.sub(lambda _: str(toolchain.root), raw)
        if (
            _INSTALL_PREFIX.fullmatch(name)
            and raw.startswith(("/usr", "/opt"))
            and name not in self._users_values
        ):
            return escaped(str(self.tree.root / conventions.INSTALL_FOLDER))
        if not (python := toolchain.python):
            return raw
        if _PYTHON_INCLUDES.fullmatch(name):
            flag = "-I" if raw.startswith("-I") else ""
            return " ".join(
                f"{flag}{folder}" for folder in (python.include_dir, python.numpy_include_dir) if folder
            )
        return _PYTHON_LIBRARY.sub(rf"\1python{python.version[0]}.{python.version[1]}", raw)

    def _sub_makefiles(self, makefile: Makefile) -> list[str]:
        if not makefile.runs_make:
            return []
        below = dependencies.paths_under(self.tree, self.folder, Kind.MAKE)
        return [path for path in below if path != self.path and posixpath.basename(path) in NAMES]

    def _edited_first(self, step: Step, make: list[str], job: Job) -> list[Step]:
        """Builds the objects of ported files ahead of the rest, so that a bad port fails at once."""
        if not job.edited:
            return []
        listing = process.capture(
            [*step.arguments, "-n", "-w"], cwd=step.folder, env=job.toolchain.environment()
        )
        own_commands = listing.text.split("make[1]: Entering")[0].replace("\\\n", " ").splitlines()
        compiles = [
            (line.split(), match[1])
            for line in own_commands
            if (match := re.search(r" -o +(\S+\.o)\b(?!\S)", line))
        ]
        edited = {posixpath.relpath(path, self.folder or ".") for path in job.edited}
        objects = [output for words, output in compiles if edited & set(map(posixpath.normpath, words))]
        folders = {(step.folder / output).parent for output in objects}
        # Without a rule for its folder among its prerequisites, an object cannot be asked for alone.
        made_on_demand = all(folder.is_dir() for folder in folders) or any(
            "|" in one for one in self._as_found.recipes
        )
        if not (objects and made_on_demand) or len(compiles) < _FEWEST_COMPILES_WORTH_ORDERING:
            return []
        return [Step("compile the ported files first", [*make, *objects], step.folder)]


def _is_on(value: str) -> bool:
    return value.strip().lower() not in ("", *_OPPOSITES.values())


def _spelled(position: bool, compared: list[str]) -> str | None:
    """A switch position in the words that the Makefile's conditionals use; None if it is no switch."""
    for value in compared:
        for on, off in _OPPOSITES.items():
            if value.lower() in (on, off):
                wanted = on if position else off
                return value if value.lower() == wanted else wanted.upper() if value.isupper() else wanted
    return None if any(compared) else "1" if position else ""
