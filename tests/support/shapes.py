"""What a program can rely on, in a form that two releases can be compared in."""

import dataclasses
import inspect

import click

from cudamend import api
from cudamend.cli.main import cudamend

# In the order in which they run on `tree`.
REPORTS = {
    "check": ["check"],
    "fix --diff": ["fix", "--diff"],
    "explain": ["explain"],
    "build --dry-run": ["build", "--dry-run"],
    "build --export": ["build", "--dry-run", "--export", "../sent.sh"],
    "build": ["build", "--yes"],
    "verify": ["verify"],
    "undo": ["undo"],
    "failed build": ["build", "--yes", "--ignore", "cuda-thread-api"],
    "doctor": ["doctor"],
}


def shape(value, path=""):
    """Each key's path with the type of its value. Null has no type."""
    if isinstance(value, dict):
        inner = (shape(item, f"{path}.{key}") for key, item in value.items())
    elif isinstance(value, list):
        inner = (shape(item, f"{path}[]") for item in value)
    else:
        inner = ()
    found = {path: None if value is None else type(value).__name__}
    for part in inner:
        found |= part
    return found


def surface():
    """Every command with its flags, and every name of the API with its parameters or fields."""
    return {"flags": dict(_flags(cudamend, "")), "api": {name: _parts(name) for name in api.__all__}}


def _flags(command, name):
    yield name, sorted(flag for option in command.params for flag in (*option.opts, *option.secondary_opts))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from _flags(command.get_command(context, child), f"{name} {child}".strip())


def _parts(name):
    thing = getattr(api, name)
    if dataclasses.is_dataclass(thing):
        return [field.name for field in dataclasses.fields(thing)]
    if inspect.isfunction(thing):
        return list(inspect.signature(thing).parameters)
    return list(getattr(thing, "__annotations__", ()))
