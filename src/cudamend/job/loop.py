"""The build from end to end: plan, run, mend, and again until nothing is left to try."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cudamend import state
from cudamend.errors import CudamendError, NoFitError
from cudamend.job import network, unobtainable
from cudamend.job.outcome import Observer, Outcome
from cudamend.job.rounds import Rounds
from cudamend.job.tree_python import TreePython
from cudamend.machine.survey import survey
from cudamend.mends.mend import Fault, Mend, Situation, choose_mends
from cudamend.planning.plan import Plan
from cudamend.planning.planner import Planner
from cudamend.planning.requirements import default_jobs
from cudamend.settings import Settings
from cudamend.state import Lessons
from cudamend.storage import cache_home, locked_tree
from cudamend.toolchain import provision
from cudamend.toolchain.provision import Provision
from cudamend.toolchain.request import Request

_MOST_ROUNDS = 30


class Build:
    def __init__(self, root: Path, settings: Settings, command: Sequence[str], observer: Observer) -> None:
        if re.search(r"[^\w/.@+~-]", str(cache_home())):
            raise CudamendError(
                f"the cache's path {cache_home()} holds a space or punctuation, which Makefiles cannot take",
                "Set CUDAMEND_HOME to a folder with a plain name.",
            )
        self.root, self.observer = root, observer
        self.planner = Planner(root, settings, command, survey())
        self._python = TreePython(self.planner, observer, build_package)
        self.planner.own_python = self._python
        self._lessons, self._jobs = state.load(root).lessons, settings.jobs or default_jobs()
        self._project = self.planner.read(self._lessons)
        self._downloads = self._project.needs.downloads
        self._provisions: dict[Request, Provision] = {}
        self._tried: set[tuple[str, str]] = set()

    def plan(self) -> Outcome:
        """What `run` would do first. Installs nothing, writes nothing, and runs nothing of the tree."""
        network.announce(self._downloads, self.observer)
        for lack in unobtainable.lacks(self._project).values():
            self.observer.note(lack)
        machine, self._python.is_dry = self.planner.machine, True
        plan = self.planner.plan(
            self._lessons, lambda wanted, pins: provision.plan(wanted, machine, pins), self._jobs
        )
        self.observer.chose(plan.provision, plan.request, self.planner.why_archs)
        for note in plan.notes:
            self.observer.note(note)
        if doubtful := sorted(plan.project.needs.doubtful - set(plan.request.libraries)):
            self.observer.note(f"installed only if the build turns out to use them: {', '.join(doubtful)}")
        new = (path for path in plan.settings_files if not (self.root / path).exists())
        changed = sorted({*plan.port.files, *new})
        outcome = Outcome(
            plan.provision, plan.request, plan.steps, changed, plan.port.fixed, plan.port.remaining
        )
        return replace(outcome, packages=self._python.packages)

    def run(self) -> Outcome:
        unobtainable.require(self._project, self.observer)
        network.require(self._downloads, self.observer)
        plan = self._plan(self._lessons, self._jobs)
        outcome = Outcome(plan.provision, plan.request, packages=self._python.packages)
        with locked_tree(self.root), Rounds(self.planner, self.observer, outcome, self._python) as rounds:
            for _ in range(_MOST_ROUNDS):
                started = time.time()
                if learnt := rounds.run(plan):
                    plan = self._plan(plan.lessons | learnt, plan.job.jobs)
                    continue
                if rounds.supply_modules(plan):
                    plan = self._plan(plan.lessons, plan.job.jobs)
                    continue
                tree, selection = self.planner.tree, self.planner.selection
                situation = Situation(
                    tree,
                    selection,
                    plan,
                    started,
                    len(outcome.failures),
                    rounds.overwritten,
                    self.observer.note,
                    outcome.log,
                )
                mended = self._mended(rounds.faults(plan), situation, rounds)
                mended = mended or self._mended(rounds.prove(plan), situation, rounds)
                if not mended and rounds.has_outdated_wheels:
                    mended = self._plan(plan.lessons, plan.job.jobs)
                if not mended:
                    return outcome
                plan = mended
            rounds.give_up(_MOST_ROUNDS)
        return outcome

    def _mended(self, failures: list[list[Fault]], situation: Situation, rounds: Rounds) -> Plan | None:
        """The next plan; None where no mend is left."""
        while mends := choose_mends(failures, situation, self._tried):
            self._tried |= mends.keys()
            actions = list(dict.fromkeys(found.action for found in mends.values()))
            for action in actions:
                self.observer.mending(action)
            try:
                plan = self._with(list(mends.values()), situation.plan)
            except NoFitError as obstacle:
                # The failure that led here says more than the lack of a way round it.
                self.observer.note(f"that is not possible: {obstacle}")
                continue
            rounds.set_aside.take(path for found in mends.values() for path in found.set_aside)
            rounds.outcome.recoveries += [
                action for action in actions if action not in rounds.outcome.recoveries
            ]
            return plan
        return None

    def _with(self, mends: Sequence[Mend], last: Plan) -> Plan:
        lessons, reported = last.lessons, dict[str, dict[int, str]]()
        for found in mends:
            lessons |= found.lessons
            for path, lines in found.reported.items():
                reported.setdefault(path, {}).update(lines)
        self.planner.tree.learn_compiled(reported)
        jobs = min(found.jobs or last.job.jobs for found in mends)
        return self._plan(lessons, jobs, afresh=any(found.afresh for found in mends))

    def _plan(self, lessons: Lessons, jobs: int, *, afresh: bool = False) -> Plan:
        plan = self.planner.plan(lessons, self._provide, jobs, afresh=afresh)
        self.observer.chose(plan.provision, plan.request, self.planner.why_archs)
        return plan

    def _provide(self, request: Request, pins: Sequence[str]) -> Provision:
        if request not in self._provisions:
            self._provisions[request] = provision.provide(request, self.planner.machine, self.observer, pins)
        return self._provisions[request]


def build_package(root: Path, settings: Settings, observer: Observer) -> Outcome:
    return Build(root, settings, (), observer).run()
