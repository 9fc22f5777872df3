"""How a build ends: what was changed, what was built, and how to run it or why it failed."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from cudamend import catalogue
from cudamend.build.outcome import Outcome
from cudamend.cli import diagnoses, findings
from cudamend.cli.output import counted, plain, styled
from cudamend.machine.interpreter import read_interpreter
from cudamend.settings import Settings
from cudamend.toolchain.choice import apt_line
from cudamend.versions import dotted

_MOST_LISTED = 12


def as_json(outcome: Outcome) -> dict[str, object]:
    toolchain, prefix = outcome.provision.toolchain, outcome.provision.prefix
    required = [failure for failure in outcome.failures if not failure.step.optional]
    found = [diagnoses.as_json(one) for failure in required for one in failure.explanation.diagnoses]
    for check in (check for check in outcome.checks if check.status == "failed"):
        entry = catalogue.problem(check.code)
        found.append(
            {
                "code": entry.code,
                "cause": entry.cause,
                "line": None,
                "why": check.detail,
                "remedy": entry.remedy,
            }
        )
    errors = [failure.explanation.first_error for failure in required]
    return {
        "ok": outcome.ok,
        "toolchain": {
            "cuda": dotted(toolchain.cuda),
            "cudnn": toolchain.cudnn and dotted(toolchain.cudnn),
            "root": str(toolchain.root),
            "gcc": dotted(toolchain.gcc),
            "archs": list(map(str, toolchain.archs)),
            "reasons": outcome.provision.choice.reasons,
        },
        "install": prefix.pins if prefix and prefix.pending else [],
        "apt": apt_line(outcome.request),
        "commands": [list(step.arguments) for step in outcome.steps],
        "changed": outcome.changed,
        "findings": [findings.as_json(one) for one in outcome.remaining],
        "recoveries": outcome.recoveries,
        "artifacts": outcome.artifacts,
        "diagnoses": found,
        "failed_steps": [
            {"title": one.step.title, "optional": one.step.optional} for one in outcome.failures
        ],
        "first_error": next((error.text for error in errors if error), None),
        "log": outcome.log and str(outcome.log),
    }


def as_text(outcome: Outcome, root: Path, settings: Settings) -> str:
    lines = [
        *_changes(outcome, root),
        *(_ending(outcome, root, settings) if outcome.log else _plan(outcome, root)),
    ]
    return "\n".join(lines)


def _changes(outcome: Outcome, root: Path) -> Iterator[str]:
    if outcome.changed:
        undo = f"; `cudamend undo {_shown(root)}` takes that back" if outcome.log else ""
        verb = "Changed" if outcome.log else "Would change"
        yield f"\n{verb} {counted(len(outcome.changed), 'file')}{undo}:"
        yield from _listed(outcome.changed)
    for heading, found in (
        (
            "Worth reading, since the fix could not be proved:",
            [one for one in outcome.fixed if one.fix == "review"],
        ),
        ("Not ported (the build may not use these files):", outcome.remaining),
    ):
        if found:
            lines = (f"{one.path}:{one.line}: {one.message} [{one.code}]" for one in found)
            yield f"\n{heading}"
            yield from _listed(list(dict.fromkeys(lines)))


def _plan(outcome: Outcome, root: Path) -> Iterator[str]:
    yield "\nWould run:"
    for step in outcome.steps:
        folder = os.path.relpath(step.folder, root)
        yield plain(
            f"  {'' if folder == '.' else f'cd {shlex.quote(folder)} && '}{shlex.join(step.arguments)}"
        )


def _ending(outcome: Outcome, root: Path, settings: Settings) -> Iterator[str]:
    for failure in outcome.failures:
        where = os.path.relpath(failure.step.folder, root)
        title = failure.step.title + ("" if where == "." else f" in {where}")
        heading = f"The optional step `{title}` failed." if failure.step.optional else f"`{title}` failed."
        yield f"\n{styled(heading, 'red', bold=True)}\n{diagnoses.as_text(failure.explanation)}"
    for check in (check for check in outcome.checks if check.status == "failed"):
        heading = styled("The result is not what was meant:", "red", bold=True)
        yield f"\n{heading} {plain(check.detail)} [{check.code}]"
        yield f"  {catalogue.problem(check.code).remedy}"
    in_parts = len({step.folder for step in outcome.steps}) > 1 or any(
        one.keeps_going for one in outcome.steps
    )
    if outcome.artifacts and (outcome.ok or in_parts):
        yield f"\n{styled('Built', 'green', bold=True)} {counted(len(outcome.artifacts), 'file')}:"
        yield from _listed(sorted(outcome.artifacts, key=_is_fetched))
    if outcome.ok and outcome.provision.toolchain.msvc:
        yield "\nBefore you run it, `.cudamend\\build.cmd dlls` in the tree puts its DLLs on PATH."
    elif outcome.ok:
        yield from _next_steps(outcome, root, settings)
    if outcome.failures or not outcome.ok:
        yield f"\nThe full log is {_shown(outcome.log or root)}"


def _next_steps(outcome: Outcome, root: Path, settings: Settings) -> Iterator[str]:
    own = [root / path for path in outcome.artifacts if not _is_fetched(path)]
    programs = [path for path in own if ".so" not in path.name and os.access(path, os.X_OK)]
    wheels = [path for path in own if path.suffix == ".whl"]
    yield ""
    if wheels:
        yield f"Install it: pip install --no-deps {' '.join(map(_shown, wheels))}"
    elif programs:
        program = min(programs, key=lambda path: ("test" in str(path.relative_to(root)), len(path.name)))
        shown = _shown(program)
        yield f"Run it:     {shown if '/' in shown else './' + shown}"
    if outcome.provision.toolchain.python or not (programs or wheels):
        command = "python" if outcome.provision.toolchain.python else "COMMAND"
        yield f"Use it:     cudamend run --tree {_shown(root)} -- {command}"
    if lacking := _lacking_for_binding(outcome):
        yield f"            once that Python has what the binding imports: {', '.join(lacking)}"
    yield f"Check it:   cudamend verify {_shown(root)}"
    if any(one.code.startswith("cudnn") for one in outcome.fixed) and not settings.tune:
        yield "Go faster:  CUDAMEND_TUNE=1 (--tune) times the convolution algorithms at run time;"
        yield "            CUDAMEND_TF32=1 (--tf32) allows tensor cores, which keep about 3 digits"


def _lacking_for_binding(outcome: Outcome) -> list[str]:
    """cudamend installs these only into a Python of its own."""
    python = outcome.provision.toolchain.python
    if not (python and outcome.request.python_packages):
        return []
    found = read_interpreter(python.executable)
    return [name for name in outcome.request.python_packages if found and name not in found.packages]


def _is_fetched(path: str) -> bool:
    """Whether it belongs to a dependency that CMake's FetchContent brought."""
    return "_deps" in path.split("/")


def _listed(items: Sequence[str]) -> Iterator[str]:
    yield from (f"  {plain(item)}" for item in items[:_MOST_LISTED])
    if len(items) > _MOST_LISTED:
        yield f"  and {len(items) - _MOST_LISTED} more"


def _shown(path: Path) -> str:
    return plain(shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)))
