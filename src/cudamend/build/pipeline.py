"""The build from end to end, with the loop that mends failures."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cudamend import porting
from cudamend.build import network, products, requirements, staleness
from cudamend.build.execution import Runner
from cudamend.build.outcome import Failure, Observer, Outcome
from cudamend.build.places import Places, lines_in_tree, units_of
from cudamend.build.recovery import Attempt, Recovery, recover
from cudamend.build.switches import defining_switch
from cudamend.build.unmet import with_unmet_need, without_own_advice
from cudamend.builders import tensorflow
from cudamend.builders.builder import Job, Plan
from cudamend.builders.detect import detect
from cudamend.builders.make import MakeBuilder
from cudamend.built import commands, state
from cudamend.built.environment import build_environment
from cudamend.errors import CudamendError, NoFitError
from cudamend.machine.survey import survey
from cudamend.patch import journal
from cudamend.rules import engine
from cudamend.settings import Settings
from cudamend.storage import cache_home, locked_tree
from cudamend.toolchain import provision, record
from cudamend.toolchain.provision import Provision
from cudamend.toolchain.request import Request
from cudamend.tree.index import CompiledLines, SourceTree
from cudamend.verify.model import Expectation


class Build:
    def __init__(self, root: Path, settings: Settings, command: Sequence[str], observer: Observer) -> None:
        if re.search(r"[^\w/.@+~-]", str(cache_home())):
            raise CudamendError(
                f"the cache's path {cache_home()} holds a space or punctuation, which Makefiles cannot take",
                "Set CUDAMEND_HOME to a folder with a plain name.",
            )
        self.root, self.observer, self.command = root, observer, command
        self.selection = engine.Selection(settings.select, settings.ignore)
        self.tree = SourceTree(root, porting.porting_target(root, settings))
        self.record, self.state = record.load(root), state.load(root)
        self._read_builds(requirements.with_switches(settings, self.state.lessons))
        self.machine = survey()
        self.archs, self.why_archs = requirements.choose_archs(settings, self.machine, self.record)
        self.attempt = Attempt(self.state.lessons, settings.jobs or requirements.default_jobs())

    def plan(self) -> Outcome:
        """What `run` would do first. Installs nothing, writes nothing, and runs nothing of the tree."""
        network.announce(self.needs.downloads, self.observer)
        outcome = Outcome(*self._provide(dry_run=True))
        files = self._port(outcome)
        plans = self._plans(outcome, rebuild=False)
        for note in (note for plan in plans for note in plan.notes):
            self.observer.note(note)
        outcome.changed = sorted(
            {*files, *(path for plan in plans for path in plan.files if not (self.root / path).exists())}
        )
        return outcome

    def run(self) -> Outcome:
        network.require(self.needs.downloads, self.observer)
        outcome = Outcome(*self._provide(dry_run=False))
        with locked_tree(self.root):
            runner = Runner(self.root, self.observer)
            outcome.log, clear_caches = runner.log, False
            while True:
                plans = self._prepare(outcome, clear_caches=clear_caches)
                outcome.failures = self._execute(plans, runner, outcome)
                before = self.attempt
                mended = self._mend(outcome)
                if not (self._mend_missing_returns(runner.take_missing_returns(), outcome) or mended):
                    self._finish(outcome, plans)
                    if not self._mend_undefined_symbol(outcome):
                        return outcome
                clear_caches = self.attempt.afresh and not before.afresh

    def _read_builds(self, settings: Settings) -> None:
        self.settings = settings
        self.builders = detect(self.tree, settings, self.command)
        needs, self.declared = requirements.combined_needs(self.tree, self.builders)
        self.ops = tensorflow.find_ops(self.tree, settings)
        self.needs = self.ops.widen(needs) if self.ops else needs

    def _provide(self, *, dry_run: bool) -> tuple[Provision, Request]:
        request = requirements.request_for(
            self.tree, self.needs, self.settings, self.archs, self.attempt.lessons
        )
        pins = self.record.packages if self.record else []

        def provide(wanted: Request) -> Provision:
            if dry_run:
                return provision.plan(wanted, self.machine, pins)
            return provision.provide(wanted, self.machine, self.observer, pins)

        provided = requirements.preferring_last_time(request, self.record, provide)
        self.observer.chose(provided, request, self.why_archs)
        if self.ops:
            self.observer.note(f"building the ops for {self.ops.python} and its {self.ops.tensorflow}")
        return provided, request

    def _execute(self, plans: Sequence[Plan], runner: Runner, outcome: Outcome) -> list[Failure]:
        toolchain, provided = outcome.provision.toolchain, outcome.request.libraries
        environment = build_environment(self.root, toolchain, self.attempt.lessons, self.needs.standard)
        environment = self.ops.prepare(environment, self.root, toolchain) if self.ops else environment
        failures = (failure for plan in plans for failure in runner.run(plan.steps, environment))
        return [
            Failure(one.step, without_own_advice(with_unmet_need(one.explanation, self.root, provided)))
            for one in failures
        ]

    def _port(self, outcome: Outcome) -> dict[str, bytes]:
        self.tree.retarget(requirements.target_for(outcome.provision.toolchain, self.needs, self.settings))
        port = engine.port(self.tree, self.selection)
        outcome.fixed += port.fixed
        outcome.remaining = port.remaining
        if port.files:
            # Plans come from the ported build files, as they will on the next run.
            self.builders = detect(self.tree, self.settings, self.command)
        return port.files

    def _plans(self, outcome: Outcome, *, rebuild: bool, edited: Sequence[str] = ()) -> list[Plan]:
        job = Job(outcome.provision.toolchain, self.attempt.jobs, rebuild, edited)
        plans = [builder.plan(job) for builder in self.builders]
        outcome.steps = [step for plan in plans for step in plan.steps]
        return plans

    def _prepare(self, outcome: Outcome, *, clear_caches: bool) -> list[Plan]:
        """Ports the tree, writes its settings, and sets aside what another toolchain made."""
        toolchain, prefix = outcome.provision.toolchain, outcome.provision.prefix
        files = self._port(outcome)
        edited = units_of(self.tree, list(files))
        plans = self._plans(outcome, rebuild=False, edited=edited)
        fingerprint = staleness.fingerprint(toolchain, plans, self.settings)
        rebuild = clear_caches or staleness.differs(self.state.fingerprint, fingerprint)
        if rebuild:
            plans = self._plans(outcome, rebuild=True, edited=edited)
        changed = journal.apply(
            self.root, files | {path: data for plan in plans for path, data in plan.files.items()}
        )
        self.tree.forget_changes()
        outcome.changed = sorted({*outcome.changed, *changed})
        for note in (note for plan in plans for note in plan.notes if rebuild or changed or plan.stale):
            self.observer.note(note)
        staleness.clear(self.root, [path for plan in plans for path in plan.stale])
        if rebuild and staleness.age_outputs(
            self.root, commands.products(self.root, commands.read_commands(self.root))
        ):
            self.observer.note("objects made with another toolchain or other switches will be made again")
        record.save(self.root, toolchain, prefix.pins if prefix else [])
        self.state = replace(self.state, fingerprint=fingerprint, lessons=self.attempt.lessons)
        state.save(self.root, self.state)
        return plans

    def _mend(self, outcome: Outcome) -> bool:
        for failure in outcome.failures:
            toolchain = outcome.provision.toolchain
            recovery = recover(
                failure.explanation, self.attempt, outcome.request, toolchain, self.tree, self._newly_portable
            )
            if recovery and self._adopt(recovery, _headline(failure), outcome):
                return True
        return False

    def _mend_missing_returns(self, places: Places, outcome: Outcome) -> bool:
        """These build, and then crash."""
        known = {
            (path, line): said for path, at in self.tree.compiled_lines.items() for line, said in at.items()
        }
        if not (places and (lines := self._newly_portable({**known, **places}))):
            return False
        recovery = Recovery(
            replace(self.attempt, compiled_lines=lines), "adding the returns that are missing"
        )
        return self._adopt(recovery, "the compiler warned of code that can crash", outcome)

    def _mend_undefined_symbol(self, outcome: Outcome) -> bool:
        if not any(check.status == "failed" for check in outcome.checks):
            return False
        makes = (one for one in self.builders if isinstance(one, MakeBuilder))
        unset = {name: value for one in makes for name, value in one.unset_switches().items()}
        if not (name := defining_switch(self.tree, outcome.checks, unset)):
            return False
        lessons = replace(self.attempt.lessons, switches={**self.attempt.lessons.switches, name: unset[name]})
        self._read_builds(requirements.with_switches(self.settings, lessons))
        recovery = Recovery(
            replace(self.attempt, lessons=lessons), f"setting {name}, under which it is defined"
        )
        if adopted := self._adopt(recovery, "a product lacks a symbol", outcome):
            outcome.checks = []
        return adopted

    def _adopt(self, recovery: Recovery, trouble: str, outcome: Outcome) -> bool:
        self.observer.note(f"{trouble}; {recovery.action}")
        before, self.attempt = self.attempt, recovery.attempt
        if self.attempt.lessons != before.lessons:
            try:
                outcome.provision, outcome.request = self._provide(dry_run=False)
            except NoFitError as obstacle:
                # The failure that led here says more than the lack of a way round it.
                self.observer.note(f"that is not possible: {obstacle}")
                self.attempt = before
                return False
        outcome.recoveries.append(recovery.action)
        return True

    def _newly_portable(self, places: Places) -> CompiledLines:
        lines = lines_in_tree(self.tree, places)
        if lines == self.attempt.compiled_lines:
            return {}
        self.tree.learn_compiled(lines)
        return lines if any(finding.fix for finding in engine.check(self.tree, self.selection)) else {}

    def _finish(self, outcome: Outcome, plans: list[Plan]) -> None:
        toolchain = outcome.provision.toolchain
        artifacts = products.collect(self.root, plans)
        outcome.artifacts = [path.relative_to(self.root).as_posix() for path in artifacts]
        cudnn = self.needs.cudnn and "cudnn" in self.declared
        expected = Expectation(
            toolchain.archs, cudnn, self.needs.gpu and products.has_kernels(self.tree, self.builders)
        )
        digest = products.digest(artifacts, expected, toolchain.root)
        if outcome.ok and digest != self.state.inspected and any(plan.compiles for plan in plans):
            outcome.checks = products.inspect(self.root, artifacts, expected)
        self.state = replace(
            self.state, artifacts=outcome.artifacts, cudnn=cudnn, inspected=digest if outcome.ok else ""
        )
        state.save(self.root, self.state)


def _headline(failure: Failure) -> str:
    diagnoses = failure.explanation.diagnoses
    return f"{failure.step.title} failed" + (f" ({diagnoses[0].code})" if diagnoses else "")
