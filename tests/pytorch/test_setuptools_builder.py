"""Plans for environments whose PyTorch is a version file, which is all that planning reads."""

import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch
from cudamend.frameworks import torch
from cudamend.machine.interpreter import find_interpreter
from cudamend.machine.survey import Machine
from cudamend.planning.planner import Planner
from cudamend.settings import Settings
from cudamend.state import Lessons
from cudamend.toolchain.provision import Provision
from cudamend.toolchain.toolchain import Toolchain
from support.building import builders_of, project_of
from support.porting import write_tree

SETUP = """
    from torch.utils.cpp_extension import CUDAExtension
    setup(name="ops", ext_modules=[CUDAExtension("ops._C", ["k.cu"])])
"""
TREE = {"setup.py": SETUP, "k.cu": "", "ops/__init__.py": ""}
PACKAGES = ("setuptools-80.0", "pip-25.0", "numpy-1.26.4")


def environment(root, version="2.14.1+cu130", cuda="13.0", packages=PACKAGES, files=()):
    venv.create(root, symlinks=True)
    content = dict.fromkeys(files, "")
    for name, release in (package.split("-") for package in packages):
        content[f"{name}-{release}.dist-info/METADATA"] = f"Name: {name}\nVersion: {release}\n"
    if version:
        content["torch/__init__.py"] = "raise SystemExit('imported')\n"
        content["torch/version.py"] = f"__version__ = {version!r}\ncuda = {cuda!r}\n"
    write_tree(next(root.glob("lib/python*/site-packages")), content)
    return root / "bin/python"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    wheels = [
        f"nvidia/cu13/{file}" for file in ("include/cublas_v2.h", "include/cusparse.h", "lib/libcudart.so.13")
    ]
    return environment(tmp_path_factory.mktemp("my env"), files=wheels)


def needs(root, files, command=(), **settings):
    return project_of(root / "tree", files, command, **settings).needs


def plan(root, files, command=(), **settings):
    view = root / "view"
    toolchain = Toolchain(view, (13, 0), None, (13,), (Arch(75), Arch(86)), view, None, False, {}, {}, None)
    planner = Planner(write_tree(root / "tree", files), Settings(**settings), command, Machine())
    return planner.plan(Lessons(), lambda *_: Provision(toolchain, None, None), 3)


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        ({"setup.py": "setup(name='app')\n", "a/setup.py": SETUP, "b/c/setup.py": SETUP}, ["a", "b/c"]),
        ({"setup.py": SETUP, "ops/setup.py": SETUP}, ["", "ops"]),
        ({"setup.py": SETUP, "CMakeLists.txt": "find_package(CUDA)\n", "make.sh": "python setup.py\n"}, [""]),
        ({"setup.py": SETUP, "third_party/apex/setup.py": SETUP}, [""]),
        ({"third_party/points/setup.py": SETUP}, ["third_party/points"]),
        ({"ops/setup_conv.py": SETUP, "ops/setup_pool.py": SETUP}, ["ops"]),
    ],
)
def test_finds_each_extension(tmp_path, files, folders):
    found = builders_of(tmp_path, files)
    assert [(one.system, one.folder) for one in found] == [("setuptools", folder) for folder in folders]


def test_needs_follow_pytorch_and_spare_what_its_wheels_hold(tmp_path, python):
    found = needs(tmp_path, {**TREE, "k.cu": "#include <curand.h>\n#include <cublas_v2.h>\n"}, python=python)
    assert (found.torch, found.standard, found.libraries) == ((2, 14, 1), 20, {"cusolver", "curand"})
    assert found.library_versions["numpy"] == (1, 26, 4)
    assert found.library_versions["python"] == sys.version_info[:2]


def test_a_library_that_the_script_links_comes_from_the_toolkit(tmp_path, python):
    script = SETUP.replace('["k.cu"]', '["k.cu"], libraries=["cublas"]')
    assert "cublas" in needs(tmp_path, {"setup.py": script}, python=python).libraries


@pytest.mark.parametrize(
    ("installed", "bound"),
    [([], (13, 0)), ([(12, 9)], (13, 0)), ([(13, 1)], (13,)), ([(13, 1), (13, 0)], (13, 0))],
)
def test_prefers_the_same_minor_but_downloads_none_for_it(tmp_path, python, monkeypatch, installed, bound):
    toolkits = [SimpleNamespace(version=version, nvcc=Path("nvcc")) for version in installed]
    monkeypatch.setattr(torch, "find_toolkits", lambda: toolkits)
    assert needs(tmp_path, TREE, python=python).cuda == (bound, "PyTorch 2.14.1")


@pytest.mark.parametrize(
    ("files", "target", "arguments"),
    [
        ({}, (), "setup.py bdist_wheel"),
        (
            {"README.md": "Run `pip install -e git+x` and `python setup.py install`.\n"},
            (),
            "setup.py bdist_wheel",
        ),
        ({"make.sh": "python setup.py build develop\r\n"}, (), "setup.py build_ext --inplace"),
        ({"INSTALL.md": "pip install -v -e .\n"}, (), "setup.py build_ext --inplace"),
        ({"setup.py": SETUP.replace('name="ops", ', "")}, (), "setup.py build_ext --inplace"),
        (
            {"setup.py": SETUP.replace("ops._C", "gone._C"), "README": "setup.py develop"},
            (),
            "setup.py bdist_wheel",
        ),
        ({"make.sh": "python setup.py develop\n"}, ("wheel",), "setup.py bdist_wheel"),
        ({}, ("install",), "-m pip install --no-deps --no-build-isolation --verbose ."),
    ],
)
def test_builds_what_the_tree_expects(tmp_path, python, files, target, arguments):
    [step] = plan(tmp_path, {**TREE, **files}, python=python, target=target).steps
    assert step.arguments == [str(python), *arguments.split()]


def test_the_users_command_gets_the_same_toolchain(tmp_path, python):
    command = [str(python), "setup.py", "install", "--cuda_ext"]
    assert needs(tmp_path, TREE, command).standard == 20
    [step] = plan(tmp_path, TREE, command=command).steps
    assert (step.arguments, step.environment["FORCE_CUDA"]) == (command, "1")
    assert step.environment["PATH"].split(":")[:2] == [str(tmp_path / "view/bin"), str(python.parent)]


def test_environment_forces_cuda_on_and_yields_to_the_user(tmp_path, python):
    script = SETUP + "    os.getenv('APP_WITH_OPS'), os.environ.get('USE_CUDA'), os.getenv('WITH_TRT')\n"
    planned = plan(tmp_path, {"setup.py": script}, python=python, set={"USE_CUDA": "0"})
    [step] = planned.steps
    expected = {"FORCE_CUDA": "1", "APP_WITH_OPS": "1", "USE_CUDA": "0", "MAX_JOBS": "3"}
    assert step.environment.items() >= {**expected, "TORCH_CUDA_ARCH_LIST": "7.5;8.6+PTX"}.items()
    assert "WITH_TRT" not in step.environment
    assert planned.policy.link_flags[-1].endswith("nvidia/cu13/lib")


@pytest.mark.parametrize(
    ("installed", "settings", "message"),
    [
        ({"version": None}, {}, "has no PyTorch"),
        ({"version": "2.13.0+cpu", "cuda": None}, {}, "PyTorch 2.13.0 without CUDA"),
        ({"packages": ["setuptools-65.5"]}, {}, "lacks wheel"),
        ({"packages": ["setuptools-80.0"]}, {"target": ("install",)}, "lacks pip"),
        ({}, {"cuda": (12, 9)}, "--cuda asks for 12.9, and PyTorch 2.14.1 has CUDA 13.0"),
        ({}, {"torch": (2, 1)}, "--torch asks for 2.1"),
        ({}, {"target": ("all",)}, "no target 'all'"),
    ],
)
def test_says_what_does_not_fit(tmp_path, installed, settings, message):
    with pytest.raises(CudamendError, match=message):
        needs(tmp_path, TREE, python=environment(tmp_path / "env", **installed), **settings)


def test_takes_the_first_interpreter_that_has_pytorch(tmp_path, python, monkeypatch):
    environment(tmp_path / "active", version=None)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("PATH", str(python.parent))
    assert find_interpreter(None, with_torch=True).executable.parent == python.parent
    assert find_interpreter(Path("python"), with_torch=True).executable == python
    assert find_interpreter(python.parents[1], with_torch=True).executable == python


def test_asking_runs_nothing_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(
        write_tree(tmp_path / "tree", {"json.py": "raise SystemExit(1)\n", "torch/__init__.py": ""})
    )
    assert find_interpreter(environment(tmp_path / "env"), with_torch=True).torch.cuda == (13, 0)


@pytest.mark.parametrize(
    ("module", "setuptools_release", "command"),
    [
        ("setuptools", "80.0", "bdist_wheel"),
        ("setuptools", "65.5", "build_ext"),
        ("distutils.core", "80.0", "build_ext"),
    ],
)
def test_a_script_without_pytorch_builds_in_place_where_it_can_make_no_wheel(
    tmp_path, module, setuptools_release, command
):
    python = environment(tmp_path / "env", version=None, packages=[f"setuptools-{setuptools_release}"])
    files = {"setup.py": f"from {module} import setup\nsetup(name='m', ext_modules=with_('nvcc'))\n"}
    assert plan(tmp_path, files, python=python).steps[0].arguments[2] == command
