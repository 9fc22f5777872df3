"""A build with a real compiler, in an environment of the tree's own."""

import http.server
import shutil
import subprocess
import textwrap
import threading
import zipfile

import pytest

from support.building import build, cudamend, environment
from support.packages import (
    CUDA_PACKAGE,
    CUDA_SETUP,
    installed,
    repack,
    snapshot,
    user_python,
    write_sdist,
    write_torch,
    write_wheel,
)
from support.porting import write_tree

pytestmark = pytest.mark.toolchain

MEDDLING = """
    import os, subprocess, sys, urllib.error, urllib.request
    import yacs
    from setuptools import dist
    dist.Distribution().fetch_build_eggs(["nowhere"])
    subprocess.check_call(["pip", "uninstall", "-y", "kept"])
    subprocess.check_call([sys.executable, "-m", "pip", "install", "nowhere"])
    assert os.getenv("FILLS_FORCE_BUILD", "FALSE") == "TRUE"
    try:
        urllib.request.urlretrieve(os.environ["RELEASES"] + "/fills-1.0.whl")
    except urllib.error.HTTPError:
        pass
"""
PROJECT = {
    **CUDA_PACKAGE,
    "train.py": """
        import torch, apex
        from fills import answer
        from models.net import size
        print(answer, size)
    """,
    "models/net.py": "import tqdm\nsize = 2\n",
    "tools/plot.py": "import sys, torch\nsys.path.append('utils')\nimport angles\n",
    "utils/__init__.py": "",
    "utils/angles.py": "",
    "requirements.txt": "yacs==1.0\ntorch==1.0.0\n",
}


@pytest.fixture
def variables(tmp_path):
    for name in ("yacs", "tqdm", "apex"):
        write_wheel(tmp_path / "index", name, "1.0")
    write_torch(tmp_path / "index", "2.14.0")
    return {"PIP_FIND_LINKS": str(tmp_path / "index")}


def output(python, code, folder):
    return subprocess.check_output([python, "-c", code], cwd=folder, text=True).strip()


def test_from_a_python_without_pytorch_to_the_trees_program(tmp_path, variables):
    python, tree = user_python(tmp_path / "env"), write_tree(tmp_path / "my tree", PROJECT)
    before = snapshot(tmp_path)
    plan = build(
        tree, None, "--python", str(python), "--dry-run", CUDAMEND_HOME=str(tmp_path / "cache"), **variables
    )
    assert plan["environment"]["installed"] == ["torch==2.14.0", "yacs==1.0", "tqdm==1.0"]
    assert snapshot(tmp_path) == before

    report = build(tree, None, "--python", str(python), **variables)
    assert report["ok"], report["said"]
    assert installed(report["python"]) == {"torch": "2.14.0", "yacs": "1.0", "tqdm": "1.0", "fills": "1.0"}
    assert installed(python) == {}
    assert report["environment"]["unknown"] == {"apex": "train.py"}
    assert list(report["environment"]["relaxed"]) == ["torch==1.0.0"]
    assert report["imports"] == [{"module": name, "ok": True} for name in ("fills._C", "fills", "models.net")]

    # The interpreter need not be named again, and the new module is found from anywhere.
    changes = {"module.c": CUDA_PACKAGE["module.c"].replace("41", "42"), "apex.py": ""}
    again = build(tree, changes, "--python", report["python"], **variables)
    assert again["ok"] and again["environment"]["installed"] == [], again["said"]
    assert cudamend(*again["next"][0][1:]).stdout == "42 2\n"
    assert output(report["python"], "import fills; print(fills.answer)", tmp_path) == "42"


def test_a_script_that_meddles_is_kept_to_building(tmp_path, variables):
    asked = []

    class Releases(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    pip = write_wheel(
        tmp_path,
        "pip",
        "25.0",
        {"pip/__init__.py": "def main():\n    raise SystemExit('ran')\n"},
        scripts="pip = pip:main",
    )
    python = user_python(tmp_path / "env", pip, write_wheel(tmp_path, "kept", "1.0"))
    files = {
        **CUDA_PACKAGE,
        "setup.py": MEDDLING + CUDA_SETUP.replace("install_requires=[]", "setup_requires=['nowhere']"),
    }
    with http.server.HTTPServer(("127.0.0.1", 0), Releases) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        report = build(tmp_path / "tree", files, "--python", str(python), RELEASES=address, **variables)
        server.shutdown()
    assert report["ok"] and not asked, report["said"]
    assert list(report["environment"]["missing"]) == ["nowhere"]
    for words in (
        "`pip uninstall -y kept`",
        "`pip install nowhere`",
        "its setup_requires",
        "a prebuilt wheel",
    ):
        assert words in report["said"]


def test_what_fails_on_import_is_mended_in_the_wheel_too(tmp_path, variables):
    old = "import sys\nif sys.version_info[0] == 3:\n    from collections import Iterable\n"
    files = {**CUDA_PACKAGE, "fills/__init__.py": old + "def late():\n    import tqdm\nlate()\n"}
    report = build(tmp_path / "tree", files, "--python", str(user_python(tmp_path / "env")), **variables)
    assert report["ok"] and all(result["ok"] for result in report["imports"]), report["said"]
    assert report["environment"]["installed"] == ["tqdm==1.0"]
    [wheel] = (tmp_path / "tree").glob("dist/*.whl")
    assert b"collections.abc" in zipfile.ZipFile(wheel).read("fills/__init__.py")


@pytest.mark.parametrize(("line", "status"), [("import apex", 0), ("from fills._C import absent", 1)])
def test_a_package_that_fails_is_named_and_only_its_own_fault_fails_the_build(tmp_path, line, status):
    files = {**CUDA_PACKAGE, "fills/__init__.py": line}
    report = build(tmp_path / "tree", files, "--python", str(user_python(tmp_path / "env")))
    assert report["status"] == status and {"module": "fills", "ok": False} in report["imports"], report[
        "said"
    ]


def test_packages_that_have_outgrown_the_tree_step_back_and_an_absent_one_is_put_off(tmp_path, variables):
    index = tmp_path / "index"
    for version, text in (("4.1", "old = 41"), ("4.9", "old = 49"), ("5.2", "")):
        write_wheel(index, "models", version, {"models.py": text})
    for version, text in (("0.5", "size = 5"), ("0.12", "size = 12"), ("0.22", "from models import new")):
        write_wheel(index, "tuner", version, {"tuner.py": text})
    files = {
        **CUDA_PACKAGE,
        "requirements.txt": "models>=4.1\ntuner>=0.5\nviewer==0.1\n",
        "fills/__init__.py": """
            import viewer
            from models import old
            from tuner import size
            def show():
                viewer.draw()
        """,
    }
    report = build(tmp_path / "tree", files, "--python", str(user_python(tmp_path / "env")), **variables)
    assert report["ok"] and all(result["ok"] for result in report["imports"]), report["said"]
    assert output(report["python"], "import fills; print(fills.old, fills.size)", tmp_path) == "49 12"
    assert "cannot import from models 5.2; going on with 4.9" in report["said"]


def test_only_a_build_against_pytorch_stops_for_the_lack_of_it(tmp_path):
    python = str(user_python(tmp_path / "env"))
    report = build(tmp_path / "plain", PROJECT, "--python", python, "--dry-run")
    assert report["ok"] and "torch>=2.1" in report["environment"]["missing"]
    script = "from torch.utils.cpp_extension import CUDAExtension\nsetup(name='ops', ext_modules=[])\n"
    tree = write_tree(tmp_path / "extension", {"setup.py": script})
    done = cudamend("build", tree, "--yes", "--python", python, "--arch", "90")
    assert done.returncode == 2 and "has no PyTorch, which the build needs" in done.stderr


def test_what_was_installed_for_one_pytorch_goes_with_it(tmp_path):
    for torch, vision in (("2.9.0", "0.24.0"), ("2.10.0", "0.25.0")):
        write_wheel(tmp_path / "index", "torchvision", vision, requires=[f"torch=={torch}"])
    for torch, vision in (("2.9.0", "0.24.0"), ("2.10.0", "0.25.0")):
        shutil.rmtree(tmp_path / "env", ignore_errors=True)
        python = user_python(tmp_path / "env", write_torch(tmp_path, torch))
        files, index = {"train.py": "import torch, torchvision\n"}, str(tmp_path / "index")
        report = build(tmp_path / "tree", files, "--python", str(python), PIP_FIND_LINKS=index)
        assert installed(report["python"]) == {"torch": torch, "torchvision": vision}


def test_a_dependency_with_cuda_source_is_ported_and_built(tmp_path, variables):
    write_sdist(tmp_path / "index", "fills", "1.0", CUDA_PACKAGE | {"name": str(tmp_path)})
    write_wheel(tmp_path / "index", "layers", "1.0", requires=["fills"])
    files = {"train.py": "import torch, fills\nprint(fills.answer)\n", "requirements.txt": "layers\n"}
    report = build(tmp_path / "tree", files, "--python", str(user_python(tmp_path / "env")), **variables)
    assert report["ok"] and cudamend(*report["next"][0][1:]).stdout == "41\n", report["said"]


def test_an_exported_script_makes_the_same_environment_in_an_empty_home(tmp_path, variables):
    python, tree = user_python(tmp_path / "env"), tmp_path / "tree"
    for name in ("wheel", "ninja"):
        write_wheel(tmp_path / "index", name, "1.0", {f"{name}_stand_in.py": ""})
    repack("setuptools", tmp_path / "index")
    script = tmp_path / "build.sh"
    report = build(tree, PROJECT, "--python", str(python), "--export", str(script), **variables)
    assert report["ok"], report["said"]
    write_wheel(tmp_path / "index", "tqdm", "2.0")
    cudamend("build", tree, "--dry-run", "--python", python, "--export", tmp_path / "Dockerfile", **variables)
    for text in (script.read_text(), (tmp_path / "Dockerfile").read_text()):
        assert "torch==2.14.0" in text and str(tmp_path) not in text and "/.cache/cudamend" not in text
    copy = write_tree(tmp_path / "copy", PROJECT)
    plain = {
        name: environment(**variables)[name] for name in ("PIP_CONFIG_FILE", "PIP_NO_INDEX", "PIP_FIND_LINKS")
    }
    plain |= {"HOME": str(tmp_path / "home"), "PATH": f"{python.parent}:/usr/bin:/bin"}
    done = subprocess.run(["sh", script], cwd=copy, env=plain, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    own = done.stderr.rpartition("Use it: ")[2].strip()
    assert installed(own).items() >= installed(report["python"]).items()
    assert output(own, "import fills; print(fills.answer)", copy) == "41"


def test_what_a_build_script_imports_late_is_installed(tmp_path, variables):
    script = "def check():\n    import yacs\ncheck()\n" + textwrap.dedent(CUDA_SETUP)
    python = user_python(tmp_path / "env")
    report = build(
        tmp_path / "tree", CUDA_PACKAGE | {"setup.py": script}, "--python", str(python), **variables
    )
    assert report["ok"] and "yacs==1.0" in report["said"], report["said"]


def test_a_tree_that_is_itself_a_package(tmp_path, variables):
    files = {name: CUDA_PACKAGE[name] for name in ("fill.cu", "module.c")}
    script = CUDA_SETUP.replace("fills._C", "_C").replace('packages=["fills"]', "packages=[]")
    files |= {"setup.py": script, "__init__.py": "", "make.sh": "python setup.py build develop\n"}
    python = user_python(tmp_path / "env")
    report = build(tmp_path / "tree", files, "--python", str(python), **variables)
    assert report["ok"], report["said"]
    assert output(report["python"], "import _C; print(_C.answer)", tmp_path) == "41"


def test_a_use_of_pkg_resources_that_has_no_port_gets_the_last_setuptools_with_it(tmp_path, variables):
    write_wheel(tmp_path / "index", "setuptools", "81.0", {"pkg_resources.py": "working_set = []\n"})
    files = CUDA_PACKAGE | {
        "train.py": "import listing\n",
        "listing.py": "import pkg_resources\npackages = list(pkg_resources.working_set)\n",
    }
    report = build(tmp_path / "tree", files, "--python", str(user_python(tmp_path / "env")), **variables)
    assert report["ok"] and "setuptools==81.0" in report["said"], report["said"]
