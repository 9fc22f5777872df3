"""Arithmetic on integer tensors and masks. Any other value is treated as it is today."""


def _is_tensor(value):
    import sys

    return "torch" in sys.modules and sys.modules["torch"].is_tensor(value)


def _is_whole(value):
    import numbers

    if _is_tensor(value):
        return not any(kind in value.type() for kind in ("Float", "Double", "Half", "Complex"))
    return isinstance(value, numbers.Integral)


def _is_mask(value):
    return _is_tensor(value) and "Bool" in value.type()


def _apply(a, symbol, b):
    import operator

    name = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow"}
    return getattr(operator, ("i" if symbol.endswith("=") else "") + name[symbol.rstrip("=")])(a, b)


def _truncated(a, b):
    import torch

    if hasattr(torch, "inference_mode"):
        return torch.div(a, b, rounding_mode="trunc")
    return a // b


def div(a, b):
    """`a / b` as before PyTorch 1.6: integer tensors give integers, rounded towards zero."""
    if (_is_tensor(a) or _is_tensor(b)) and _is_whole(a) and _is_whole(b):
        return _truncated(a, b)
    return a / b


def div_(a, b):
    """`a /= b` as before PyTorch 1.6."""
    if _is_tensor(a) and _is_whole(a):
        return a.copy_(_truncated(a, b if _is_tensor(b) else int(b)))
    a /= b
    return a


def floor_divide(a, b):
    """`a // b` as before PyTorch 1.13, which rounded tensors towards zero."""
    return _truncated(a, b) if _is_tensor(a) or _is_tensor(b) else a // b


def integer_math(a, symbol, b):
    """As before PyTorch 1.3: a float next to an integer tensor becomes an integer."""
    if _is_tensor(a) and _is_whole(a) and isinstance(b, float):
        b = int(b)
    elif _is_tensor(b) and _is_whole(b) and isinstance(a, float):
        a = int(a)
    if symbol in ("/", "/="):
        return div(a, b) if symbol == "/" else div_(a, b)
    return _apply(a, symbol, b)


def clamp(tensor, min=None, max=None):
    """An integer tensor stays one, whatever the type of its bounds."""
    bounds = {name: bound for name, bound in (("min", min), ("max", max)) if bound is not None}
    if _is_whole(tensor):
        bounds = {name: int(bound) if isinstance(bound, float) else bound for name, bound in bounds.items()}
    return tensor.clamp(**bounds)


def mask_as_number(value):
    """Before PyTorch 1.2 a comparison gave uint8, with which one can count."""
    return value.byte() if _is_mask(value) else value


def mask_math(a, symbol, b):
    return _apply(mask_as_number(a), symbol, mask_as_number(b))


def invert(mask):
    """`~mask` as before PyTorch 1.2, which swapped the 0 and 1 of a uint8 tensor."""
    return 1 - mask if _is_tensor(mask) and "Byte" in mask.type() else ~mask


def first(values):
    """`values[0]`. Before PyTorch 0.4 a single number was a vector of one."""
    return values.item() if _is_tensor(values) and values.dim() == 0 else values[0]


def same_shape(prediction, target):
    """Old losses took a target of any shape that had as many elements."""
    fits = _is_tensor(prediction) and _is_tensor(target) and target.numel() == prediction.numel()
    return prediction, target.reshape(prediction.shape) if fits else target
