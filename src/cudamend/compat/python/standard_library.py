"""What Python itself changed or removed."""

from .torch_arithmetic import _is_tensor, div, div_


def _is_integer(value):
    import numbers

    return isinstance(value, numbers.Integral) or getattr(getattr(value, "dtype", 0), "kind", "f") in "biu"


def old_div(a, b):
    """`a / b` as in Python 2, where integers gave an integer."""
    if _is_tensor(a) or _is_tensor(b):
        return div(a, b)
    return a // b if _is_integer(a) and _is_integer(b) else a / b


def old_idiv(a, b):
    """`a /= b` as in Python 2."""
    if _is_tensor(a):
        return div_(a, b)
    if _is_integer(a) and _is_integer(b):
        a //= b
    else:
        a /= b
    return a


def old_round(number, digits=0):
    """Python 2 rounded a half away from zero, and gave a float."""
    import decimal
    import math

    number = float(number)
    if math.isinf(number) or math.isnan(number):
        return number
    step, context = decimal.Decimal(1).scaleb(-digits), decimal.Context(prec=999)
    return float(decimal.Decimal(number).quantize(step, decimal.ROUND_HALF_UP, context))


def cmp(a, b):
    return int(a > b) - int(a < b)


def execfile(path, *namespaces):
    import sys

    caller = sys._getframe(1)
    with open(path, "rb") as file:
        eval(compile(file.read(), path, "exec"), *(namespaces or (caller.f_globals, caller.f_locals)))


def raw_input(*prompt):
    import sys

    return sys.modules["__builtin__"].raw_input(*prompt) if sys.version_info < (3,) else input(*prompt)


def unicode(value="", *encoding):
    if isinstance(value, bytes):
        return value.decode(*encoding)
    return type(b"".decode())(value)


def decode(text, *encoding):
    """Python 3 has decoded already what Python 2 read as bytes."""
    return text.decode(*encoding) if isinstance(text, bytes) else text


def write(file, data):
    """Python 2 wrote a string to a binary file too."""
    import io

    is_binary = isinstance(file, (io.RawIOBase, io.BufferedIOBase))
    return file.write(data.encode("utf-8") if is_binary and not isinstance(data, bytes) else data)


def StringIO(*initial):
    """Python 2's held text or bytes, whichever it was given."""
    import io

    holds_bytes = isinstance(initial[0], (bytes, bytearray)) if initial else bytes is str
    return io.BytesIO(*initial) if holds_bytes else io.StringIO(*initial)


def pickle_load(file):
    """Also reads what Python 2 wrote. As ever, loading a pickle can run code from it."""
    import pickle

    if bytes is str:
        return pickle.load(file)
    return pickle.load(getattr(file, "buffer", file), encoding="latin1")


def getargspec(function):
    import collections
    import inspect

    spec = getattr(inspect, "getfullargspec", None) or inspect.getargspec
    return collections.namedtuple("ArgSpec", "args varargs keywords defaults")(*spec(function)[:4])


def load_source(name, path, file=None):
    import sys

    if sys.version_info < (3,):
        return __import__("imp").load_source(name, path)
    import importlib.machinery
    import importlib.util

    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    loader.exec_module(module)
    return module


def resource_filename(module, name):
    import importlib
    import os

    return os.path.join(os.path.dirname(importlib.import_module(module).__file__), *name.split("/"))
