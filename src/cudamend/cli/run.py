from pathlib import Path

import click

from cudamend import process
from cudamend.cli.options import existing_tree
from cudamend.planning.environment import run_environment


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--tree", type=click.Path(path_type=Path), default=".", callback=existing_tree, help="The built tree."
)
@click.argument("user_command", metavar="-- COMMAND...", nargs=-1, required=True)
def command(tree: Path, user_command: tuple[str, ...]) -> int:
    """Run a command in the tree's toolchain, and pass its exit status on."""
    return process.hand_over(user_command, run_environment(tree))
