"""PyTorch's old Fourier transforms, which kept real and imaginary parts in a last dimension of two."""


def _has_old_transforms():
    import torch

    return callable(getattr(torch, "rfft", None))


def _transform_options(signal_ndim, normalized):
    return {"dim": tuple(range(-signal_ndim, 0)), "norm": "ortho" if normalized else "backward"}


def _as_complex(pairs):
    import torch

    return torch.complex(pairs[..., 0], pairs[..., 1])


def _as_pairs(numbers):
    import torch

    return torch.stack((numbers.real, numbers.imag), -1)


def fft(input, signal_ndim, normalized=False):
    import torch

    if _has_old_transforms():
        return torch.fft(input, signal_ndim, normalized)
    return _as_pairs(torch.fft.fftn(_as_complex(input), **_transform_options(signal_ndim, normalized)))


def ifft(input, signal_ndim, normalized=False):
    import torch

    if _has_old_transforms():
        return torch.ifft(input, signal_ndim, normalized)
    return _as_pairs(torch.fft.ifftn(_as_complex(input), **_transform_options(signal_ndim, normalized)))


def rfft(input, signal_ndim, normalized=False, onesided=True):
    import torch

    if _has_old_transforms():
        return torch.rfft(input, signal_ndim, normalized, onesided)
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    return _as_pairs(transform(input, **_transform_options(signal_ndim, normalized)))


def irfft(input, signal_ndim, normalized=False, onesided=True, signal_sizes=()):
    import torch

    if _has_old_transforms():
        return torch.irfft(input, signal_ndim, normalized, onesided, signal_sizes or ())
    sizes = list(signal_sizes or input.shape[-signal_ndim - 1 : -1])
    if onesided and not signal_sizes:
        sizes[-1] = 2 * sizes[-1] - 1
    return torch.fft.irfftn(_as_complex(input), sizes, **_transform_options(signal_ndim, normalized))


def stft(*arguments, **keywords):
    import torch

    if _has_old_transforms():
        return torch.stft(*arguments, **keywords)
    return _as_pairs(torch.stft(*arguments, return_complex=True, **keywords))


def istft(input, *arguments, **keywords):
    import torch

    is_ready = _has_old_transforms() or input.is_complex()
    return torch.istft(input if is_ready else _as_complex(input), *arguments, **keywords)
