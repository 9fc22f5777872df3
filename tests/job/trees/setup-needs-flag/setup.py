import subprocess
import sys

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

modules = []
if "--cuda_ext" in sys.argv:
    sys.argv.remove("--cuda_ext")
    modules.append(Extension("doubler.selfcheck", ["csrc/check.cu"]))


class BuildPrograms(build_ext):
    def run(self):
        for module in self.extensions or ():
            subprocess.check_call(
                ["nvcc", "-arch=sm_60", *module.sources, "-o", module.name.replace(".", "/")]
            )


setup(
    name="doubler",
    version="1",
    packages=["doubler"],
    ext_modules=modules,
    cmdclass={"build_ext": BuildPrograms},
)
