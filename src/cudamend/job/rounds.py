"""One round of a build after another: write the plan's files, run its steps, and judge what came of them."""

import operator
import os
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Self

from cudamend import process, state
from cudamend.job import faults, imports, package_imports, products, staleness
from cudamend.job.outcome import Failure, Observer, Outcome
from cudamend.job.runner import Runner
from cudamend.job.tree_python import TreePython
from cudamend.job.unmet import with_unmet_need, without_own_advice
from cudamend.launch import policy, provenance
from cudamend.launch.provenance import Provenance
from cudamend.launch.shortcuts import batch_plan
from cudamend.mends.mend import Fault
from cudamend.patch import journal
from cudamend.planning.environment import build_environment
from cudamend.planning.plan import Plan
from cudamend.planning.planner import Planner
from cudamend.planning.scope import scope_of
from cudamend.state import Lessons
from cudamend.systems.system import Builder, Procedure, Step
from cudamend.toolchain import record
from cudamend.tree.files import Kind, walk
from cudamend.verify.model import Check


class Rounds:
    def __init__(self, planner: Planner, observer: Observer, outcome: Outcome, python: TreePython) -> None:
        self.planner, self.observer, self.outcome = planner, observer, outcome
        self.root, self.tree = planner.root, planner.tree
        self.runner, self.set_aside = Runner(self.root, observer), staleness.SetAside(self.root)
        self.overwritten: set[str] = set()
        self.has_outdated_wheels = False
        """Their Python was ported after they were packed."""
        self._python = python
        self._state, self._generation = state.load(self.root), policy.generation_of(self.root) or ""
        self._earlier = [Path(os.path.normpath(self.root / path)) for path in self._state.artifacts]
        self._started, self._sources = int(time.time()), set(self.tree.kinds)
        self._ported: dict[str, bytes] = {}
        self._totals: dict[str, int] | None = None
        """By build file, for those that were observed. None while the last build's observations hold."""
        outcome.log = self.runner.log

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        returned = self.set_aside.give_back()
        if returned and self._generation:
            provenance.seal(self.root, self._generation, [], forgotten=returned)
        for path in (path for path in returned if path in self._earlier or path.suffix != ".o"):
            self.observer.note(
                f"{os.path.relpath(path, self.root)} is outdated, and this build does not make it"
            )

    def run(self, plan: Plan) -> Lessons | None:
        """Ends early, with what it learnt, where a configured build turns out to need more."""
        self._prepare(plan)
        environment = build_environment(self.root, plan.job.toolchain)
        plain = self.planner.settings.plain
        try:
            with policy.in_force(self.root, plan.policy, self._generation, plan.job.jobs, plain=plain):
                learnt = self._run_builders(plan, environment)
        finally:
            provenance.seal(self.root, self._generation, self.runner.commands)
        self._note_generated()
        return learnt

    def supply_modules(self, plan: Plan) -> bool:
        """Installs what a build script turned out to import. Returns whether there is anything new."""
        errors = (failure.explanation.first_error for failure in self.outcome.failures)
        said, need = "\n".join(error.text for error in errors if error), plan.project.python_need
        return bool(need and self._python.add_for(need, said))

    def faults(self, plan: Plan) -> list[list[Fault]]:
        """For each failure, and for each piece of code that builds and is wrong."""
        commands, is_ported = self.runner.commands, scope_of(self.tree, plan.project.builders, plan.lessons)
        read = faults.read_by(self.root, commands)
        unported = [path for path in read if path in self.overwritten or not is_ported(path)]
        wrong = faults.quietly_wrong(self.tree, self.planner.selection, unported)
        quiet = [
            *faults.of_warnings(self.root, commands),
            *(Fault("build-unported-source", places={path: {}}) for path in wrong),
        ]
        failed = (faults.of_failure(self.root, failure) for failure in self.outcome.failures)
        return [*failed, *([fault] for fault in quiet)]

    def prove(self, plan: Plan) -> list[list[Fault]]:
        """Fills in the products and their checks, and returns the faults of those that fail."""
        homes = self._python.unpack_wheels(plan, self._started) if self.outcome.ok else []
        outcome, known = self.outcome, Provenance(self.root, self._generation)
        products.write_database(self.root, known, plan.job.toolchain)
        found = products.collect(self.tree, known, self._earlier, plan, self._started)
        outcome.artifacts = [os.path.relpath(path, self.root) for path in found.current]
        expected = products.expectation(self.tree, plan)
        if outcome.ok and any(procedure.compiles for procedure in plan.procedures):
            outcome.checks = products.inspect(self.root, found, expected)
        if outcome.ok:
            self._import(plan, found.current, homes)
        self._name_lost_ports()
        # After a failure the outdated ones stay on record, so that the next build looks after them.
        outdated = [os.path.relpath(path, self.root) for path in found.outdated]
        self._save(artifacts=sorted([*outcome.artifacts, *outdated]), cudnn=expected.cudnn)
        return [
            [Fault(check.code, names=check.names)] for check in outcome.checks if check.status == "failed"
        ]

    def give_up(self, rounds: int) -> None:
        if self.outcome.ok:
            detail = f"it still needed mending after {rounds} rounds"
            self.outcome.checks.append(Check("rounds", "failed", detail, "build-unported-source"))

    def _prepare(self, plan: Plan) -> None:
        """Writes the port and the settings, and dates back what is outdated."""
        outcome, toolchain, prefix = self.outcome, plan.job.toolchain, plan.provision.prefix
        changed = journal.apply(self.root, plan.port.files | plan.settings_files, self.observer.note)
        self._ported |= {path: plan.settings_files.get(path, new) for path, new in plan.port.files.items()}
        self.tree.forget_changes()
        outcome.provision, outcome.request, outcome.steps = plan.provision, plan.request, plan.steps
        outcome.changed, outcome.remaining = sorted({*outcome.changed, *changed}), plan.port.remaining
        outcome.fixed += plan.port.fixed
        outcome.failures, outcome.checks, outcome.imports, self.runner.commands = [], [], [], []
        self.has_outdated_wheels = False
        stale = [path for procedure in plan.procedures for path in procedure.stale]
        for note in plan.notes if plan.job.rebuild or changed or stale else plan.project.notes:
            self.observer.note(note)
        staleness.clear(self.root, stale)
        known = Provenance(self.root, self._generation)
        if staleness.date_back(self.root, known, everything=plan.job.rebuild) and plan.job.rebuild:
            self.observer.note("objects made with another toolchain or other switches will be made again")
        if plan.job.rebuild:
            self._generation, self._totals = secrets.token_hex(8), {}
            # Ahead of the new fingerprint, so that a kill in between cannot pair it with the old objects.
            policy.path_for(self.root).unlink(missing_ok=True)
        for framework in plan.project.frameworks:
            framework.prepare(toolchain)
        record.save(self.root, toolchain, prefix.pins if prefix else [])
        generated = Lessons(generated=self._state.lessons.generated)
        self._save(fingerprint=plan.fingerprint, lessons=plan.lessons | generated)

    def _run_builders(self, plan: Plan, environment: Mapping[str, str]) -> Lessons | None:
        pairs = list(zip(plan.project.builders, plan.procedures, strict=True))
        # Those with nothing to configure are asked first, so that the toolchain is whole before any compile.
        ready = (builder for builder, procedure in pairs if not procedure.steps_of("configure"))
        lessons = [self._observe(builder, plan, environment, always=False) for builder in ready]
        if any(lessons):
            return reduce(operator.or_, filter(None, lessons))
        for is_together, run in groupby(pairs, lambda pair: self._runs_beside_others(*pair)):
            following = list(run)
            if is_together and len(following) > 1:
                steps = [procedure.steps[0] for _, procedure in following]
                failures = self.runner.run_together(steps, environment, plan.request.libraries, plan.job.jobs)
                self._add_failures(failures, plan)
            elif learnt := self._run_in_turn(following, plan, environment):
                return learnt
        return None

    def _runs_beside_others(self, builder: Builder, procedure: Procedure) -> bool:
        return builder.is_independent and len(procedure.steps) == 1 and not self.planner.settings.plain

    def _run_in_turn(
        self, pairs: Sequence[tuple[Builder, Procedure]], plan: Plan, environment: Mapping[str, str]
    ) -> Lessons | None:
        for builder, procedure in pairs:
            configuring = procedure.steps_of("configure")
            is_configured = self._run_steps(configuring, plan, environment, 0)
            if configuring and (learnt := self._observe(builder, plan, environment, always=True)):
                return learnt
            if is_configured:
                total = (self._totals or {}).get(builder.path, 0)
                self._run_steps(procedure.steps_of("compile"), plan, environment, total)
        return None

    def _run_steps(
        self, steps: Sequence[Step], plan: Plan, environment: Mapping[str, str], total: int
    ) -> bool:
        """Stops at the first that fails."""
        provided = plan.request.libraries
        for number, step in enumerate(steps):
            failures = self.runner.run(step, environment, provided, 0 if number else total)
            self._add_failures(failures, plan)
            if failures:
                return False
        return True

    def _add_failures(self, failures: Sequence[Failure], plan: Plan) -> None:
        for failure in failures:
            explanation = with_unmet_need(failure.explanation, self.root, plan.request.libraries)
            self.outcome.failures.append(replace(failure, explanation=without_own_advice(explanation)))

    def _observe(
        self, builder: Builder, plan: Plan, environment: Mapping[str, str], *, always: bool
    ) -> Lessons | None:
        if not always and (self._totals is None or builder.path in self._totals):
            return None
        seen = builder.observe(
            plan.job, lambda words, folder: process.capture(words, cwd=folder, env=environment)
        )
        wanted = (
            seen.libraries - set(plan.request.libraries) - (set() if plan.project.needs.cudnn else {"cudnn"})
        )
        switches = {name: value for name, value in seen.switches.items() if name not in plan.lessons.switches}
        if seen.goal:
            self.observer.note(f"the goal {seen.goal} makes the GPU code")
            return Lessons(goals={builder.path: seen.goal})
        if not (wanted or switches):
            batch_plan.extend(policy.batches_folder(self.root), self._generation, seen.batches)
            self._totals = {**(self._totals or {}), builder.path: seen.compiles}
            return None
        for name, value in switches.items():
            self.observer.note(f"{name}={value} turns the GPU code on")
        if wanted:
            self.observer.note(f"the build uses {', '.join(sorted(wanted))}")
        return Lessons(libraries=tuple(sorted(wanted)), switches=switches)

    def _note_generated(self) -> None:
        """Which sources the build has written, and which ports it has taken back."""
        self.tree.forget_changes()
        for path, content in self._ported.items():
            file = self.root / path
            self.overwritten |= {path} if file.is_file() and file.read_bytes() != content else set()
        new = (
            {path for path, _ in walk(self.root)}
            - self._sources
            - {*self.tree.skipped, *self.outcome.changed}
        )
        new -= set(self.tree.generated.values())
        new |= {path for path in self.overwritten if self.tree.kinds.get(path) is Kind.C}
        self._save(lessons=self._state.lessons | Lessons(generated=tuple(sorted(new))))

    def _import(self, plan: Plan, current: Sequence[Path], homes: Sequence[Path]) -> None:
        outcome, need = self.outcome, plan.project.python_need
        if need:
            self._python.import_from(homes, outcome.artifacts)
        outcome.imports = imports.import_all(self.root, plan, current, plan.job.toolchain.environment())
        for failed in (result for result in outcome.imports if result.output):
            detail = f"{failed.module} cannot be imported: {(failed.output or '').splitlines()[-1]}"
            outcome.checks.append(Check("imports", "failed", detail, "build-import-failed"))
        is_packed = any(path.suffix == ".whl" for path in current)
        if need and outcome.ok:
            ported = package_imports.prove(plan, self._python, outcome, self.observer)
            self._ported = {path: content for path, content in self._ported.items() if path not in ported}
            self.has_outdated_wheels = is_packed and bool(ported)
        is_importable = need or (outcome.imports and not is_packed)
        outcome.python = imports.python_of(plan) if outcome.ok and is_importable else None

    def _name_lost_ports(self) -> None:
        compiled = self.overwritten & faults.read_by(self.root, self.runner.commands)
        failed = (faults.of_failure(self.root, failure)[-1] for failure in self.outcome.failures)
        lost = self.overwritten & {path for fault in failed for path in fault.places}
        for path in sorted(lost.union(faults.quietly_wrong(self.tree, self.planner.selection, compiled))):
            detail = f"the build writes {path} anew, which takes its port back"
            self.outcome.checks.append(Check("port", "failed", detail, "build-edit-overwritten"))

    def _save(self, **changes: object) -> None:
        self._state = replace(self._state, **changes)  # type: ignore[arg-type]
        state.save(self.root, self._state)
