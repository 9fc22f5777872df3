"""Which CUDA and cuDNN releases suit a request, a driver and a GPU. Each objection names both sides."""

from cudamend.errors import NoFitError
from cudamend.facts.cuda import RELEASES, driver_floor, release_of
from cudamend.facts.cudnn import SERIES, CudnnSeries, first_release_for, series_of
from cudamend.facts.gpus import Arch
from cudamend.machine.survey import Machine
from cudamend.toolchain.request import Request
from cudamend.versions import Version, dotted, matches

# The releases that conda-forge serves, best tested first.
INSTALLABLE_CUDA: tuple[Version, ...] = (
    (13, 0), (12, 9), (12, 8), (12, 6), (12, 4), (12, 2), (12, 1), (12, 0), (13, 1), (13, 2),
)  # fmt: skip
# glibc 2.41 declares `cospi` and others in a way that clashes with older toolkits' headers.
_CLASHING_GLIBC, _FIRST_CUDA_FOR_IT = (2, 41), (13, 2)
_FIRST_CUDA_WITH_SUFFIX: dict[str, Version] = {"": (), "a": (12, 0), "f": (12, 9)}


def cuda_objection(cuda: Version, request: Request, machine: Machine) -> str | None:
    name = f"CUDA {dotted(cuda)}"
    if not matches(cuda, request.cuda):
        return f"{request.cuda_reason} asks for CUDA {dotted(request.cuda or ())}, not {dotted(cuda)}"
    if cuda < request.span.oldest_cuda:
        return f"the tree refuses a CUDA below {dotted(request.span.oldest_cuda)}"
    if cuda[0] > request.span.newest_cuda:
        return f"the tree was written before CUDA {cuda[0]}; --cuda {cuda[0]} ports it regardless"
    for arch in request.archs:
        if arch.number not in release_of(cuda).archs:
            knowing = [dotted(row.version) for row in RELEASES if arch.number in row.archs] or ["none"]
            span = f"{knowing[0]} to {knowing[-1]}"
            return f"{name} cannot compile for {describe(arch, machine)}, which needs CUDA {span}"
        if cuda < (first := _FIRST_CUDA_WITH_SUFFIX[arch.suffix]):
            return f"{name} cannot compile for sm_{arch}, which needs CUDA {dotted(first)} or later"
    if (driver := machine.usable_driver) and driver < driver_floor(cuda):
        return f"{name} needs driver {dotted(driver_floor(cuda))} or later, and this one is {dotted(driver)}"
    if "cudnn" in request.libraries and not cudnn_series(cuda, request):
        asked = [row for row in reversed(SERIES) if _is_asked(row, request)] or [SERIES[0]]
        nearest = next((row for row in asked if cuda[0] in row.cuda_majors), asked[0])
        return cudnn_objection(request.cudnn or nearest.newest, cuda, request, machine) or (
            f"no cuDNN {dotted(request.cudnn or ())} serves {name} on {describe(min(request.archs), machine)}"
        )
    return None


def cudnn_objection(cudnn: Version, cuda: Version, request: Request, machine: Machine) -> str | None:
    series, name = series_of(cudnn), f"cuDNN {dotted(cudnn[:2])}"
    if not matches(cudnn, request.cudnn):
        return f"--cudnn asks for {dotted(request.cudnn or ())}, not {dotted(cudnn[:2])}"
    if cudnn[0] > request.span.newest_cudnn:
        return f"the tree was written before cuDNN {cudnn[0]}; --cudnn {cudnn[0]} ports it regardless"
    if cuda[0] not in series.cuda_majors:
        return f"{name} does not exist for CUDA {cuda[0]}"
    if (oldest := min(request.archs)).number < series.min_arch:
        floor = Arch(series.min_arch).dotted
        return f"{name} needs compute capability {floor}, above {describe(oldest, machine)}"
    if not (machine.is_jetson or cudnn_outgrown(newest_cudnn(cuda, request) or cudnn, request, machine)):
        return cudnn_outgrown(cudnn, request, machine)
    return None


def cudnn_outgrown(cudnn: Version, request: Request, machine: Machine) -> str | None:
    """A warning, and an objection only where a newer release may be taken."""
    newest = max(request.archs)
    if cudnn[:2] >= (first := first_release_for(newest.number)):
        return None
    return (
        f"cuDNN {dotted(cudnn[:2])} has no kernels for {describe(newest, machine)}, which came with "
        f"{dotted(first)}, so its calls may fail there or start very slowly"
    )


def newest_cudnn(cuda: Version, request: Request) -> Version | None:
    """The newest release that the request allows."""
    if request.cudnn and len(request.cudnn) > 1:
        return request.cudnn
    return max((row.newest for row in cudnn_series(cuda, request)), default=None)


def cudnn_series(cuda: Version, request: Request) -> list[CudnnSeries]:
    oldest = min(request.archs).number
    return [
        row
        for row in SERIES
        if _is_asked(row, request) and cuda[0] in row.cuda_majors and oldest >= row.min_arch
    ]


def cudnn_spec(cuda: Version, request: Request) -> str:
    """The conda-forge versions of cuDNN that suit, given that `cuda_objection` had none."""
    if request.cudnn and len(request.cudnn) > 1:
        return f"cudnn {dotted(request.cudnn)}.*"
    series = cudnn_series(cuda, request)
    major = series[-1].first[0]
    following = SERIES[SERIES.index(series[-1]) + 1 :]
    return f"cudnn >={major},<{dotted(following[0].first) if following else major + 1}"


def installable_cuda(
    request: Request, machine: Machine, *, with_libraries: bool
) -> tuple[list[Version], list[str]]:
    """The suitable releases on conda-forge, best first, and why the usual one is not the best."""
    objections = {cuda: cuda_objection(cuda, request, machine) for cuda in INSTALLABLE_CUDA}
    for library in request.host_libraries if with_libraries else ():
        for cuda in INSTALLABLE_CUDA:
            if (
                library.conda_cuda_majors
                and cuda[0] not in library.conda_cuda_majors
                and not objections[cuda]
            ):
                objections[cuda] = f"conda-forge has no {library.name} with headers for CUDA {cuda[0]}"
    fitting = [cuda for cuda, objection in objections.items() if not objection]
    if not fitting:
        asked = [cuda for cuda in INSTALLABLE_CUDA if matches(cuda, request.cuda)]
        if not asked:
            raise NoFitError(
                f"{request.cuda_reason} asks for CUDA {dotted(request.cuda or ())}, which is not installed, "
                f"and conda-forge serves {', '.join(map(dotted, sorted(INSTALLABLE_CUDA)))}",
                "Choose one of those, or install that toolkit and name it with --cuda-home.",
            )
        by_major = {cuda[0]: str(objections[cuda]) for cuda in reversed(asked)}
        raise NoFitError(
            "no toolchain fits: " + "; ".join(dict.fromkeys(by_major.values())),
            "Change one of the two sides, or name an installed toolkit with --cuda-home.",
        )
    # A driver older than the toolkit runs its machine code, but cannot compile its PTX.
    driver = machine.usable_driver
    fitting.sort(key=lambda cuda: bool(driver and driver < release_of(cuda).driver))
    return fitting, [objection for objection in [objections[INSTALLABLE_CUDA[0]]] if objection]


def glibc_clashes(cuda: Version, machine: Machine) -> bool:
    return bool(machine.glibc and machine.glibc >= _CLASHING_GLIBC and cuda < _FIRST_CUDA_FOR_IT)


def describe(arch: Arch, machine: Machine) -> str:
    names = [gpu.name for gpu in machine.gpus if gpu.arch.number == arch.number]
    return f"the {names[0]} (sm_{arch})" if names else f"sm_{arch}"


def _is_asked(series: CudnnSeries, request: Request) -> bool:
    if request.cudnn and len(request.cudnn) > 1:
        return series is series_of(request.cudnn)
    return matches(series.first, request.cudnn) and series.first[0] <= request.span.newest_cudnn
