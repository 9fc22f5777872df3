"""What each PyTorch release asks of an extension.

Source: the compatibility matrix in PyTorch's RELEASE.md, and the flags of `torch.utils.cpp_extension`.
"""

from typing import NamedTuple

from cudamend.versions import Version

STANDARDS: tuple[tuple[Version, int], ...] = (((2, 13), 20), ((2, 1), 17), ((1, 5), 14))

CUDA_COMPONENTS = frozenset({"cublas", "cusparse", "cusolver"})
"""`ATen/cuda/CUDAContext.h` includes the headers of these."""


def cxx_standard(torch: Version) -> int:
    return next((standard for first, standard in STANDARDS if torch >= first), 11)


class TorchBuild(NamedTuple):
    """The releases whose default wheels for Linux on x86-64 were built with one CUDA."""

    first: Version
    newest: Version
    """In the first row, the newest that is known."""
    cuda: Version
    archs: range


# CUDA is from the wheels' metadata; the architectures are those that each build compiles for. Newest first.
DEFAULT_BUILDS = (
    TorchBuild((2, 11), (2, 14), (13, 0), range(75, 122)),
    TorchBuild((2, 8), (2, 10), (12, 8), range(70, 122)),
    TorchBuild((2, 7), (2, 7), (12, 6), range(50, 91)),
    TorchBuild((2, 4), (2, 6), (12, 4), range(50, 91)),
    TorchBuild((2, 1), (2, 3), (12, 1), range(50, 91)),
    TorchBuild((1, 13), (2, 0), (11, 7), range(37, 90)),
)
