"""Chooses what to install: first by looking only, then with the wheels that had to be built."""

import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from cudamend.errors import CudamendError
from cudamend.facts.distributions import COMPANIONS, belongs_to_a_framework
from cudamend.machine.site import Site
from cudamend.packages.uv import ABSENT, Release, Uv, UvError, executable
from cudamend.tree.requirement_files import Wanted

WheelMaker = Callable[[Wanted | Release], Path]
"""Builds a place or an sdist. Raises `CudamendError` where that fails."""

NOT_OFFERED = "the index has none for this Python"
_FAILED_BUILD = re.compile(r"Failed to (?:download and )?build `([\w.-]+==[^`]+)`")
_LOOK_UPS_AT_ONCE = 8
# Earlier releases name no PyTorch, so a resolver would fall back on them.
_OLDEST_COMPANIONS = [f"{name}>=0.5" for name in COMPANIONS]


@dataclass(frozen=True)
class Built:
    wheel: Path
    source: str
    """The requirement that would build it again."""


class Choice:
    """A `lenient` one relaxes or leaves out what cannot work. Any other raises, as pip would."""

    def __init__(
        self, uv: Uv, site: Site, *, lenient: bool, constraints: Iterable[str] = (), flags: Sequence[str] = ()
    ) -> None:
        self.uv, self.site, self.is_lenient, self._flags = uv, site, lenient, list(flags)
        self._limits = [*constraints, *_OLDEST_COMPANIONS]
        self.wanted: list[Wanted] = []
        self.found: dict[Wanted, Release] = {}
        """For those that are not installed yet."""
        self.relaxed: dict[str, str] = {}
        self.missing: dict[str, str] = {}
        self.built: dict[str, Built] = {}
        self.written: date | None = None
        """The day of the tree whose requirements these are."""

    @property
    def constraints(self) -> list[str]:
        versions = self.site.versions
        return [
            *self._limits,
            *(f"{name}=={versions[name]}" for name in versions if belongs_to_a_framework(name)),
        ]

    @property
    def pending(self) -> list[str]:
        """What is to be installed, in the user's terms and without what it depends on."""
        places = [str(wanted) for wanted in self.wanted if wanted.place]
        named = (self.found[wanted] for wanted in self.wanted if wanted in self.found)
        return [*(f"{found}{'' if found.wheels else ' (from source)'}" for found in named), *places]

    def add(self, requirements: Iterable[Wanted], *, afresh: bool = False) -> None:
        """Looks them up, and runs no code of theirs. `afresh` does so for those that are installed, too."""
        new = [self._beside_the_framework(wanted) for wanted in requirements]
        self.wanted += new
        lacking = [
            wanted
            for wanted in new
            if not wanted.place
            and not (self._is_met(wanted) and (not afresh or belongs_to_a_framework(wanted.name)))
        ]
        answers = self._look_up(lacking)
        for wanted in lacking:
            answer = answers[wanted]
            if isinstance(answer, UvError):
                self.give_up(wanted, self._why_absent(), answer)
            elif self.is_lenient and not answer.wheels and wanted.is_capped and self._is_compiled(wanted):
                self.give_up(wanted, "it has no wheel for this Python")
            elif earlier := self._major_of_its_day(wanted, answer):
                self.wanted.remove(wanted)
                self.add([earlier])
            else:
                self.found[wanted] = answer

    def give_up(
        self, wanted: Wanted, reason: str, error: CudamendError | None = None, *, may_relax: bool = True
    ) -> None:
        """Takes any release in place of a pin, and leaves out what has none."""
        if not self.is_lenient and error and not isinstance(error, UvError):
            raise error
        if not self.is_lenient:
            detail = self.uv.unreachable or error
            raise CudamendError(f"{wanted} cannot be installed: {detail or reason}", "Nothing was installed.")
        self.wanted.remove(wanted)
        if may_relax and (wanted.is_capped or (wanted.specifier and wanted.name in self.site.versions)):
            self.relaxed[str(wanted)] = reason
            self.add([replace(wanted, specifier="")])
            if wanted.with_extras in self.missing:
                del self.relaxed[str(wanted)]
        else:
            self.missing[str(wanted)] = reason

    def insist(self, *, reinstall: bool) -> None:
        """Has the releases that were found take the place of installed ones."""
        for wanted, release in list(self.found.items()):
            if reinstall or self.site.versions.get(release.name) != release.version:
                self._flags += ["--reinstall-package", release.name, "--upgrade-package", release.name]
            else:
                del self.found[wanted]

    def leave_out(self, reason: str) -> None:
        """Gives up all that is pending."""
        pending = [wanted for wanted in self.wanted if wanted.place or wanted in self.found]
        self.missing |= dict.fromkeys(map(str, pending), reason)
        self.wanted = [wanted for wanted in self.wanted if wanted not in pending]

    def resolve(self, make_wheel: WheelMaker) -> dict[str, str]:
        """By name, all that must be installed, as wheels."""
        while True:
            self._build_the_named(make_wheel)
            if not (requirements := self._requirements()):
                return {}
            try:
                changes = self.uv.changes(
                    self.site, requirements, self.constraints, self._flags, self._completed
                )
                sources = self._without_wheel(
                    [pin for name, pin in changes.items() if name not in self.built]
                )
            except UvError as error:
                failed = _FAILED_BUILD.search(error.output)
                sources = self._without_wheel([failed[1]]) if failed else []
                if not sources or sources[0].name in self.built:
                    self._blame(error)
                    continue
            if not sources:
                return changes
            if outdated := [release.name for release in sources if self._is_better_as_a_wheel(release)]:
                # The resolver then takes another release, or names the pin that holds it back.
                self._flags += [word for name in outdated for word in ("--only-binary", name)]
                continue
            try:
                for release in sources:
                    self._keep(make_wheel(release), str(release))
            except CudamendError as error:
                # Once it is ruled out, the resolver takes another release or names who needs it.
                if not self.is_lenient:
                    raise
                self.missing[str(release)] = f"{error}. {error.hint}".strip()
                self._limits.append(f"{release.name}<0")

    def is_too_old(self, wanted: Wanted) -> bool:
        """Whether only a later release than this one can be had."""
        [answer] = self._look_up([wanted]).values()
        return wanted.is_capped and (
            isinstance(answer, UvError) or (not answer.wheels and self._is_compiled(wanted))
        )

    def has_later_wheel(self, wanted: Wanted) -> bool:
        """Building some other release than the one that was asked for is not worth its hour."""
        newest = self._look_up([replace(wanted, specifier="")]).popitem()[1] if wanted.is_capped else None
        return isinstance(newest, Release) and bool(newest.wheels) and not wanted.admits(newest.version)

    def _beside_the_framework(self, wanted: Wanted) -> Wanted:
        installed = self.site.versions.get(wanted.name)
        is_bound = belongs_to_a_framework(wanted.name) and (
            installed or (self.is_lenient and wanted.name in COMPANIONS)
        )
        if (
            not is_bound
            or not (wanted.place or wanted.specifier)
            or (not wanted.place and wanted.admits(installed))
        ):
            return wanted
        self.relaxed[str(wanted)] = (
            "the installed one is never replaced" if installed else "it must fit PyTorch"
        )
        return replace(wanted, specifier="", place="")

    def _major_of_its_day(self, wanted: Wanted, newest: Release) -> Wanted | None:
        """Where there is no wheel anyway, a later major release has nothing for it but another interface."""
        if newest.wheels or wanted.is_capped or not self.written:
            return None
        try:
            then = self.uv.look_up([wanted.name + wanted.specifier], as_of=self.written)[wanted.name]
        except UvError:
            return None  # It is younger than the tree, or the index keeps no dates.
        limit = Version(then.version).major + 1
        specifier = ",".join(filter(None, [wanted.specifier, f"<{limit}"]))
        return replace(wanted, specifier=specifier) if Version(newest.version).major >= limit else None

    def _is_met(self, wanted: Wanted) -> bool:
        return wanted.admits(self.site.versions.get(wanted.name))

    def _look_up(self, lacking: Sequence[Wanted]) -> dict[Wanted, Release | UvError]:
        def together(some: Sequence[Wanted]) -> dict[Wanted, Release | UvError]:
            try:
                found = self.uv.look_up([wanted.name + wanted.specifier for wanted in some], self.constraints)
            except UvError as error:
                return dict.fromkeys(some, error)
            return {wanted: found[wanted.name] for wanted in some}

        answers = together(lacking) if lacking else {}
        if len(lacking) > 1 and isinstance(answers[lacking[0]], UvError):
            with ThreadPoolExecutor(_LOOK_UPS_AT_ONCE) as pool:
                for answer in pool.map(together, ([wanted] for wanted in lacking)):
                    answers |= answer
        return answers

    def _why_absent(self) -> str:
        if not executable():
            return ABSENT
        return "there is no network" if self.uv.unreachable else NOT_OFFERED

    def _is_compiled(self, wanted: Wanted) -> bool:
        """An old release of such a package seldom compiles, and takes long to fail."""
        [newest] = self._look_up([replace(wanted, specifier="")]).values()
        return isinstance(newest, Release) and newest.is_compiled

    def _is_better_as_a_wheel(self, release: Release) -> bool:
        return self.is_lenient and release.name not in self._flags and self._is_compiled(Wanted(release.name))

    def _build_the_named(self, make_wheel: WheelMaker) -> None:
        while wanted := next(filter(self._needs_building, self.wanted), None):
            source = self.found.get(wanted, wanted)
            try:
                name = self._keep(make_wheel(source), str(source))
            except CudamendError as error:
                reason = f"{error}. {error.hint}".strip()
                self.give_up(
                    wanted, reason, error, may_relax=self.is_lenient and self.has_later_wheel(wanted)
                )
            else:
                self.wanted[self.wanted.index(wanted)] = Wanted(
                    name, extras=wanted.extras, origin=wanted.origin
                )

    def _needs_building(self, wanted: Wanted) -> bool:
        is_source = wanted in self.found and not self.found[wanted].wheels
        return bool(wanted.place) or (is_source and wanted.name not in self.built)

    def _keep(self, wheel: Path, source: str) -> str:
        name = canonicalize_name(wheel.name.partition("-")[0])
        self.built[name] = Built(wheel, source)
        return name

    @property
    def _completed(self) -> set[str]:
        """pip also brings what an installed package lacks."""
        names = (wanted.name for wanted in self.wanted if not self.is_lenient)
        return {name for name in names if not belongs_to_a_framework(name)}

    def _requirements(self) -> list[str]:
        if not (
            self.built
            or self._completed
            or any(wanted in self.found or wanted.extras for wanted in self.wanted)
        ):
            return []
        wheels = [f"{name} @ {built.wheel.as_uri()}" for name, built in self.built.items()]
        return [*map(str, self.wanted), *wheels]

    def _without_wheel(self, pins: Sequence[str]) -> list[Release]:
        named = [pin for pin in pins if " @ " not in pin]
        return [release for release in self.uv.look_up(named).values() if not release.wheels] if named else []

    def _blame(self, error: UvError) -> None:
        """Gives up on one of the requirements that uv names: a pin first, and the least binding."""
        if not self.is_lenient:
            raise CudamendError(
                f"the requirements cannot be met: {self.uv.unreachable or error}", "Nothing was installed."
            )
        words = {canonicalize_name(word) for word in re.findall(r"\w[\w.-]*\w", error.output)}
        movable = [wanted for wanted in reversed(self.wanted) if wanted.is_capped or not self._is_met(wanted)]
        named = [wanted for wanted in movable if wanted.name in words] or movable or self.wanted
        if not named:
            self.built.clear()
            return
        culprit = next((wanted for wanted in named if wanted.is_capped), named[0])
        self.built.pop(culprit.name, None)
        self.give_up(
            culprit, self._why_absent() if self.uv.unreachable else f"it does not fit the rest: {error}"
        )
