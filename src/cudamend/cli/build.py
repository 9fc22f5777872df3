from dataclasses import replace
from pathlib import Path

import click

from cudamend.cli import build_export, build_report
from cudamend.cli.options import TakesCommand, build_options, format_option, source_options, target_options
from cudamend.cli.output import plain, print_json
from cudamend.cli.progress import Progress, say
from cudamend.export.destination import is_elsewhere
from cudamend.inputs.arrival import tree_of
from cudamend.inputs.sources import parse_source
from cudamend.job import submodules
from cudamend.job.fetching import fetched_folder
from cudamend.job.loop import Build
from cudamend.offline import go_offline
from cudamend.settings import Settings, load_settings


@click.command("build", cls=TakesCommand)
@source_options
@click.option("--yes", "-y", is_flag=True, help="Install what is missing without asking.")
@click.option("--dry-run", is_flag=True, help="Print the plan. Nothing is installed, written or run.")
@click.option("--offline", is_flag=True, help="Use no network: only what `cudamend fetch` has brought.")
@target_options
@build_options
@click.option("--machine", metavar="FILE", help="Plan for the machine that `doctor --format json` described.")
@click.option(
    "--export",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the plan as a .sh, .cmd, Dockerfile or conda .yml, with its patch.",
)
@format_option()
def command(
    tree: str,
    into: Path | None,
    with_submodules: bool,
    user_command: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    offline: bool,
    export: Path | None,
    output_format: str,
    **flags: object,
) -> int:
    """Get a toolchain, port the source, build, and check the result.

    TREE is a folder, a git URL with an optional @REF, or an archive.
    COMMAND, after `--`, replaces the detected build step.
    """
    progress = Progress(yes=yes)
    if offline:
        go_offline()
    with tree_of(parse_source(tree), into, say, dry_run=dry_run) as root:
        settings = load_settings(root, flags)
        if offline and not settings.downloads and fetched_folder(root).is_dir():
            settings = replace(settings, downloads=fetched_folder(root))
        if with_submodules and offline:
            submodules.announce(root, progress, "only `cudamend fetch` or a build with the network fills it")
        elif with_submodules and (dry_run or is_elsewhere(settings, exporting=bool(export))):
            submodules.announce(root, progress, "a build fetches it; this plan is made without it")
        elif with_submodules:
            submodules.fill(root, progress)
        return _build(root, settings, user_command, progress, export, output_format, dry_run=dry_run)


def _build(
    tree: Path,
    settings: Settings,
    user_command: tuple[str, ...],
    progress: Progress,
    export: Path | None,
    output_format: str,
    *,
    dry_run: bool,
) -> int:
    scripted = None
    if build_export.is_scripted(settings, export):
        scripted = build_export.build(tree, settings, user_command, progress, export, dry_run=dry_run)
        outcome = scripted.outcome
    else:
        build = Build(tree, settings, user_command, progress)
        outcome = build.plan() if dry_run else build.run()
    if output_format == "json":
        print_json(build_report.as_json(outcome, tree) | (scripted.details if scripted else {}))
    else:
        click.echo(build_report.as_text(outcome, tree, settings))
        if scripted and scripted.written:
            click.echo(f"\nExported {plain(' and '.join(map(str, scripted.written)))}")
    return 0 if outcome.ok else 1
