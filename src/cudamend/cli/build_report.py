"""How a build ends: what was changed, what was built, and how to run it or why it failed."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from cudamend import catalogue
from cudamend.cli import diagnoses, findings
from cudamend.cli.output import counted, plain, styled
from cudamend.job.outcome import Failure, Outcome, Packages
from cudamend.settings import Settings
from cudamend.toolchain.choice import apt_line
from cudamend.versions import dotted

_MOST_LISTED = 12


def as_json(outcome: Outcome, root: Path) -> dict[str, object]:
    toolchain, prefix = outcome.provision.toolchain, outcome.provision.prefix
    required = [failure for failure in outcome.failures if not failure.step.optional]
    found = [
        diagnoses.as_json(one) for failure in _distinct(required) for one in failure.explanation.diagnoses
    ]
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
            "cuda": dotted(toolchain.cuda) if toolchain.has_cuda else None,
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
            {"title": title, "optional": optional}
            for title, optional, _ in dict.fromkeys(map(_step_of, outcome.failures))
        ],
        "first_error": next((error.text for error in errors if error), None),
        "log": outcome.log and str(outcome.log),
        "python": outcome.python and str(outcome.python),
        "imports": [{"module": result.module, "ok": not result.output} for result in outcome.imports],
        "environment": asdict(outcome.packages),
        "next": [arguments for _, arguments in _next_commands(outcome, root)]
        if outcome.ok and outcome.log
        else [],
    }


def _step_of(failure: Failure) -> tuple[str, bool, Path]:
    return failure.step.title, failure.step.optional, failure.step.folder


def _distinct(failures: Sequence[Failure]) -> list[Failure]:
    """The first failure of each cause in each step."""
    by_cause: dict[object, Failure] = {}
    for failure in failures:
        cause = [found.code for found in failure.explanation.diagnoses[:1]]
        by_cause.setdefault((_step_of(failure), *cause), failure)
    return list(by_cause.values())


def as_text(outcome: Outcome, root: Path, settings: Settings) -> str:
    lines = [
        *_changes(outcome, root),
        *packages_as_text(outcome.packages, is_plan=not outcome.log),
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


def packages_as_text(packages: Packages, *, is_plan: bool) -> Iterator[str]:
    unknown = {module: f"imported by {path}" for module, path in packages.unknown.items()}
    if is_plan and packages.installed:
        yield "\nWould install into the tree's own Python environment, with what they depend on:"
        yield from (f"  {plain(pin)}" for pin in packages.installed)
    for heading, reasons in (
        ("Pins that cannot work here, and are relaxed:", packages.relaxed),
        ("Cannot be installed:" if is_plan else "Not installed:", packages.missing),
        ("Not installed, since nothing says which package is meant:", unknown),
    ):
        if reasons:
            yield f"\n{heading}"
            yield from (plain(f"  {name}: {reason}") for name, reason in reasons.items())


def _plan(outcome: Outcome, root: Path) -> Iterator[str]:
    yield "\nWould run:"
    for step in outcome.steps:
        folder = os.path.relpath(step.folder, root)
        yield plain(
            f"  {'' if folder == '.' else f'cd {shlex.quote(folder)} && '}{shlex.join(step.arguments)}"
        )


def _ending(outcome: Outcome, root: Path, settings: Settings) -> Iterator[str]:
    for failure in _distinct(outcome.failures):
        where = os.path.relpath(failure.step.folder, root)
        title = failure.step.title + ("" if where == "." else f" in {where}")
        heading = f"The optional step `{title}` failed." if failure.step.optional else f"`{title}` failed."
        yield f"\n{styled(heading, 'red', bold=True)}\n{diagnoses.as_text(failure.explanation)}"
    for check in (check for check in outcome.checks if check.status == "failed"):
        heading = styled("The result is not what was meant:", "red", bold=True)
        yield f"\n{heading} {plain(check.detail)} [{check.code}]"
        yield f"  {catalogue.problem(check.code).remedy}"
    if outcome.ok and (failed := [result for result in outcome.imports if result.output]):
        yield f"\n{styled('Not importable yet:', 'yellow', bold=True)}"
        yield from _listed([f"{result.module}: {result.reason}" for result in failed])
    # The objects of a build that failed before its link are of no use to anybody.
    built = [path for path in outcome.artifacts if outcome.ok or not path.endswith(".o")]
    if built and (outcome.ok or outcome.failures):
        yield f"\n{styled('Built', 'green', bold=True)} {counted(len(built), 'file')}:"
        yield from _listed(sorted(built, key=_is_fetched))
    if outcome.ok and outcome.provision.toolchain.msvc:
        yield "\nBefore you run it, `.cudamend\\build.cmd dlls` in the tree puts its DLLs on PATH."
    elif outcome.ok:
        yield from _next_steps(outcome, root, settings)
    if outcome.failures or not outcome.ok:
        yield f"\nThe full log is {_shown(outcome.log or root)}"


def _next_commands(outcome: Outcome, root: Path) -> Iterator[tuple[str, list[str]]]:
    own = [root / path for path in outcome.artifacts if not _is_fetched(path)]
    programs = [path for path in own if ".so" not in path.name and os.access(path, os.X_OK)]
    wheels = [_near(path) for path in own if path.suffix == ".whl"]
    running = ["cudamend", "run", "--tree", _near(root), "--"]
    if outcome.program:
        yield "Run it", [*running, "python", _near(root / outcome.program)]
    elif programs and not wheels:
        program = _near(
            min(programs, key=lambda path: ("test" in str(path.relative_to(root)), len(path.name)))
        )
        yield "Run it", [program if "/" in program else f"./{program}"]
    has_python = outcome.provision.toolchain.python or outcome.python
    if not outcome.program and (has_python or not (programs or wheels)):
        yield "Use it", [*running, "python" if has_python else "COMMAND"]
    if wheels:
        # pip would keep an earlier build of the same version.
        yield "Install it", ["pip", "install", "--force-reinstall", "--no-deps", *wheels]
    yield "Check it", ["cudamend", "verify", _near(root)]


def _next_steps(outcome: Outcome, root: Path, settings: Settings) -> Iterator[str]:
    *using, checking = (
        f"{label + ':':<11} {plain(shlex.join(words))}" for label, words in _next_commands(outcome, root)
    )
    yield from ("", *using)
    yield checking
    if outcome.program:
        yield "`cudamend run --mend` also ports the old Python that shows only when it runs."
    has_cudnn = "cudnn" in outcome.request.libraries
    if has_cudnn and any(one.code.startswith("cudnn") for one in outcome.fixed) and not settings.tune:
        yield "Go faster:  CUDAMEND_TUNE=1 (--tune) times the convolution algorithms at run time;"
        yield "            CUDAMEND_TF32=1 (--tf32) allows tensor cores, which keep about 3 digits"


def _is_fetched(path: str) -> bool:
    """Whether it belongs to a dependency that CMake's FetchContent brought."""
    return "_deps" in path.split("/")


def _listed(items: Sequence[str]) -> Iterator[str]:
    yield from (f"  {plain(item)}" for item in items[:_MOST_LISTED])
    if len(items) > _MOST_LISTED:
        yield f"  and {len(items) - _MOST_LISTED} more"


def _near(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _shown(path: Path) -> str:
    return plain(shlex.quote(_near(path)))
