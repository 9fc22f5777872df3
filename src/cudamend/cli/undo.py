from pathlib import Path

import click

from cudamend.cli.options import format_option, tree_argument
from cudamend.cli.output import plain, print_json
from cudamend.patch import journal


@click.command("undo")
@tree_argument
@click.option(
    "--force", is_flag=True, help="Also restore files you edited since; keeps yours in .cudamend/rescued."
)
@format_option()
def command(tree: Path, force: bool, output_format: str) -> int:
    """Restore every edited file, and remove the files that cudamend added."""
    undone = journal.undo(tree, force=force)
    if output_format == "json":
        report = {"restored": undone.restored, "removed": undone.removed, "conflicts": undone.conflicts}
        print_json(report | ({"rescued": undone.rescued} if force else {}))
    else:
        lines = [f"restored {path}" for path in undone.restored] + [
            f"removed {path}" for path in undone.removed
        ]
        lines += [f"kept {path}: you changed it after cudamend did" for path in undone.conflicts]
        lines += [f"your version of {path} is in {journal.RESCUED}/{path}" for path in undone.rescued]
        if undone.conflicts:
            lines.append(
                "`cudamend undo --force` restores these too, and keeps your versions in .cudamend/rescued."
            )
        click.echo(plain("\n".join(lines or ["Nothing to undo."])))
    return 1 if undone.conflicts else 0
