"""The certificates that the user has told other tools to trust."""

import os
from pathlib import Path

_VARIABLES = ("CONDA_SSL_VERIFY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
REMEDY = (
    "Behind a proxy that inspects traffic, name its certificate file in SSL_CERT_FILE, "
    "REQUESTS_CA_BUNDLE or CONDA_SSL_VERIFY. cudamend never turns the check off."
)


def extra_bundles() -> list[Path]:
    named = (Path(os.environ.get(variable, "")).expanduser() for variable in _VARIABLES)
    return [path for path in named if path.is_file()]
