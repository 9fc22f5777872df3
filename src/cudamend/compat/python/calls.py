"""Calls whose name or keywords differ from release to release."""


def either(*names):
    """The first of these dotted names that exists."""
    import importlib

    for name in names:
        module, _, member = name.rpartition(".")
        try:
            return getattr(importlib.import_module(module), member)
        except (ImportError, AttributeError):
            if name == names[-1]:
                raise
    return None


def member(owner, old, new):
    return getattr(owner, old if hasattr(owner, old) else new)


def _takes(function, keyword):
    import inspect

    return hasattr(inspect, "signature") and keyword in inspect.signature(function).parameters


def with_defaults(function, **defaults):
    """`function` with its old defaults. A release that lacks the keyword has no other behaviour."""
    import functools

    return functools.partial(
        function, **{name: defaults[name] for name in defaults if _takes(function, name)}
    )


def renamed(function, **successors):
    """`function` with its old keywords. A pair is a switch's new name, and the value that turns it on."""

    def call(*arguments, **keywords):
        for old, new in successors.items():
            name, when_on = new if isinstance(new, tuple) else (new, None)
            if old in keywords and _takes(function, name):
                value = keywords.pop(old)
                keywords[name] = value if when_on is None else when_on if value else None
        return function(*arguments, **keywords)

    return call


def full_loader():
    """PyYAML's default loader from release 5.1 on: it builds tuples and the like, and calls nothing."""
    import yaml

    return getattr(yaml, "FullLoader", yaml.Loader)


def release(version):
    """The numbers of a version such as "0.29.1+cu130", which compare as releases do."""
    import re

    return tuple(int(number) for number in re.match(r"[\d.]*\d", version).group().split("."))
