"""Tiny Python packages in a local folder, and environments to install them into."""

import importlib.metadata
import io
import json
import subprocess
import sysconfig
import tarfile
import textwrap
import venv
import zipfile
from pathlib import Path

from cudamend.launch.launcher import digest_of

CUDA_SETUP = """
    import subprocess
    from setuptools import Extension, setup
    subprocess.check_call(["nvcc", "-c", "-Xcompiler", "-fPIC", "fill.cu"])
    module = Extension("fills._C", ["module.c"], extra_objects=["fill.o"], depends=["fill.o"],
                       libraries=["cudart_static", "stdc++"])
    setup(name="fills", version="1.0", packages=["fills"], ext_modules=[module], install_requires=[])
"""
CUDA_PACKAGE = {
    "setup.py": CUDA_SETUP,
    "fill.cu": "__global__ void fill(int *out) { *out = 1; }\nvoid wait() { cudaThreadSynchronize(); }\n",
    "module.c": """
        #include <Python.h>
        static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C"};
        PyMODINIT_FUNC PyInit__C(void) {
          PyObject *module = PyModule_Create(&definition);
          PyModule_AddIntConstant(module, "answer", 41);
          return module;
        }
    """,
    "fills/__init__.py": "from fills._C import answer\n",
}


def write_wheel(folder, name, version, files=None, requires=(), tag="py3-none-any", scripts=""):
    """By default, one module that knows its version."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    content = {
        **(files or {f"{name.replace('-', '_')}.py": f"version = {version!r}\n"}),
        f"{stem}.dist-info/METADATA": "\n".join(
            [*metadata, *(f"Requires-Dist: {text}" for text in requires), ""]
        ),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{stem}.dist-info/entry_points.txt": f"[console_scripts]\n{scripts}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel := folder / f"{stem}-{tag}.whl", "w") as archive:
        for path, text in {**content, record: "".join(f"{path},,\n" for path in [*content, record])}.items():
            archive.writestr(path, text)
    return wheel


def repack(name, folder):
    """The wheel of a package that is installed here."""
    found = importlib.metadata.distribution(name)
    with zipfile.ZipFile(folder / f"{name}-{found.version}-py3-none-any.whl", "w") as archive:
        for file in (file for file in found.files if file.suffix != ".pyc" and ".." not in file.parts):
            archive.write(file.locate(), str(file))


def write_torch(folder, version, cuda="13.0"):
    files = {"torch/__init__.py": "", "torch/version.py": f"__version__ = {version!r}\ncuda = {cuda!r}\n"}
    return write_wheel(folder, "torch", version, files)


def write_sdist(folder, name, version, files):
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(sdist := folder / f"{name}-{version}.tar.gz", "w:gz") as archive:
        for path, text in files.items():
            data = textwrap.dedent(text).encode()
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size, member.mtime = len(data), 1_500_000_000
            archive.addfile(member, io.BytesIO(data))
    return sdist


def user_python(root, *wheels):
    """An environment with setuptools and these."""
    venv.create(root, symlinks=True)
    packages = next(root.glob("lib/*/site-packages"))
    for pattern in ("setuptools*", "_distutils_hack", "distutils-precedence.pth"):
        for path in Path(sysconfig.get_path("platlib")).glob(pattern):
            (packages / path.name).symlink_to(path)
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(packages)
    return root / "bin/python"


def installed(python):
    """Versions by name, without setuptools."""
    code = "import importlib.metadata as m, json\n"
    code += "print(json.dumps([[d.name, d.version] for d in m.distributions()]))"
    found = json.loads(subprocess.check_output([python, "-I", "-c", code]))
    return {name: version for name, version in reversed(found) if name != "setuptools"}


def snapshot(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): digest_of(str(path)) for path in files}
