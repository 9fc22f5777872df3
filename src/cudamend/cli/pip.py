from dataclasses import asdict
from pathlib import Path

import click

from cudamend.cli import build_report
from cudamend.cli.options import format_option, stacked
from cudamend.cli.output import plain, print_json
from cudamend.cli.progress import Progress
from cudamend.errors import CudamendError
from cudamend.job import pip_install
from cudamend.job.pip_install import ImportFailedError, Installed, Manner
from cudamend.job.source_wheels import BuildFailedError
from cudamend.settings import Settings, settings_from
from cudamend.tree.requirement_files import Listing, Reader, parse_editable, parse_requirement

_UNCHANGED = "Nothing was installed."
_accepted_without_effect = stacked(
    *(
        click.option(*names, is_flag=True, hidden=True, expose_value=False)
        for names in (
            ("--verbose", "-v"), ("--quiet", "-q"), ("--no-build-isolation",), ("--no-cache-dir",),
            ("--prefer-binary",), ("--use-pep517",), ("--disable-pip-version-check",), ("--no-input",),
        )
    )
)  # fmt: skip


@click.group("pip")
def command() -> None:
    """Install packages as pip does, and port and build those with CUDA source."""


@command.command("install")
@click.argument("requirements", nargs=-1)
@click.option("--requirement", "-r", "files", metavar="FILE", multiple=True, help="Install what FILE lists.")
@click.option("--constraint", "-c", "limits", metavar="FILE", multiple=True, help="Keep to FILE's releases.")
@click.option("--editable", "-e", metavar="PATH", multiple=True, help="Import this project from its source.")
@click.option("--python", metavar="EXE", help="Install for this interpreter. Default: the active one.")
@click.option("--arch", metavar="LIST", multiple=True, help="GPUs to build for: 86,90 or sm_86 or rtx3090.")
@click.option("--cuda-home", metavar="DIR", help="Use this toolkit.")
@click.option("--jobs", "-j", metavar="N", help="Parallel jobs. Default: from cores and memory.")
@click.option("--yes", "-y", is_flag=True, help="Install a missing toolchain without asking.")
@click.option("--dry-run", is_flag=True, help="Say what would be installed.")
@click.option("--index-url", "-i", metavar="URL", multiple=True, help="As for pip, like the options below.")
@click.option("--extra-index-url", metavar="URL", multiple=True)
@click.option("--find-links", "-f", metavar="PLACE", multiple=True)
@click.option("--trusted-host", metavar="HOST", multiple=True)
@click.option("--no-index", is_flag=True)
@click.option("--pre", is_flag=True)
@click.option("--no-deps", is_flag=True)
@click.option("--upgrade", "-U", is_flag=True)
@click.option("--force-reinstall", is_flag=True)
@click.option("--break-system-packages", is_flag=True)
@_accepted_without_effect
@format_option()
def install(
    requirements: tuple[str, ...],
    files: tuple[str, ...],
    limits: tuple[str, ...],
    editable: tuple[str, ...],
    yes: bool,
    output_format: str,
    **flags: object,
) -> int:
    """Install names, paths and URLs. A failure leaves the environment as it was."""
    settings = settings_from({name: flags[name] for name in ("python", "arch", "cuda_home", "jobs")})
    switches = ("no_deps", "upgrade", "force_reinstall", "break_system_packages", "dry_run")
    manner = Manner(*(bool(flags[name]) for name in switches))
    listing = _listing(requirements, files, limits, editable)
    for name in ("index_url", "extra_index_url", "find_links", "trusted_host", "no_index", "pre"):
        values = given if isinstance(given := flags[name], tuple) else ("",) if given else ()
        listing.options += [(f"--{name.replace('_', '-')}", value) for value in values]
    try:
        installed = pip_install.install(listing, manner, settings, Progress(yes=yes))
    except (BuildFailedError, ImportFailedError) as error:
        _report_failure(error, output_format)
        return 1
    _report(installed, output_format, is_plan=manner.dry_run)
    return 0


def _listing(
    requirements: tuple[str, ...], files: tuple[str, ...], limits: tuple[str, ...], editable: tuple[str, ...]
) -> Listing:
    if not (requirements or files or editable):
        raise click.UsageError("name a package, or a file of them with -r")
    reader = Reader(Path.cwd())
    for texts, parse in ((requirements, parse_requirement), (editable, parse_editable)):
        for text in texts:
            wanted = parse(text, Path.cwd())
            reader.listing.wanted += [wanted] if wanted else []
            reader.listing.faults += [] if wanted else [f"{text!r} is not a requirement"]
    for file in (*files, *limits):
        reader.read_file(Path(file), as_constraints=file not in files)
    if reader.listing.faults:
        raise CudamendError(reader.listing.faults[0], _UNCHANGED)
    return reader.listing


def _report(installed: Installed, output_format: str, *, is_plan: bool) -> None:
    packages = installed.packages
    if output_format == "json":
        imports = [{"module": result.module, "ok": not result.output} for result in installed.imports]
        details = {"wheels": list(map(str, installed.wheels)), "imports": imports}
        print_json({"ok": True, "python": str(installed.python), "environment": asdict(packages), **details})
        return
    for pin, reason in packages.relaxed.items():
        click.echo(plain(f"Relaxed {pin}: {reason}"))
    for result in (result for result in installed.imports if result.output):
        click.echo(plain(f"{result.module} can be imported only with a GPU: {result.reason}"))
    listed = f"{'Would install' if is_plan else 'Installed'} {', '.join(packages.installed)}"
    click.echo(plain(f"{listed if packages.installed else 'Nothing to install'} for {installed.python}"))


def _report_failure(error: BuildFailedError | ImportFailedError, output_format: str) -> None:
    if output_format == "json":
        details = (
            build_report.as_json(error.outcome, error.root) if isinstance(error, BuildFailedError) else {}
        )
        print_json(details | {"ok": False, "error": {"message": str(error), "remedy": error.hint}})
        return
    if isinstance(error, BuildFailedError):
        click.echo(build_report.as_text(error.outcome, error.root, Settings()))
    click.echo(plain(f"{error}. {_UNCHANGED}"))
