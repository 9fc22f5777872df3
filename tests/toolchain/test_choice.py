from dataclasses import replace
from pathlib import Path

import pytest

from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch
from cudamend.machine import programs
from cudamend.machine.add_ons import AddOn
from cudamend.machine.gpus import Gpu
from cudamend.machine.programs import Compiler
from cudamend.machine.survey import Machine
from cudamend.machine.toolkits import Toolkit
from cudamend.toolchain.choice import choices
from cudamend.toolchain.request import Request

GCC12 = Compiler(Path("/bin/gcc"), Path("/bin/g++"), (12, 2))
BARE = Machine(compilers=(GCC12,), glibc=(2, 36))
H100 = Request((Arch(90),), ("cublas", "cudnn"))


def toolkit(version, *missing):
    return Toolkit(Path(f"/kits/{version[0]}"), version, Path("/kits/nvcc"), (), (), missing)


def cudnn(version, cuda_major):
    return AddOn("cudnn", Path("/dnn/cudnn.h"), Path("/dnn/libcudnn.so"), version, version, cuda_major)


def first(request, machine):
    return next(choices(request, machine))


def test_a_complete_toolkit_needs_no_install():
    machine = replace(
        BARE, toolkits=(toolkit((13, 0), "cublas"), toolkit((12, 4))), add_ons=(cudnn((8, 9, 7), 12),)
    )
    choice = first(H100, machine)
    assert (choice.cuda, choice.specs, choice.compiler) == ((12, 4), (), GCC12)
    assert "it lacks cublas" in choice.reasons[0]


def test_a_cudnn_for_another_cuda_is_not_taken():
    choice = first(H100, replace(BARE, toolkits=(toolkit((13, 0)),), add_ons=(cudnn((9, 20, 0), 12),)))
    assert choice.toolkit is None and "cuda-version 13.0.*" in choice.specs


def test_conda_forges_nccl_is_not_linked_with_an_older_cxx_runtime():
    request = replace(H100, libraries=("nccl",))
    choice = first(request, BARE)
    assert choice.compiler is None and "gcc 14" in choice.reasons[-1]
    assert first(request, replace(BARE, compilers=(replace(GCC12, version=(14, 2)),))).compiler
    own = replace(cudnn((2, 28), 13), name="nccl")
    assert first(request, replace(BARE, toolkits=(toolkit((13, 0)),), add_ons=(own,))).compiler == GCC12


def test_a_gtx_1070_gets_cuda_12_and_cudnn_9_10_at_the_newest():
    machine = replace(BARE, gpus=(Gpu("GeForce GTX 1070", Arch(61)),), driver=(580, 95))
    choice = first(replace(H100, archs=(Arch(61),)), machine)
    assert choice.cuda == (12, 9) and "cudnn >=9,<9.11" in choice.specs
    assert "GTX 1070" in choice.reasons[-1]


def test_takes_the_newest_cuda_whose_ptx_the_driver_can_compile():
    assert first(H100, replace(BARE, driver=(550, 90))).cuda == (12, 4)


def test_cuda_compat_allows_cuda_13_on_an_older_driver():
    assert first(H100, replace(BARE, driver=(535, 54), compat_cuda=(13, 0))).cuda == (13, 0)


def test_a_cudnn_older_than_the_gpu_is_passed_over_or_warned_of():
    request = replace(H100, archs=(Arch(120),))
    machine = replace(BARE, toolkits=(toolkit((12, 8)),), add_ons=(cudnn((8, 9, 7), 12),))
    assert not first(request, machine).add_ons
    assert not any("no kernels" in reason for reason in first(request, machine).reasons)
    for installed in (machine, BARE):
        insisted = first(replace(request, cudnn=(8,)), installed)
        assert "cuDNN 8.9 has no kernels for sm_120" in insisted.reasons[-1]


def test_a_suffix_needs_a_toolkit_that_knows_it():
    machine = replace(BARE, toolkits=(toolkit((12, 8)),))
    assert first(Request((Arch(90, "a"),)), machine).toolkit
    assert "needs CUDA 12.9" in first(Request((Arch(100, "f"),)), machine).reasons[0]


def test_cudnn_8_means_cuda_12():
    choice = first(replace(H100, cudnn=(8,)), BARE)
    assert choice.cuda == (12, 9) and "cudnn >=8,<9.0" in choice.specs


@pytest.mark.parametrize(
    "machine", [replace(BARE, glibc=(2, 41)), replace(BARE, compilers=(replace(GCC12, version=(16, 1)),))]
)
def test_a_system_that_is_too_new_gets_a_compiler_too(machine):
    choice = first(H100, machine)
    assert choice.compiler is None and choice.reasons


def test_host_libraries_all_come_from_one_source():
    choice = first(replace(H100, libraries=("magma", "zlib"), own_compiler=True), BARE)
    assert choice.compiler is None and {"magma", "zlib"} <= set(choice.specs) and choice.cuda[0] == 12


@pytest.mark.parametrize(
    ("request_", "machine", "sides"),
    [
        (replace(H100, cuda=(13, 0), archs=(Arch(61),)), BARE, ("CUDA 13.0", "sm_61")),
        (replace(H100, cuda=(13,), cudnn=(8,)), BARE, ("cuDNN 8", "CUDA 13")),
        (H100, replace(BARE, driver=(470, 82)), ("525.60", "470.82")),
        (replace(H100, archs=(Arch(35),)), BARE, ("sm_35", "11.8")),
        (replace(H100, cuda=(10, 2)), BARE, ("10.2", "conda-forge")),
        (H100, replace(BARE, is_jetson=True, toolkits=(toolkit((12, 2), "cublas"),)), ("/kits/12", "cublas")),
    ],
)
def test_a_conflict_names_both_sides(request_, machine, sides):
    with pytest.raises(CudamendError) as error:
        first(request_, machine)
    assert all(side in str(error.value) for side in sides), error.value


@pytest.mark.parametrize(("isolated", "is_replaced"), [(True, True), (False, False)])
def test_a_cmake_that_cannot_hide_the_system_is_replaced_where_it_must(monkeypatch, isolated, is_replaced):
    monkeypatch.setattr(programs, "find_program", lambda name: programs.Program(Path(name), (3, 22)))
    request = replace(H100, tools=(("cmake", (3, 20)),), own_compiler=isolated)
    assert ("cmake >=3.23" in first(request, BARE).specs) == is_replaced
