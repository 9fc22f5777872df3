"""The entry point: loads the one command that is asked for, and turns errors into messages."""

import atexit
import errno
import gc
import importlib
import io
import signal
import sys
from typing import NoReturn

import click

from cudamend.cli.output import has_printed_json, plain, print_json
from cudamend.errors import CudamendError

# Each is `command` in the module of its name. Loading one at a time keeps `check` quick to start.
COMMANDS = ("build", "pip", "fetch", "check", "fix", "undo", "explain", "doctor", "run", "verify", "cache")
INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"cudamend.cli.{cmd_name}").command
        return command


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="cudamend", prog_name="cudamend", message="%(prog)s %(version)s")
def cudamend() -> None:
    """Builds old CUDA and cuDNN code on today's toolchains, without root.

    Start with `cudamend build path/to/old-project`.
    """


def main() -> NoReturn:
    # A scan makes many small objects and few cycles, so frequent or final collections only cost time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Source lines hold characters that a Windows code page or an ASCII locale cannot print.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A terminal that closes or a CI job that is cancelled must clean up as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        sys.exit(cudamend.main(prog_name="cudamend", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        context = error.ctx if isinstance(error, click.UsageError) else None
        _end(error.format_message(), f"See `{context.command_path if context else 'cudamend'} --help`.", 2)
    except click.Abort:
        _fail("interrupted", "Run the same command again to go on.", INTERRUPTED)
    except CudamendError as error:
        _fail(str(error), error.hint)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        hint = (
            "Free some space, or move the cache with CUDAMEND_HOME."
            if full
            else "Check the path and its mode."
        )
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error), hint)
    except Exception as error:
        # Status 1 would tell a script that the tree has findings.
        sys.excepthook(type(error), error, error.__traceback__)
        _fail(
            f"internal error: {error!r}",
            "This is a fault in cudamend. Please report it with the lines above.",
        )


def _fail(message: str, hint: str, status: int = 2) -> NoReturn:
    click.echo(f"cudamend: {plain(message)}" + (f"\n  {plain(hint)}" if hint else ""), err=True)
    _end(message, hint, status)


def _end(message: str, remedy: str, status: int) -> NoReturn:
    if _asks_for_json(sys.argv[1:]) and not has_printed_json():
        print_json({"ok": False, "error": {"message": message, "remedy": remedy}})
    sys.exit(status)


def _asks_for_json(arguments: list[str]) -> bool:
    """Reads the words themselves, since a usage error leaves no parsed options."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    chosen = "text"
    for word, following in zip(own, [*own[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name == "--format":
            chosen = value if equals else following
    return chosen.lower() == "json"
