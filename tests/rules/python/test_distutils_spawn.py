"""Setup scripts that replace the compiler's `spawn`."""

import sys

import pytest

from support.host_tools import fails_until_fixed
from support.porting import port_tree
from support.toolkits import run

SETUP = """
    from setuptools import Extension, setup
    from setuptools.command.build_ext import build_ext
    from distutils.spawn import spawn

    class WithNvcc(build_ext):
        def build_extensions(self):
            self.compiler.spawn = self.spawn
            build_ext.build_extensions(self)

        def spawn(self, cmd, search_path=1, verbose=0, dry_run=0):
            # The place where such a script swaps in nvcc.
            spawn([*cmd, "-DREWRITTEN"], search_path, verbose, dry_run)

    setup(name="m", ext_modules=[Extension("m", ["m.c"])], cmdclass={"build_ext": WithNvcc})
    COMPILER = "nvcc"
    """


def test_the_replacement_runs_only_after_the_fix(tmp_path):
    files = {"setup.py": SETUP, "m.c": "#ifndef REWRITTEN\n#error passed over\n#endif\n"}
    fails_until_fixed(
        tmp_path, files, lambda: run(sys.executable, "setup.py", "build_ext", cwd=tmp_path), "passed over"
    )


@pytest.mark.parametrize(
    "script",
    [
        "from pexpect import spawn\nspawn('nvcc', verbose)\n",
        "from distutils.spawn import spawn\nspawn(['nvcc'], dry_run=1)\n",
        "from distutils.spawn import spawn\nspawn(['nvcc'], env=mine)\n",
        "self.compiler.spawn = quietly\n",
    ],
)
def test_other_uses_are_left(tmp_path, script):
    assert port_tree(tmp_path, {"setup.py": script}).untouched
