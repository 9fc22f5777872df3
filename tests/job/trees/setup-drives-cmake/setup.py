import os
import subprocess

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

RELEASE = 3


class CMakeBuild(build_ext):
    def run(self):
        os.makedirs(self.build_temp, exist_ok=True)
        here = os.path.dirname(os.path.abspath(__file__))
        values = ["-DDOUBLER_RELEASE=%d" % RELEASE, "-DDOUBLER_OUTPUT=" + os.path.join(here, "doubler")]
        subprocess.check_call(["cmake", here] + values, cwd=self.build_temp)
        subprocess.check_call(["cmake", "--build", "."], cwd=self.build_temp)


setup(
    name="doubler",
    version=str(RELEASE),
    packages=["doubler"],
    ext_modules=[Extension("doubler.native", [])],
    cmdclass={"build_ext": CMakeBuild},
)
