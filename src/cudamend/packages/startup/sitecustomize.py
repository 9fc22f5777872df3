"""Starts with each Python of a `setup.py` build, in the user's own interpreter.

Such a script may run pip, fetch its `setup_requires`, or download a wheel that was compiled for another
PyTorch. The first two are skipped, as the environment is ready; the download finds nothing.
"""

import os
import sys

_BELOW_A_SCRIPT = "CUDAMEND_BELOW_SETUP"


def _command_line() -> "list[str]":
    with open("/proc/self/cmdline", "rb") as file:
        return os.fsdecode(file.read()).split("\0")[1:-1]


def _is_pip(word: str) -> bool:
    return os.path.basename(word).rstrip("0123456789.") in ("pip", "-mpip", "__pip-runner__.py")


def _watch(event: str, arguments: "tuple[object, ...]") -> None:
    if event == "urllib.Request" and str(arguments[0]).partition("?")[0].endswith(".whl"):
        from email.message import Message
        from urllib.error import HTTPError

        raise HTTPError(str(arguments[0]), 404, "cudamend builds from source", Message(), None)
    if event in ("import", "open") and not _done:
        _stop_fetching()


def _stop_fetching() -> None:
    """As soon as setuptools has defined the class."""
    distribution = getattr(sys.modules.get("setuptools.dist"), "Distribution", None)
    if distribution:
        _done.append(True)
        distribution.fetch_build_eggs = lambda self, requires: []


def _start() -> None:
    words = _command_line()
    if not any(map(_is_pip, words[:3])):
        os.environ[_BELOW_A_SCRIPT] = "1"
        sys.addaudithook(_watch)
    elif os.environ.get(_BELOW_A_SCRIPT) and {"install", "uninstall"} & set(words):
        print("cudamend: skipped, since a build installs and removes nothing:", *words, flush=True)
        os._exit(0)


_done: "list[bool]" = []
_start()
