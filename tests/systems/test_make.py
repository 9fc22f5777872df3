from pathlib import Path

import pytest

from cudamend.machine.python import Python
from cudamend.patch import journal
from support.building import builders_of, plan_of

MAKEFILE = """
include site.config
ifneq ($(CPU_ONLY), 1)
  LIBS += cudart cublas
endif
ifeq ($(WITH_CUDNN), 1)
  LIBS += cudnn
endif
ifeq ($(WITH_NCCL), 1)
  LIBS += nccl
endif
ifeq ($(BLAS), mkl)
  LIBS += mkl_rt
else ifeq ($(BLAS), open)
  LIBS += openblas
else
  LIBS += cblas atlas
endif
all:
\t$(CUDA_DIR)/bin/nvcc a.cu $(foreach name,$(LIBS),-l$(name)) `pkg-config --libs opencv`
"""
TEMPLATE = "# WITH_CUDNN := 1\n# CPU_ONLY := 1\nCUDA_DIR := /usr/local/cuda\nBLAS := atlas\n"
TREE = {"Makefile": MAKEFILE, "site.config.example": TEMPLATE}


def test_writes_the_settings_file_from_its_template(tmp_path):
    [builder] = builders_of(tmp_path, TREE)
    plan = plan_of(builder)
    assert plan.files == {
        "site.config": b"WITH_CUDNN := 1\n# CPU_ONLY := 1\nCUDA_DIR := /view\nBLAS := open\n"
    }
    assert plan.steps[0].arguments == ["make", "-j2"]
    assert builder.guess().libraries == {"cublas", "cudnn", "openblas", "opencv"}


def test_a_template_saved_on_windows_gives_the_same_file(tmp_path):
    saved = b"\xef\xbb\xbf" + TEMPLATE.replace("\n", "\r\n").encode()
    [clean] = builders_of(tmp_path / "a", TREE)
    [windows] = builders_of(tmp_path / "b", {**TREE, "site.config.example": saved})
    assert plan_of(windows).files == plan_of(clean).files


def test_finds_a_template_in_a_folder_of_examples(tmp_path):
    files = {
        "Makefile": "include make.inc\nall:\n\tnvcc a.cu\n",
        "make.inc-examples/make.inc-macos": "A = mac\n",
    }
    [builder] = builders_of(tmp_path, {**files, "make.inc-examples/make.inc-standard": "A = linux\n"})
    assert plan_of(builder).files["make.inc"].startswith(b"A = linux\n")


@pytest.mark.parametrize(
    ("names", "taken"),
    [
        (["Ubuntu14_cuda7.example", "Ubuntu16_cuda8.example", "Ubuntu16_cuda9_Jetson.example"], 1),
        (["Ubuntu16.example", "example"], 1),
    ],
)
def test_takes_the_general_template_or_else_the_newest(tmp_path, names, taken):
    templates = {f"site.config.{name}": f"A = {number}\n" for number, name in enumerate(names)}
    [builder] = builders_of(tmp_path, {"Makefile": MAKEFILE, **templates})
    assert plan_of(builder).files["site.config"].startswith(b"A = %d" % taken)


def test_switches_and_blas_reach_the_needs(tmp_path):
    [builder] = builders_of(tmp_path, TREE, blas="mkl", set={"WITH_NCCL": "1"})
    assert {"mkl", "nccl"} <= builder.guess().libraries and "openblas" not in builder.guess().libraries


def test_a_users_settings_file_keeps_their_choices(tmp_path):
    theirs = "WITH_CUDNN := 0\nBLAS := mkl \nCUDA_DIR := /usr/local/cuda-8.0\n"
    [builder] = builders_of(tmp_path, {**TREE, "site.config": theirs})
    plan, needs = plan_of(builder), builder.guess()
    assert not plan.files and "CUDA_DIR=/view" in plan.steps[0].arguments
    assert "WITH_CUDNN=1" not in plan.steps[0].arguments
    assert not needs.cudnn and "mkl" in needs.libraries


def test_set_can_switch_cudnn_off(tmp_path):
    [builder] = builders_of(tmp_path, TREE, set={"WITH_CUDNN": "0"})
    assert "cudnn" not in builder.guess().libraries
    assert "WITH_CUDNN stays 0, as you set it" in plan_of(builder).notes


def test_a_trailing_space_does_not_switch_cudnn_off(tmp_path):
    [builder] = builders_of(tmp_path, {**TREE, "site.config": "WITH_CUDNN := 1 \n"})
    assert "WITH_CUDNN=1" in plan_of(builder).steps[0].arguments


def test_a_settings_file_stops_being_ours_once_edited(tmp_path):
    journal.apply(tmp_path, plan_of(builders_of(tmp_path, TREE)[0]).files)
    assert plan_of(builders_of(tmp_path, {})[0]).files
    assert not plan_of(builders_of(tmp_path, {"site.config": "WITH_CUDNN := 1\n"})[0]).files


@pytest.mark.parametrize(
    ("head", "argument"),
    [
        ("GPU=0\nifeq ($(GPU), 1)\nendif", "GPU=1"),
        ("USE_CUDA = no\nifneq ($(USE_CUDA),no)\nendif", "USE_CUDA=yes"),
        ("ifdef ENABLE_CUDNN\nendif", "ENABLE_CUDNN=1"),
        ("F = $(if $(ENABLE_GPU),-DGPU,)", "ENABLE_GPU=1"),
        ("CPU_ONLY = 1\nifeq ($(CPU_ONLY),1)\nendif", "CPU_ONLY=0"),
        ("NVCC = /usr/local/cuda-7.5/bin/nvcc -O2", "NVCC=nvcc -O2"),
        ("CXX = /usr/bin/g++-4.9", "CXX=g++"),
        ("KIT = /opt/cuda-8.0", "KIT=/view"),
        ("CUDNN_PATH ?= /home/someone/cudnn", "CUDNN_PATH=/view"),
    ],
)
def test_overrides_what_the_makefile_fixes(tmp_path, head, argument):
    [builder] = builders_of(tmp_path, {"Makefile": f"{head}\nall:\n\tnvcc a.cu\n"})
    assert plan_of(builder).steps[0].arguments[2:] == [argument]


def test_a_variable_that_names_a_gpu_is_no_switch(tmp_path):
    [builder] = builders_of(
        tmp_path, {"Makefile": "GPU = kepler\nifeq ($(GPU),fermi)\nendif\nall:\n\tnvcc a.cu\n"}
    )
    assert plan_of(builder).steps[0].arguments == ["make", "-j2"]


def test_mpi_is_needed_only_when_switched_on(tmp_path):
    makefile = (
        "USE_MPI ?= 0\nifeq ($(USE_MPI),1)\nall: far\nendif\nall:\n\tnvcc a.cu\nfar:\n\tmpicxx far.cpp\n"
    )
    assert builders_of(tmp_path, {"Makefile": makefile})[0].guess().libraries == set()
    assert builders_of(tmp_path, {}, set={"USE_MPI": "1"})[0].guess().libraries == {"mpi"}


def test_a_value_stays_text(tmp_path):
    [builder] = builders_of(tmp_path, TREE, set={"NOTE": "a#b $(shell touch x) 数据"})
    assert plan_of(builder).files["site.config"].decode().endswith("NOTE := a\\#b $$(shell touch x) 数据\n")


def test_a_python_binding_is_an_optional_goal_on_python_3(tmp_path):
    makefile = "PYLIBS = boost_python python2.7\nall:\n\tnvcc a.cu\npy:\n\tg++ $(addprefix -l,$(PYLIBS))\n"
    [builder] = builders_of(tmp_path, {"Makefile": makefile})
    python = Python(Path("/py/bin/python"), (3, 11), Path("/py/include"), None, None, None)
    step = plan_of(builder, python=python).steps[-1]
    assert step.optional and step.arguments[2:] == ["PYLIBS=boost_python python3.11", "py"]
    assert "boost-python" not in builders_of(tmp_path, {}, target=("all",))[0].guess().libraries


def test_a_location_that_would_switch_a_feature_on_is_not_set(tmp_path):
    makefile = "ifdef MAGMA_DIR\nLIBS = -lmagma\nendif\nall:\n\tnvcc a.cu $(LIBS) -L$(BLAS_DIR) -lblas\n"
    [builder] = builders_of(tmp_path, {"Makefile": makefile})
    roots = {"magma": Path("/prefix"), "openblas": Path("/prefix")}
    assert plan_of(builder, library_roots=roots).steps[0].arguments[2:] == ["BLAS_DIR=/prefix"]


@pytest.mark.parametrize(("example", "value"), [("117", "130"), ("11.7", "13.0")])
def test_a_release_that_the_user_is_to_name_is_written_as_the_readme_does(tmp_path, example, value):
    files = {
        "Makefile": "all:\n\tnvcc a.cu -o lib$(CUDA_VERSION).so\n",
        "README": f"CUDA_VERSION={example} make",
    }
    assert plan_of(builders_of(tmp_path, files)[0]).steps[0].arguments[2:] == [f"CUDA_VERSION={value}"]


def test_a_file_that_make_writes_by_itself_gets_no_template(tmp_path):
    files = {"Makefile": "-include site.config\nall:\n\tnvcc a.cu\nsite.config:\n\ttouch $@\n"}
    assert not plan_of(builders_of(tmp_path, TREE | files)[0]).files


@pytest.mark.parametrize(
    ("readme", "arguments"), [("    WITH_PYTHON_OPS := 1\n", ["WITH_PYTHON_OPS=1"]), ("", [])]
)
def test_a_switch_for_python_is_set_where_the_project_around_says_so(tmp_path, readme, arguments):
    makefile = "ifeq ($(WITH_PYTHON_OPS),1)\nendif\nall:\n\tnvcc a.cu\npy:\n\tg++ py.cpp\n"
    [builder] = builders_of(tmp_path, {"core/Makefile": makefile, "README.md": readme})
    assert plan_of(builder).steps[0].arguments[2:] == arguments
