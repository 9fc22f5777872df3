import pytest

from cudamend.errors import CudamendError
from cudamend.frameworks.tensorflow import TensorFlow
from support.building import builders_of, project_of
from support.packages import user_python, write_torch

MAKE, CMAKE = "all:\n\tnvcc a.cu\n", "find_package(CUDA)\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Makefile": MAKE, "CMakeLists.txt": CMAKE}, [("make", "")]),
        (
            {"Makefile": "# CMAKE generated file: DO NOT EDIT!\n" + MAKE, "CMakeLists.txt": CMAKE},
            [("cmake", "")],
        ),
        ({"Makefile": "html:\n\tsphinx-build .\n", "src/CMakeLists.txt": CMAKE}, [("cmake", "src")]),
        ({"CMakeLists.txt": "add_subdirectory(gpu)\n", "gpu/CMakeLists.txt": CMAKE}, [("cmake", "")]),
        (
            {"a/Makefile": MAKE, "a/b/Makefile": MAKE, "c/go.sh": "nvcc k.cu\n"},
            [("make", "a"), ("script", "c")],
        ),
        (
            {
                "setup.py": "setup(ext_modules=with_('nvcc'))\n",
                "make.sh": "nvcc op.cu\n",
                "build.sh": "python setup.py # nvcc\n",
            },
            [("setuptools", ""), ("script", "")],
        ),
        (
            {
                "Makefile": MAKE + "\tcat head.py parts/setup.torch.py > setup.py\n",
                "parts/setup.torch.py": "setup(ext_modules=[CUDAExtension('op', ['op.cu'])])\n",
            },
            [("make", "")],
        ),
        ({"app/Makefile": MAKE, "third_party/x/Makefile": MAKE}, [("make", "app")]),
    ],
)
def test_finds_the_builds(tmp_path, files, expected):
    assert [(builder.system, builder.folder) for builder in builders_of(tmp_path, files)] == expected


def test_system_overrides_the_preference(tmp_path):
    [builder] = builders_of(tmp_path, {"Makefile": MAKE, "CMakeLists.txt": CMAKE}, system="cmake")
    assert builder.system == "cmake"


def test_no_build_system_is_an_error_with_a_next_step(tmp_path):
    with pytest.raises(CudamendError, match="no Makefile") as error:
        builders_of(tmp_path, {"a.cu": ""})
    assert "-- nvcc" in error.value.hint


def test_a_script_needs_what_the_makefiles_that_it_runs_link(tmp_path):
    files = {"build.sh": "export CUDA=1\ncd io && make -j\n", "io/Makefile": "all:\n\tg++ a.cc -ljpeg\n"}
    assert builders_of(tmp_path, files)[0].guess().libraries == {"jpeg"}


def test_takes_the_setup_script_for_linux(tmp_path):
    script = "setup(ext_modules=with_('nvcc'))\n"
    [builder] = builders_of(tmp_path, {"nms/setup_linux.py": script, "nms/setup_windows.py": script})
    assert builder.scripts == ["nms/setup_linux.py"]


TORCH = """from torch.utils.cpp_extension import CUDAExtension
setup(name='a', ext_modules=[CUDAExtension('ops', SOURCES)])
"""


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/Makefile": MAKE, "examples/a/Makefile": MAKE, "tests/setup.py": TORCH}, ["src/Makefile"]),
        ({"examples/a/Makefile": MAKE}, ["examples/a/Makefile"]),
        ({"src/Makefile": MAKE, "pkg/build.sh": "make nvcc", "pkg/meta.yaml": ""}, ["src/Makefile"]),
        ({"src/Makefile": MAKE, "build.sh": "docker run cuda make\n"}, ["src/Makefile"]),
        ({"src/Makefile": MAKE, "make_release.sh": "nvcc a.cu\n"}, ["src/Makefile"]),
        ({"setup.py": TORCH, "spare/CMakeLists.txt": CMAKE}, ["setup.py"]),
        (
            {"setup.py": TORCH, "core/Makefile": MAKE, "README": "cd core; make"},
            ["core/Makefile", "setup.py"],
        ),
        ({"setup.py": TORCH.replace("SOURCES", "['k/a.cu']"), "k/setup.py": TORCH}, ["setup.py"]),
        ({"CMakeLists.txt": CMAKE, "binding/setup.py": TORCH}, ["CMakeLists.txt", "binding/setup.py"]),
        ({"Makefile": MAKE + "\tpython binding/setup.py\n", "binding/setup.py": TORCH}, ["Makefile"]),
        ({"configure.ac": "AC_PATH_PROG(NVCC, nvcc)", "Makefile": MAKE}, ["configure.ac"]),
        (
            {"app/Makefile": MAKE, "m/CMakeLists.txt": CMAKE, ".gitmodules": '[submodule "m"]\npath = m\n'},
            ["app/Makefile"],
        ),
        (
            {"a/setup.py": TORCH, "submodules/b/setup.py": TORCH, "train.py": "import ops\n"},
            ["a/setup.py", "submodules/b/setup.py"],
        ),
    ],
)
def test_takes_what_the_author_meant(tmp_path, files, expected):
    assert [builder.path for builder in builders_of(tmp_path, files)] == expected


def test_an_unknown_system_is_refused(tmp_path):
    with pytest.raises(CudamendError, match="not one of autotools, cmake"):
        builders_of(tmp_path, {"Makefile": MAKE}, system="bazel")


def test_a_makefile_in_utf_16_is_named(tmp_path):
    with pytest.raises(CudamendError, match="Makefile cannot be used: it is saved as UTF-16"):
        builders_of(tmp_path, {"Makefile": MAKE.encode("utf-16")})


def test_a_large_file_beside_the_instructions_is_not_read(tmp_path):
    with (tmp_path / "install_data").open("wb") as data:
        data.truncate(2**33)
    assert builders_of(tmp_path, {"setup.py": TORCH})[0].path == "setup.py"


TENSORFLOW_OP = {
    "tensorflow/op.cc": '#include "tensorflow/core/framework/op_kernel.h"\n',
    "tensorflow/build.sh": "nvcc -c op.cu\ng++ -shared op.cc op.o\n",
}


def test_of_two_bindings_only_that_for_the_users_framework_is_built(tmp_path):
    script = "from torch.utils.cpp_extension import CUDAExtension\nsetup(ext_modules=[CUDAExtension()])\n"
    python = user_python(tmp_path / "env", write_torch(tmp_path, "2.14.0"))
    project = project_of(tmp_path / "tree", TENSORFLOW_OP | {"pytorch/setup.py": script}, python=python)
    assert [builder.path for builder in project.builders] == ["pytorch/setup.py"]
    assert "tensorflow/build.sh is left out" in project.notes[0]


def test_a_build_that_never_names_an_op_below_it_needs_no_tensorflow(tmp_path):
    [builder] = builders_of(tmp_path, TENSORFLOW_OP | {"Makefile": "main:\n\tnvcc main.cu\n"})
    assert not TensorFlow.detect(builder)
