"""What `run --mend` says and asks. All of it goes to standard error, as standard output is the command's."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import click

from cudamend import porting
from cudamend.cli.findings import as_text
from cudamend.cli.output import counted, plain
from cudamend.cli.progress import Progress
from cudamend.job.run_programs import supply_program
from cudamend.job.run_python import supply_for
from cudamend.rules.engine import Finding, Selection
from cudamend.settings import load_settings
from cudamend.watch.session import Session

_SHOWN = 20


def run_and_mend(
    tree: Path,
    command: Sequence[str],
    environment: Mapping[str, str],
    written_for: Sequence[str],
    *,
    yes: bool,
) -> int:
    settings = load_settings(tree, {"written_for": written_for})
    target = porting.porting_target(tree, settings)
    selection, progress = Selection(settings.select, settings.ignore), Progress(yes=yes)

    def supply(output: str) -> bool:
        return supply_for(tree, progress, output) or supply_program(tree, progress, output)

    session = Session(tree, target, selection, partial(_ask, yes), _show_ports, supply)
    _say(f"old Python in {tree} is ported as it shows, so the command may be stopped and run more than once")
    outcome = session.run(command, environment)
    for finding in outcome.left:
        click.echo(as_text(finding), err=True)
    if any(finding.fix for finding in outcome.left):
        _say("if you trust the file that is loaded there, run again with --yes")
    if not outcome.was_watched:
        _say("nothing was watched: the command started no Python 3.8 or later with PYTHONPATH intact")
    ending = f"failed with status {outcome.status}" if outcome.status else "succeeded"
    left = f"; {counted(len(outcome.left), 'finding')} left" if outcome.left else ""
    _say(f"run {outcome.runs} {ending}, and showed nothing more that could be ported{left}")
    return outcome.status


def _show_ports(findings: list[Finding]) -> None:
    lines = list(dict.fromkeys(f"{finding.path}:{finding.line}: {finding.message}" for finding in findings))
    for line in lines[:_SHOWN]:
        _say(f"ported {line}")
    if lines[_SHOWN:]:
        _say(f"ported {len(lines[_SHOWN:])} more")


def _ask(yes: bool, finding: Finding) -> bool:
    if yes or not sys.stdin.isatty():
        return yes
    return click.confirm(plain(f"{finding.path}:{finding.line}: {finding.message}. Port it?"), err=True)


def _say(text: str) -> None:
    click.echo(f"cudamend: {plain(text)}", err=True)
