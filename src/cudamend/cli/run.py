from pathlib import Path

import click

from cudamend import process
from cudamend.cli.options import existing_tree, written_for_option
from cudamend.errors import CudamendError
from cudamend.packages.environment import Environment
from cudamend.planning.environment import run_environment
from cudamend.toolchain import record


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--tree", type=click.Path(path_type=Path), default=".", callback=existing_tree, help="The tree."
)
@click.option(
    "--mend", is_flag=True, help="Where old Python fails or means something else, port it and run again."
)
@click.option(
    "--yes",
    is_flag=True,
    help="Without asking: install the tree's packages; with --mend, let a data file run code again.",
)
@written_for_option
@click.argument("user_command", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    tree: Path, mend: bool, yes: bool, written_for: tuple[str, ...], user_command: tuple[str, ...]
) -> int:
    """Run a command in the tree's toolchain, and pass its exit status on."""
    if written_for and not mend:
        raise CudamendError("--written-for has no effect on a plain run", "Add --mend, or give it to `fix`.")
    # An interpreter that is named by its path would see nothing of the tree's environment.
    is_own_choice = "/" in user_command[0] and Path(user_command[0]).name.startswith("python")
    if not is_own_choice and _lacks_its_python(tree):
        from cudamend.cli.progress import Progress
        from cudamend.job.run_python import provide_python

        provide_python(tree, Progress(yes=yes))
    if mend:
        from cudamend.cli.run_mending import run_and_mend

        return run_and_mend(tree, user_command, run_environment(tree), written_for, yes=yes)
    return process.hand_over(user_command, run_environment(tree))


def _lacks_its_python(tree: Path) -> bool:
    """Judged by its top folder, since a plain run must cost nothing."""
    marks = ("*.py", "requirements*.txt", "environment*.y*ml", "pyproject.toml", "tools/*.py")
    made = Environment.of(tree).record()
    is_new = not record.load(tree) and not (made and made.is_filled) and tree != Path.home()
    return is_new and any(any(tree.glob(mark)) for mark in marks)
