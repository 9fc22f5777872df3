"""The builds that go through a script: for another machine, for export, and on Windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudamend.cli.progress import Progress, say
from cudamend.errors import CudamendError
from cudamend.export import files, on_windows
from cudamend.export.destination import THIS_PLATFORM, find_destination, is_elsewhere
from cudamend.export.planning import Planned, plan_script
from cudamend.export.summary import as_outcome
from cudamend.job.loop import Build
from cudamend.job.outcome import Outcome
from cudamend.settings import Settings
from cudamend.versions import dotted


@dataclass(frozen=True)
class Scripted:
    outcome: Outcome
    details: dict[str, object]
    """More keys for the JSON report."""
    written: list[Path]


def is_scripted(settings: Settings, export: Path | None) -> bool:
    return bool(export) or THIS_PLATFORM == "windows" or is_elsewhere(settings, exporting=False)


def build(
    root: Path,
    settings: Settings,
    command: Sequence[str],
    progress: Progress,
    export: Path | None,
    *,
    dry_run: bool,
) -> Scripted:
    kind = files.format_of(export) if export else None
    if kind and settings.platform not in (None, kind.platform):
        raise CudamendError(
            f"{export} would run on {kind.platform}, and the plan is for {settings.platform}",
            "Scripts for linux end in .sh, and those for windows in .cmd.",
        )
    scripted = replace(settings, platform=kind.platform) if kind else settings
    elsewhere = is_elsewhere(scripted, exporting=bool(kind))
    runs_here = not (dry_run or elsewhere)
    # The build comes first, so that the script has the versions that worked and what failures taught.
    built = Build(root, settings, command, progress).run() if runs_here and THIS_PLATFORM == "linux" else None
    destination = find_destination(scripted)
    planned = plan_script(root, scripted, command, destination, packaged=bool(kind and kind.is_packaged))
    outcome = built or as_outcome(planned, root)
    if not built:
        _announce(planned, progress)
    if elsewhere and not dry_run:
        progress.note("this plan is for another machine, so nothing is changed or run here")
    written = files.write(export, kind, planned, root) if export and kind else []
    if runs_here and not built:
        on_windows.build(root, planned, outcome, progress)
    details: dict[str, object] = {
        "platform": destination.machine.platform,
        "msvc": dotted(planned.tools.toolchain.msvc) or None,
        "packages": list(planned.tools.choice.specs),
        "notes": list(planned.recipe.notes),
        "exported": list(map(str, written)),
    }
    return Scripted(outcome, details, written)


def _announce(planned: Planned, progress: Progress) -> None:
    tools = planned.tools
    say("Toolchain", tools.title)
    say("GPU code", f"{', '.join(f'sm_{arch}' for arch in tools.toolchain.archs)} ({planned.why_archs})")
    if tools.choice.specs:
        say("Packages", ", ".join(tools.choice.specs))
    for note in planned.recipe.notes:
        progress.note(note)
