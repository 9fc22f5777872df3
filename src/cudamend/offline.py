"""`--offline`. It stands in the environment, so that the programs which a build starts keep to it too."""

import os

_OWN = "CUDAMEND_ONLY_FETCHED"
_VARIABLES = {_OWN: "1", "CUDAMEND_OFFLINE": "1", "PIP_NO_INDEX": "1", "GIT_ALLOW_PROTOCOL": "file"}
REMEDY = "Run `cudamend fetch` with the same flags and CUDAMEND_HOME, on a machine that has the network."


def go_offline() -> None:
    os.environ.update(_VARIABLES)


def is_offline() -> bool:
    return bool(os.environ.get(_OWN))
