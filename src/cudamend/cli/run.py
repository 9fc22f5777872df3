import os
from pathlib import Path

import click

from cudamend import process
from cudamend.cli.options import existing_tree, written_for_option
from cudamend.errors import CudamendError
from cudamend.planning.environment import run_environment
from cudamend.toolchain import record


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--tree", type=click.Path(path_type=Path), default=".", callback=existing_tree, help="The tree."
)
@click.option(
    "--mend", is_flag=True, help="Where old Python fails or means something else, port it and run again."
)
@click.option("--yes", is_flag=True, help="With --mend: let a data file run code again, without asking.")
@written_for_option
@click.argument("user_command", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    tree: Path, mend: bool, yes: bool, written_for: tuple[str, ...], user_command: tuple[str, ...]
) -> int:
    """Run a command in the tree's toolchain, and pass its exit status on."""
    if mend:
        from cudamend.cli.run_mending import run_and_mend

        return run_and_mend(tree, user_command, _environment(tree), written_for, yes=yes)
    if written_for:
        raise CudamendError("--written-for has no effect on a plain run", "Add --mend, or give it to `fix`.")
    return process.hand_over(user_command, _environment(tree))


def _environment(tree: Path) -> dict[str, str]:
    return run_environment(tree) if record.load(tree) else dict(os.environ)
