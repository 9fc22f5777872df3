"""`run` gives a tree its environment as `build` does, and needs no compiler for it."""

import os
import socket
import subprocess
import sysconfig

import pytest

from support.building import cudamend, environment
from support.packages import installed, snapshot, user_python, write_sdist, write_torch, write_wheel
from support.porting import write_tree

COMPILED = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"


class User:
    def __init__(self, root):
        self.tree, self.index, self.home = root / "my tree", root / "index", root / "env"
        self.variables = {"CUDAMEND_HOME": str(root / "cache"), "PIP_FIND_LINKS": str(self.index)}
        self.index.mkdir()

    def has(self, *wheels):
        self.python = user_python(self.home, *wheels)

    def run(self, files, *command, flags=("--yes",), **variables):
        write_tree(self.tree, files)
        active = {"VIRTUAL_ENV": str(self.home), "PATH": f"{self.home}/bin:/usr/bin:/bin"}
        command = command or ("python", "-c", "import sys; print(sys.executable)")
        done = cudamend(
            "run", "--tree", self.tree, *flags, "--", *command, **self.variables | active | variables
        )
        assert done.returncode == 0, done.stderr
        self.said = done.stderr
        return done.stdout.strip()


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def test_pins_are_kept_where_they_work_and_the_users_packages_stay(user, tmp_path):
    user.has(write_torch(tmp_path, "2.9.0"), write_wheel(tmp_path, "kept", "3.0"))
    for name, version in [
        ("kept", "1.0"),
        ("kept", "3.0"),
        ("gone", "2.0"),
        ("rival", "2.0"),
        ("stale", "2.0"),
    ]:
        write_wheel(user.index, name, version)
    write_torch(user.index, "1.4.0")
    write_wheel(user.index, "rival", "1.0", requires=["torch==1.4.0"])
    write_wheel(user.index, "stale", "1.0", {"stale.py": "raise ImportError('built for NumPy 1')\n"})
    write_sdist(user.index, "native", "1.0", {"setup.py": "raise SystemExit('never run')\n"})
    write_wheel(user.index, "native", "2.0", tag=COMPILED)
    pure = {
        "setup.py": "from setuptools import setup\nsetup(name='pure', version='1.0', py_modules=['pure'])\n"
    }
    write_sdist(user.index, "pure", "1.0", {**pure, "pure.py": ""})
    write_wheel(user.index, "pure", "2.0")
    pins = "kept==1.0\ngone==1.0\nrival==1.0\nstale==1.0\nnative==1.0\npure==1.0\ntorch==1.4.0\nnowhere\n"
    before = snapshot(user.home)
    python = user.run({"requirements.txt": pins, "train.py": "import torch, stale\n"})
    later = dict.fromkeys(["gone", "rival", "stale", "native"], "2.0")
    assert installed(python) == {"torch": "2.9.0", "kept": "1.0", "pure": "1.0", **later}
    for pin in ("gone==1.0", "rival==1.0", "stale==1.0", "native==1.0", "torch==1.4.0"):
        assert f"{pin} is relaxed" in user.said
    assert "nowhere is not installed" in user.said and "kept==1.0 is relaxed" not in user.said
    assert snapshot(user.home) == before and not python.startswith(str(user.tree))


def test_an_old_source_package_is_ported_and_no_other_release_is_built_in_its_place(user):
    user.has()
    setup = "from setuptools import setup\nsetup(name='old', version='1.0', py_modules=['old'])\n"
    write_sdist(user.index, "old", "1.0", {"setup.py": setup, "old.py": "from collections import Iterable\n"})
    write_sdist(user.index, "large", "1.0", {"setup.py": "raise RuntimeError('no compiler')\n"})
    write_sdist(user.index, "large", "2.0", {"setup.py": setup.replace("old", "large"), "large.py": ""})
    assert user.run({"requirements.txt": "old\nlarge==1.0\n"}, "python", "-c", "import old; print(1)") == "1"
    assert "large==1.0 is not installed" in user.said and "RuntimeError: no compiler" in user.said


def test_an_import_is_installed_only_where_its_package_is_certain(user):
    user.has()
    for name in ("pyyaml", "apex", "tqdm", "yacs", "lmdb", "wandb", "termcolor"):
        write_wheel(user.index, name, "1.0")
        write_wheel(user.index, name, "2.0")
    files = {
        "train.py": "import yaml, apex, yacs, termcolor\ntry:\n    import tqdm\nexcept:\n    pass\n",
        "termcolor.py": "",
        "old.py": "import lmdb\nprint 'Python 2'\n",
        "tests/test_it.py": "import wandb\n",
        "environment.yml": "dependencies:\n- apex\n- forge::yacs=1.0=py_0\n- pip:\n  - pyyaml==1.0\n",
    }
    assert installed(user.run(files)) == {"pyyaml": "1.0", "yacs": "1.0", "lmdb": "2.0"}


def test_the_readme_vouches_for_a_name_that_the_tree_imports(user):
    user.has()
    for name in ("styles", "unused", "private", "untold"):
        write_wheel(user.index, name, "1.0")
    files = {
        "train.py": "import styles, private, untold\n",
        "README.md": "    pip install -U styles unused\r\n`pip install private -i https://example.org/simple`\n",
    }
    assert installed(user.run(files)) == {"styles": "1.0"}


def test_with_no_pytorch_it_takes_the_newest_that_fits(user):
    user.has()
    for version, cuda in (("1.4.0", "10.1"), ("2.7.1", "12.6"), ("2.14.0", "13.0")):
        write_torch(user.index, version, cuda)
    write_wheel(user.index, "torchvision", "0.5.0", requires=["torch==1.4.0"])
    write_wheel(user.index, "torchvision", "0.22.1", requires=["torch==2.7.1"])
    files = {"train.py": "import torch\n", "requirements.txt": "torch==1.4.0\ntorchvision==0.5.0\n"}
    python = user.run({**files, "cudamend.toml": 'arch = "gtx1080"\n'})
    assert installed(python) == {"torch": "2.7.1", "torchvision": "0.22.1"}
    assert installed(user.python) == {}


def test_without_consent_the_command_runs_in_the_users_python_and_is_asked_again(user):
    user.has()
    write_wheel(user.index, "yacs", "1.0")
    assert user.run({"train.py": "import yacs\n"}, flags=()) == str(user.python)
    assert "yacs==1.0" in user.said and "--yes" in user.said
    assert installed(user.run({})) == {"yacs": "1.0"}


def test_an_installation_that_was_cut_off_goes_on_with_the_next_run(user):
    user.has()
    write_wheel(user.index, "yacs", "1.0")
    (user.home / "pip.conf").write_text("no section\n")
    write_tree(user.tree, {"train.py": "import yacs\n"})
    variables = user.variables | {"VIRTUAL_ENV": str(user.home), "PIP_CONFIG_FILE": ""}
    stopped = cudamend("run", "--tree", user.tree, "--yes", "--", "true", **variables)
    assert stopped.returncode == 2 and "pip.conf cannot be read" in stopped.stderr
    assert installed(user.run({})) == {"yacs": "1.0"}


def test_nothing_is_installed_for_an_interpreter_that_is_named_by_its_path(user):
    user.has()
    write_wheel(user.index, "yacs", "1.0")
    assert (user.run({"train.py": "import yacs\n"}, user.python, "-c", "print(1)"), user.said) == ("1", "")


def test_a_tree_that_lacks_nothing_gets_no_environment(user, tmp_path):
    user.has(write_wheel(tmp_path, "yacs", "1.0"))
    assert (user.run({"train.py": "import yacs\n"}), user.said) == (str(user.python), "")


def test_the_users_programs_see_the_trees_packages(user, tmp_path):
    launcher = {"launcher.py": "def main():\n    import yacs\n    print(yacs.version)\n"}
    user.has(write_wheel(tmp_path, "launcher", "1.0", launcher, scripts="launch = launcher:main"))
    write_wheel(user.index, "yacs", "1.0")
    assert user.run({"train.py": "import yacs\n"}, "launch") == "1.0"


def test_packages_come_from_the_users_index_and_never_from_the_trees(user, tmp_path):
    user.has()
    wheel = write_wheel(tmp_path / "simple/yacs", "yacs", "1.0")
    (wheel.parent / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
    write_wheel(user.tree / "links", "yacs", "9.0")
    settings = tmp_path / "pip.conf"
    settings.write_bytes(f"\ufeff[global]\r\nindex_url = {(tmp_path / 'simple').as_uri()}\r\n".encode())
    files = {"requirements.txt": "-f links\nyacs\n", "uv.toml": 'find-links = ["links"]\n'}
    assert installed(user.run(files, PIP_CONFIG_FILE=str(settings), PIP_NO_INDEX="")) == {"yacs": "1.0"}
    assert "--find-links are not used" in user.said


def test_with_no_network_it_installs_what_is_at_hand_and_names_the_rest(user):
    user.has()
    write_wheel(user.index, "yacs", "1.0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}/simple"
        variables = {
            "PIP_INDEX_URL": address,
            "PIP_NO_INDEX": "",
            "UV_HTTP_RETRIES": "0",
            "NO_PROXY": "127.0.0.1",
        }
        python = user.run({"train.py": "import yacs, tqdm\n"}, **variables)
    assert installed(python) == {"yacs": "1.0"}
    assert "tqdm is not installed: there is no network" in user.said and "secret" not in user.said


def test_without_uv_it_says_so_and_goes_on(user, tmp_path):
    user.has()
    hiding = write_tree(tmp_path / "hiding", {"uv.py": "raise ImportError\n"})
    path = os.pathsep.join([str(hiding), environment()["PYTHONPATH"]])
    user.run({"train.py": "import yacs\n"}, PYTHONPATH=path)
    assert "yacs is not installed: uv is not installed; `pip install uv`" in user.said


def test_a_mending_run_installs_what_an_import_turns_out_to_need(user):
    user.has()
    for name in ("yacs", "tqdm"):
        write_wheel(user.index, name, "1.0")
    files = {"train.py": "import yacs\ndef main():\n    import tqdm\n    print(tqdm.version)\nmain()\n"}
    assert user.run(files, "python", user.tree / "train.py", flags=("--mend", "--yes")) == "1.0"


def test_the_cache_lists_an_environment_by_its_tree(user):
    user.has()
    write_wheel(user.index, "yacs", "1.0")
    user.run({"train.py": "import yacs\n"})
    assert f"the environment of {user.tree}" in cudamend("cache", "list", **user.variables).stdout


def test_an_open_requirement_without_wheels_keeps_to_the_major_release_of_the_trees_day(user, tmp_path):
    user.has()
    project, links = tmp_path / "simple/kit", []
    for version, year in (("1.0", 2019), ("1.7", 2021), ("2.0", 2023)):
        setup = f"from setuptools import setup\nsetup(name='kit', version='{version}', py_modules=[])\n"
        name = write_sdist(project, "kit", version, {"setup.py": setup}).name
        links.append(f'<a href="{name}" data-upload-time="{year}-01-01T00:00:00Z">{name}</a>')
    (project / "index.html").write_text("".join(links))
    write_tree(user.tree, {"requirements.txt": "kit\n", "train.py": ""})
    author = ["-c", "user.name=cudamend", "-c", "user.email=cudamend@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "All", "--date", "2020-01-01T00:00:00"]):
        subprocess.run(["git", *words], cwd=user.tree, check=True, capture_output=True)
    python = user.run({}, PIP_NO_INDEX="0", PIP_INDEX_URL=project.parent.as_uri())
    assert installed(python) == {"kit": "1.7"}, user.said


def test_a_pin_that_would_have_an_old_compiled_package_built_is_relaxed(user):
    user.has()
    metadata = "Metadata-Version: 2.2\nName: native\nVersion: 1.0\n"
    write_sdist(user.index, "native", "1.0", {"PKG-INFO": metadata, "setup.py": "raise SystemExit('run')\n"})
    write_wheel(user.index, "native", "2.0", tag=COMPILED)
    write_wheel(user.index, "kit", "1.0", requires=["native<=1.0"])
    write_wheel(user.index, "kit", "1.1", requires=["native"])
    python = user.run({"requirements.txt": "kit==1.0\n", "train.py": ""})
    assert installed(python) == {"kit": "1.1", "native": "2.0"}, user.said
    assert "kit==1.0 is relaxed" in user.said and "build native" not in user.said


def test_a_dependency_whose_operators_are_off_by_default_is_built_without_them(user):
    user.has()
    setup = """
        import os, setuptools
        modules = []
        if os.getenv("KIT_WITH_OPS", "0") == "1":
            from torch.utils.cpp_extension import CUDAExtension
            modules = [CUDAExtension("ops", ["ops.cu"])]
        setuptools.setup(name="kit", version="1.0", py_modules=[], ext_modules=modules)
        """
    write_sdist(user.index, "kit", "1.0", {"setup.py": setup, "ops.cu": "__global__ void op() {}\n"})
    assert installed(user.run({"requirements.txt": "kit\n", "train.py": ""})) == {"kit": "1.0"}, user.said
