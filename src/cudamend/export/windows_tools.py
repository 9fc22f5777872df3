"""The toolchain of a Windows build: where its parts are, and how CMake and the loader find them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from cudamend.errors import NoFitError
from cudamend.export.destination import Destination
from cudamend.export.variables import place
from cudamend.facts.cudnn import complete_cudnn, default_cudnn
from cudamend.facts.msvc import VisualStudio, studio_of
from cudamend.machine.add_ons import AddOn
from cudamend.machine.survey import Machine
from cudamend.settings import Settings
from cudamend.systems import conventions
from cudamend.systems.batch import studio_named
from cudamend.toolchain import windows
from cudamend.toolchain.choice import Choice
from cudamend.toolchain.request import Request
from cudamend.toolchain.toolchain import Toolchain
from cudamend.toolchain.windows import WindowsChoice
from cudamend.versions import dotted

CUDA, CUDNN, MKL = place("BUILD_CUDA_HOME"), place("BUILD_CUDNN_HOME"), place("BUILD_MKL_HOME")
_ROOT_VARIABLES = {
    CUDA: ("CUDA_PATH", "CUDA_HOME", "CUDA_BIN_PATH", "CUDAToolkit_ROOT"),
    CUDNN: ("CUDNN_ROOT", "CUDNN_HOME", "CUDNN_PATH"),
    MKL: ("MKLROOT",),
}
# For oneAPI and conda, then for the releases before. The OpenMP run time is in the compiler's folder.
_MKL_DLLS = (
    "bin", "redist/intel64", "../../compiler/latest/bin",
    "../../compiler/latest/windows/redist/intel64_win/compiler",
    "../redist/intel64/mkl", "../redist/intel64/compiler",
)  # fmt: skip
_ONEAPI_MKL = "C:/Program Files (x86)/Intel/oneAPI/mkl/latest"
_EARLIER_MKL = "C:/Program Files (x86)/IntelSWTools/compilers_and_libraries/windows/mkl"
# The ready-made libraries for Visual Studio 2015 and earlier date from its time.
_LIBRARIES_OF_2015 = {"boost": (1, 61), "glog": (0, 3)}


@dataclass(frozen=True)
class Location:
    """A part's root. The script takes the first of: its own variable, `hint`, and `default`."""

    variable: Path
    default: str | None
    """None for a cuDNN that was copied into the toolkit."""
    proof: str
    """A file in it. This and the folders are relative to the root."""
    dll_folders: Sequence[str]
    include_folders: Sequence[str] = ()
    library_folders: Sequence[str] = ()
    is_assumed: bool = False
    hint: str | None = None
    """A variable that the part's installer sets. It counts only where `default` is assumed."""


@dataclass(frozen=True)
class WindowsTools:
    choice: Choice
    request: Request
    toolchain: Toolchain
    locations: Sequence[Location]
    notes: Sequence[str]

    @property
    def title(self) -> str:
        toolchain = self.toolchain
        parts = [f"CUDA {dotted(toolchain.cuda)} from {self.locations[0].default}"]
        parts += [f"cuDNN {dotted(toolchain.cudnn)}"] if toolchain.cudnn else []
        parts += ["MKL"] if "mkl" in toolchain.library_roots else []
        return ", ".join([*parts, f"Visual Studio {studio_of(toolchain.msvc).year}"])

    @property
    def environment(self) -> dict[str, str]:
        roots = {name: str(one.variable) for one in self.locations for name in _ROOT_VARIABLES[one.variable]}
        return roots | {"CUDAARCHS": ";".join(map(str, self.toolchain.archs)), "DISTUTILS_USE_SDK": "1"}

    @property
    def search_paths(self) -> dict[str, str]:
        """What goes in front. CMake's finders read the last two, whatever a wrapper script passes on."""
        # The toolkit comes last, since it may hold another cuDNN.
        parts = self.locations[::-1]
        paths = {
            "PATH": [f"{one.variable}/{name}" for one in parts for name in one.dll_folders],
            "CMAKE_INCLUDE_PATH": [f"{one.variable}/{name}" for one in parts for name in one.include_folders],
            "CMAKE_LIBRARY_PATH": [f"{one.variable}/{name}" for one in parts for name in one.library_folders],
        }
        return {name: ";".join(folders) for name, folders in paths.items() if folders}


def choose_windows(
    request: Request, destination: Destination, settings: Settings, preferred: VisualStudio | None
) -> WindowsTools:
    machine = _with_compilers(destination.machine, studio_named(settings.set))
    chosen = windows.choose(request, machine, preferred)
    toolchain = _toolchain(chosen, request)
    named = {
        root: settings.set[name] for name, root in conventions.locations(settings.set, toolchain).items()
    }
    if str(CUDNN) in named:
        chosen = replace(chosen, cudnn=None)
        toolchain = _toolchain(chosen, request)
    locations = [
        replace(one, default=_slashed(root), is_assumed=False)
        if (root := named.get(str(one.variable)))
        else one
        for one in _locations(chosen, toolchain, is_assumed=destination.is_assumed)
    ]
    notes = [*chosen.reasons, *_notes(request, machine, locations)]
    choice = Choice(toolchain.cuda, chosen.toolkit, reasons=chosen.reasons)
    return WindowsTools(choice, request, toolchain, locations, notes)


def _with_compilers(machine: Machine, asked: VisualStudio | None) -> Machine:
    if machine.is_elsewhere and not machine.msvc:
        usual = {msvc for toolkit in machine.toolkits for msvc in windows.usual_msvc(toolkit.version)}
        return replace(machine, msvc=(asked.first_msvc,) if asked else tuple(sorted(usual)))
    msvc = tuple(one for one in machine.msvc if asked in (None, studio_of(one)))
    if asked and not msvc:
        raise NoFitError(
            f"--set asks for Visual Studio {asked.year}, which the machine lacks", "Leave it out."
        )
    return replace(machine, msvc=msvc)


def _toolchain(chosen: WindowsChoice, request: Request) -> Toolchain:
    cuda = chosen.toolkit.version
    roots = {name: root for name, root in (("cudnn", CUDNN), ("mkl", MKL)) if name in request.libraries}
    likely_cudnn = complete_cudnn(request.cudnn) if request.cudnn else default_cudnn(cuda)
    return Toolchain(
        root=CUDA,
        cuda=cuda,
        cudnn=chosen.cudnn.version if chosen.cudnn else likely_cudnn if "cudnn" in roots else None,
        gcc=(),
        archs=request.archs,
        toolkit_root=CUDA,
        prefix=None,
        isolated=False,
        library_roots=roots,
        library_versions={} if studio_of(chosen.msvc).has_installer else _LIBRARIES_OF_2015,
        python=None,
        msvc=chosen.msvc,
    )


def _locations(chosen: WindowsChoice, toolchain: Toolchain, *, is_assumed: bool) -> Iterator[Location]:
    cuda = toolchain.cuda
    dlls = ("bin/x64", "bin") if cuda >= (13,) else ("bin",)
    hint = f"CUDA_PATH_V{cuda[0]}_{cuda[1]}"
    yield Location(
        CUDA, _slashed(chosen.toolkit.root), "bin/nvcc.exe", dlls, is_assumed=is_assumed, hint=hint
    )
    if "cudnn" in toolchain.library_roots:
        yield _cudnn_location(chosen.cudnn)
    if "mkl" in toolchain.library_roots:
        root = _slashed(chosen.mkl.root) if chosen.mkl else _ONEAPI_MKL if cuda >= (11,) else _EARLIER_MKL
        libraries = ("lib/intel64", "lib")
        yield Location(
            MKL, root, "include/mkl.h", _MKL_DLLS, ["include"], libraries, not chosen.mkl, "MKLROOT"
        )


def _cudnn_location(cudnn: AddOn | None) -> Location:
    # cuDNN's own installer keeps one build for each CUDA release: include/12.9, lib/12.9/x64, bin/12.9.
    folder = PureWindowsPath(str(cudnn.header)).parent if cudnn else PureWindowsPath("include")
    release = "" if folder.name.lower() == "include" else f"/{folder.name}"
    root = _slashed(folder.parent.parent if release else folder.parent) if cudnn else None
    folders = [f"bin{release}"], [f"include{release}"], [f"lib{release}/x64"]
    return Location(CUDNN, root, f"include{release}/cudnn.h", *folders, is_assumed=not cudnn)


def _notes(request: Request, machine: Machine, locations: Sequence[Location]) -> Iterator[str]:
    for location in (one for one in locations[1:] if one.is_assumed):
        name = "cuDNN" if location.variable == CUDNN else "MKL"
        where = f"%{location.hint}% or {location.default}" if location.hint else "the toolkit"
        yield f"{name} is assumed to be in {where}; --set {name.upper()}_ROOT=FOLDER names its place"
    if "mkl" in request.libraries and (clash := windows.mkl_clash(machine.mkl)):
        yield f"{clash}. The script puts the one that it links first on PATH"
    if "nccl" in request.libraries:
        yield "NVIDIA has no NCCL for Windows, so the tree must build a port of it, or be told where one is"
    if others := ", ".join(one.name for one in request.host_libraries if one.name != "mkl"):
        yield f"nothing is installed on Windows: the tree or CMAKE_PREFIX_PATH must supply {others}"


def _slashed(path: object) -> str:
    return str(path).replace("\\", "/").rstrip("/")
