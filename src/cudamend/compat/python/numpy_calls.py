"""What NumPy no longer does by itself."""

from .torch_arithmetic import _apply


def whole(value):
    """Old NumPy cut a float down to an integer where it needed a count, a shape or a bound."""
    import numbers

    if isinstance(value, (tuple, list)):
        return type(value)(whole(item) for item in value)
    is_fraction = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return int(value) if is_fraction else value


def index(value):
    """As `whole`; and a list that holds slices or sequences counted as a tuple."""
    import numpy

    kinds = (slice, list, tuple, numpy.ndarray, type(None), type(Ellipsis))
    if isinstance(value, list) and any(isinstance(item, kinds) for item in value):
        return tuple(value)
    return whole(value)


def ragged(rows):
    """Rows of different lengths gave an array of objects."""
    import numpy

    try:
        return numpy.asarray(rows)
    except ValueError:
        return numpy.array(rows, dtype=object)


def copy_if_needed():
    """What `copy=False` meant before NumPy 2."""
    import numpy

    return False if numpy.__version__.startswith("1.") else None


def numpy_math(a, symbol, b):
    """Before NumPy 2, a small integer type grew to hold a Python integer."""
    import numpy

    number, other = (a, b) if type(a) is int else (b, a)
    is_small = isinstance(other, (numpy.generic, numpy.ndarray)) and other.dtype.kind in "iu"
    if type(number) is not int or not is_small:
        return _apply(a, symbol, b)
    needed = numpy.min_scalar_type(-number - 1 if other.dtype.kind == "i" and number > 0 else number)
    number = (needed.type if other.ndim else numpy.int64)(number)
    return _apply(number, symbol, b) if other is b else _apply(a, symbol, number)


def scalar(value):
    """`float` and `int` took an array of one element."""
    return value.item() if getattr(value, "size", None) == 1 else value


def asscalar(a):
    return a.item()


def asfarray(a, dtype=float):
    import numpy

    return numpy.asarray(a, dtype if numpy.issubdtype(dtype, numpy.inexact) else float)


def in1d(ar1, ar2, assume_unique=False, invert=False):
    import numpy

    return numpy.isin(ar1, ar2, assume_unique, invert).ravel()


def fromstring(string, dtype=float, count=-1):
    import numpy

    return numpy.frombuffer(string.encode() if hasattr(string, "isdecimal") else string, dtype, count).copy()
