"""Runs a plan's steps, keeps the full log, and explains what fails."""

import io
import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cudamend import process
from cudamend.build.outcome import Failure, Observer
from cudamend.builders.builder import Step
from cudamend.built import commands
from cudamend.errors import CudamendError
from cudamend.explain.model import Explanation
from cudamend.storage import state_path

LOG = "build.log"
_MISSING_RETURN = re.compile(rb"([^:]+):(\d+):\d+: warning: no return statement in function returning")
_SECONDS_BETWEEN_UPDATES = 0.5


class Runner:
    def __init__(self, root: Path, observer: Observer) -> None:
        self.root, self.observer = root, observer
        self.log = state_path(root, LOG)
        self.log.write_bytes(b"")
        self.lines = 0
        self._missing_returns: dict[tuple[str, int], str] = {}

    def run(self, steps: Sequence[Step], environment: Mapping[str, str]) -> list[Failure]:
        """Stops at the first step that fails and is not optional."""
        failures: list[Failure] = []
        for step in steps:
            failure = self._precheck(step, environment) or self._run(step, environment)
            if failure:
                failures.append(failure)
                if not step.optional:
                    break
        return failures

    def take_missing_returns(self) -> dict[tuple[str, int], str]:
        """Where the compiler has warned, since the last call, of a function that lacks its `return`."""
        places, self._missing_returns = self._missing_returns, {}
        return places

    def _precheck(self, step: Step, environment: Mapping[str, str]) -> Failure | None:
        failures = (self._run(check, environment) for check in (step.precheck() if step.precheck else ()))
        # Out of order, a file may lack a header that the build generates, which proves nothing.
        return next((one for one in failures if one and not one.explanation.missing), None)

    def _run(self, step: Step, environment: Mapping[str, str]) -> Failure | None:
        environment = {**environment, **step.environment}
        first_command, shown = commands.record_size(self.root), time.monotonic()
        progress = self._progress(first_command)
        with self.log.open("ab", buffering=0) as log, self.observer.running(self._title(step)) as show:
            heading = os.fsencode(f"$ cd {shlex.quote(str(step.folder))} && {shlex.join(step.arguments)}\n")
            log.write(heading)
            self.lines += heading.count(b"\n")
            start, first_line = log.tell(), self.lines

            def on_line(line: bytes) -> None:
                nonlocal shown
                log.write(line if line.endswith(b"\n") else line + b"\n")
                self.lines += 1
                if warning := _MISSING_RETURN.match(line):
                    self._missing_returns[os.fsdecode(warning[1]), int(warning[2])] = os.fsdecode(line)
                if time.monotonic() - shown > _SECONDS_BETWEEN_UPDATES:
                    shown = time.monotonic()
                    show(next(progress))

            status = process.stream(step.arguments, cwd=step.folder, env=environment, on_line=on_line)
        if status == 0 and not (step.hides_errors and self._compile_failed(first_command)):
            return None
        with self.log.open("rb") as written:
            written.seek(start)
            output = written.read()
        if b"No space left on device" in output:
            raise CudamendError("the disk filled up during the build", "Free some space, and build again.")
        return Failure(step, _explained(output, first_line))

    def _title(self, step: Step) -> str:
        folder = os.path.relpath(step.folder, self.root)
        return step.title if folder == "." else f"{step.title} in {folder}"

    def _progress(self, position: int) -> Iterator[str]:
        """Each time, reads only what the record has gained."""
        compiled: list[Path] = []
        while True:
            new = commands.read_commands(self.root, position)
            position = new[-1].end if new else position
            compiled += [source for one in new for source in one.sources]
            yield f"{len(compiled)} compiled, last {compiled[-1].name}" if compiled else ""

    def _compile_failed(self, first_command: int) -> bool:
        last_for_output = {one.output: one for one in commands.read_commands(self.root, first_command)}
        return any(
            one.failed and one.output and one.output.is_relative_to(self.root)
            for one in last_for_output.values()
        )


def _explained(output: bytes, lines_before: int) -> Explanation:
    """Line numbers are those of the whole log."""
    from cudamend.explain.analysis import analyse

    explanation = analyse(io.BytesIO(output))
    error = explanation.first_error
    return replace(
        explanation,
        diagnoses=[replace(one, line=one.line + lines_before) for one in explanation.diagnoses],
        first_error=error and replace(error, number=error.number + lines_before),
    )
