"""Functions of PyTorch and torchvision with their old defaults."""

from .calls import _takes


def grid_sample(*arguments, **keywords):
    """Before PyTorch 1.4, -1 and 1 were the centres of the corner pixels."""
    import torch.nn.functional as functional

    if "align_corners" in functional.grid_sample.__code__.co_varnames:
        keywords["align_corners"] = True
    return functional.grid_sample(*arguments, **keywords)


def affine_grid(*arguments, **keywords):
    """Before PyTorch 1.4, -1 and 1 were the centres of the corner pixels."""
    import torch.nn.functional as functional

    if "align_corners" in functional.affine_grid.__code__.co_varnames:
        keywords["align_corners"] = True
    return functional.affine_grid(*arguments, **keywords)


def interpolate(*arguments, **keywords):
    """Before PyTorch 1.6, the scale was taken from the rounded size."""
    import torch.nn.functional as functional

    if "recompute_scale_factor" in functional.interpolate.__code__.co_varnames:
        keywords["recompute_scale_factor"] = True
    return functional.interpolate(*arguments, **keywords)


def zero_grad(owner):
    """Before PyTorch 2.0 this left zeros, not None."""
    if _takes(owner.zero_grad, "set_to_none"):
        return owner.zero_grad(set_to_none=False)
    return owner.zero_grad()


def _plain_data():
    """Classes that only hold values, under the names that old and new pickles give them."""
    import argparse

    try:
        import numpy
    except ImportError:
        return [argparse.Namespace]
    makers = [numpy.empty(0).__reduce__()[0], numpy.float64(0).__reduce__()[0]]
    modules = ["numpy.core.multiarray", "numpy._core.multiarray"]
    named = [(maker, module + "." + maker.__name__) for maker in makers for module in modules]
    types = {type(numpy.dtype(code)) for code in "?bBhHiIlLqQefdFDSU"}
    return [argparse.Namespace, numpy.ndarray, numpy.dtype] + list(types) + named


def torch_load(*arguments, **keywords):
    """Since 2.6, `torch.load` reads only tensors. This adds NumPy's numbers and a `Namespace`.

    With `trusted=True` it reads anything, as it used to, and the file can run code.
    """
    import torch

    trusted, serialization = keywords.pop("trusted", False), torch.serialization
    if not hasattr(serialization, "get_unsafe_globals_in_checkpoint"):
        return torch.load(*arguments, **keywords)
    if trusted:
        return torch.load(*arguments, weights_only=False, **keywords)
    allowed = serialization.get_safe_globals()
    with serialization.safe_globals([kind for kind in _plain_data() if kind not in allowed]):
        return torch.load(*arguments, **keywords)


def model_urls(family):
    """The addresses of torchvision's first weights for a family of models, such as "resnet"."""
    import importlib

    import torchvision.models as models

    module = importlib.import_module("torchvision.models." + family)
    if hasattr(module, "model_urls"):
        return module.model_urls
    names = [name for name in models.list_models(models) if hasattr(module, name)]
    weights = {name: getattr(models.get_model_weights(name), "IMAGENET1K_V1", None) for name in names}
    urls = {name: weights[name].url for name in names if weights[name]}
    return {"inception_v3_google": urls["inception_v3"]} if family == "inception" else urls


def numpy_type_map():
    import torch

    names = {"float64": "Double", "float32": "Float", "float16": "Half", "int64": "Long", "int32": "Int"}
    names.update({"int16": "Short", "int8": "Char", "uint8": "Byte"})
    return {dtype: getattr(torch, name + "Tensor") for dtype, name in names.items()}


def make_non_contiguous(tensor):
    import torch

    return torch.stack((tensor.detach(), tensor.detach()), -1)[..., 0]


def get_stream(device):
    """It used to take the number of a GPU."""
    import torch
    from torch.nn.parallel._functions import _get_stream

    if isinstance(device, int) and "type" in _get_stream.__code__.co_names:
        device = torch.device("cpu") if device == -1 else torch.device("cuda", device)
    return _get_stream(device)
