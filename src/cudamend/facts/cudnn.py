"""Which cuDNN goes with which CUDA and GPU.

Sources: NVIDIA's support matrices for 7.6 to 9.10, and Spack's `cudnn` package for the rest.
"""

from typing import NamedTuple

from cudamend.errors import CudamendError
from cudamend.versions import Version, dotted, matches, padded


class CudnnSeries(NamedTuple):
    """The releases from `first` up to the next row's; `newest` stands for them as a target."""

    first: Version
    newest: Version
    cuda_majors: range
    min_arch: int


SERIES = (
    CudnnSeries((5, 0), (5, 1, 10), range(7, 9), 30),
    CudnnSeries((6, 0), (6, 0, 21), range(7, 9), 30),
    CudnnSeries((7, 0), (7, 6, 5), range(8, 11), 30),
    CudnnSeries((8, 0), (8, 7, 0), range(10, 12), 30),
    CudnnSeries((8, 8), (8, 9, 7), range(11, 13), 50),
    CudnnSeries((9, 0), (9, 10, 2), range(11, 13), 50),
    CudnnSeries((9, 11), (9, 11, 1), range(12, 13), 75),
    CudnnSeries((9, 12), (9, 20, 0), range(12, 14), 75),
)


# The first release with kernels for each generation of GPUs, by the generation's first architecture.
_FIRST_FOR_GENERATION = ((70, (7, 0)), (80, (8, 0)), (90, (8, 6)), (100, (9, 7)))


def first_release_for(arch: int) -> Version:
    return max((release for first, release in _FIRST_FOR_GENERATION if arch >= first), default=())


def series_of(version: Version) -> CudnnSeries:
    return next((row for row in reversed(SERIES) if row.first <= padded(version)), SERIES[0])


def default_cudnn(cuda: Version) -> Version:
    return next((row for row in reversed(SERIES) if cuda[0] in row.cuda_majors), SERIES[-1]).newest


def complete_cudnn(wanted: Version) -> Version:
    """The release that a user means: `8` is 8.9.7."""
    if not 1 <= wanted[0] <= SERIES[-1].first[0]:
        raise CudamendError(f"cudamend knows no cuDNN {dotted(wanted)}", "Name a release such as 8.9 or 9.")
    return next((row.newest for row in reversed(SERIES) if matches(row.newest, wanted)), padded(wanted))


def version_macro(version: Version) -> int:
    """The value of `CUDNN_VERSION`, whose encoding changed in 9."""
    major, minor, patch = padded(version)
    return major * (10000 if major >= 9 else 1000) + minor * 100 + patch
