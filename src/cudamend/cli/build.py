from pathlib import Path

import click

from cudamend.cli import build_export, build_report
from cudamend.cli.options import TakesCommand, format_option, target_options, tree_argument
from cudamend.cli.output import plain, print_json
from cudamend.cli.progress import Progress
from cudamend.job.loop import Build
from cudamend.settings import load_settings


@click.command("build", cls=TakesCommand)
@tree_argument
@click.option("--yes", "-y", is_flag=True, help="Install what is missing without asking.")
@click.option("--dry-run", is_flag=True, help="Print the plan. Nothing is installed, written or run.")
@target_options
@click.option("--system", metavar="NAME", help="make, cmake, setuptools, autotools, meson, scons or script.")
@click.option("--target", metavar="GOAL", multiple=True, help="Build this goal; may be repeated.")
@click.option(
    "--set", metavar="NAME=VALUE", multiple=True, help="Set a variable of the build; may be repeated."
)
@click.option("--downloads", metavar="DIR", help="Local copies of what a script-driven build would fetch.")
@click.option("--blas", metavar="NAME", help="openblas (the default), mkl or atlas.")
@click.option("--python", metavar="EXE", help="Build bindings and extensions for this interpreter.")
@click.option("--jobs", "-j", metavar="N", help="Parallel jobs. Default: from cores and memory.")
@click.option("--machine", metavar="FILE", help="Plan for the machine that `doctor --format json` described.")
@click.option(
    "--export",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the plan as a .sh, .cmd, Dockerfile or conda .yml, with its patch.",
)
@format_option()
def command(
    tree: Path,
    user_command: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    export: Path | None,
    output_format: str,
    **flags: object,
) -> int:
    """Get a toolchain, port the source, build, and check the result.

    COMMAND, after `--`, replaces the detected build step.
    """
    settings = load_settings(tree, flags)
    progress, scripted = Progress(yes=yes), None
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
