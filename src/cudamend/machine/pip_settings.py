"""Where the user's pip gets packages from: its configuration files and variables, read in pip's order."""

import configparser
import os
from dataclasses import dataclass
from pathlib import Path

from cudamend.errors import CudamendError
from cudamend.machine import certificates

_YES = ("1", "y", "yes", "t", "true", "on")


@dataclass(frozen=True)
class PipSettings:
    index: str = ""
    extra_indexes: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    trusted_hosts: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    prereleases: bool = False
    certificate: str = ""
    client_certificate: str = ""
    proxy: str = ""
    timeout: str = ""


def read_pip_settings(prefix: Path) -> PipSettings:
    """`prefix` is the environment whose own `pip.conf` counts."""
    values = _stored(prefix)
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            values[_key(name.removeprefix("PIP_"))] = value

    def several(key: str) -> tuple[str, ...]:
        return tuple(map(as_place, values.get(key, "").split()))

    bundle = next(iter(certificates.extra_bundles()), "")
    return PipSettings(
        index=as_place(values["index-url"]) if values.get("index-url") else "",
        extra_indexes=several("extra-index-url"),
        find_links=several("find-links"),
        no_index=values.get("no-index", "").lower() in _YES,
        trusted_hosts=tuple(values.get("trusted-host", "").split()),
        constraints=several("constraint"),
        prereleases=values.get("pre", "").lower() in _YES,
        certificate=as_place(values["cert"]) if values.get("cert") else str(bundle),
        client_certificate=as_place(values["client-cert"]) if values.get("client-cert") else "",
        proxy=values.get("proxy", ""),
        timeout=values.get("default-timeout") or values.get("timeout", ""),
    )


def as_place(text: str, folder: Path | None = None) -> str:
    """A URL as it is, and a path made absolute."""
    return text if "://" in text else str(((folder or Path()) / Path(text).expanduser()).absolute())


def _key(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _stored(prefix: Path) -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    for path in _files(prefix):
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError) as error:
            reason = str(error).splitlines()[0]
            raise CudamendError(f"pip's settings in {path} cannot be read: {reason}", "Mend it.") from None
    sections = (parser[name] for name in ("global", "install") if parser.has_section(name))
    return {_key(name): value for section in sections for name, value in section.items()}


def _files(prefix: Path) -> list[Path]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    shared = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)]
    own = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    users = [] if Path(named).is_file() else [Path.home() / ".pip/pip.conf", own / "pip/pip.conf"]
    everyones = [*(Path(folder, "pip/pip.conf") for folder in shared), Path("/etc/pip.conf")]
    return [*everyones, *users, prefix / "pip.conf", *([Path(named)] if named else [])]
