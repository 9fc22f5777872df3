from pathlib import Path

import click

from cudamend import porting
from cudamend.cli import findings as render
from cudamend.cli.options import format_option, target_options, tree_argument
from cudamend.cli.output import counted, plain, print_json
from cudamend.patch import journal
from cudamend.patch.diff import unified_diff
from cudamend.settings import load_settings


@click.command("fix")
@tree_argument
@click.option("--diff", is_flag=True, help="Print a patch for `git apply`, and write nothing.")
@click.option("--safe-only", is_flag=True, help="Leave out the fixes that need review.")
@target_options
@format_option()
def command(tree: Path, diff: bool, safe_only: bool, output_format: str, **flags: object) -> int:
    """Port source and build files. `undo` takes it back."""
    port = porting.plan_fix(tree, load_settings(tree, flags), safe_only=safe_only)
    patch = unified_diff(tree, port.files) if diff else b""
    changed = sorted(port.files) if diff else journal.apply(tree, port.files, _warn)
    if output_format == "json":
        report: dict[str, object] = {
            "changed": changed,
            "fixed": [render.as_json(finding) for finding in port.fixed],
            "findings": [render.as_json(finding) for finding in port.remaining],
        }
        print_json(report | ({"diff": patch.decode(errors="surrogateescape")} if diff else {}))
    else:
        click.echo(patch, nl=False)
        for finding in [*(one for one in port.fixed if one.fix == "review"), *port.remaining]:
            click.echo(render.as_text(finding), err=diff)
        for path in () if diff else changed:
            click.echo(f"changed {plain(path)}")
        summary = f"{counted(len(port.fixed), 'finding')} in {counted(len(changed), 'file')}"
        click.echo(f"{'Would port' if diff else 'Ported'} {summary}; {len(port.remaining)} left.", err=diff)
    return 1 if port.remaining else 0


def _warn(message: str) -> None:
    click.echo(plain(message), err=True)
