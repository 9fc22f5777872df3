import ctypes
import shutil
import subprocess
import zipfile

from cudamend.packages import wheels
from cudamend.verify.elf import read_elf
from support.packages import write_wheel


def library(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", path, *flags], input=source.encode(), check=True
    )
    return path


def test_a_wheel_finds_its_frameworks_libraries_in_another_environment(tmp_path):
    first, toolkit, unused = tmp_path / "first/site-packages", tmp_path / "toolkit", tmp_path / "unused"
    for folder in (first / "torch/lib", unused):
        library(folder / "libframework.so", "int part(void) { return 40; }")
    library(toolkit / "libextra.so", "int extra(void) { return 2; }")
    places = [
        f"-{flag}{folder}"
        for folder in (first / "torch/lib", unused, toolkit)
        for flag in ("L", "Wl,-rpath=")
    ]
    places.append(f"-Wl,-rpath=$ORIGIN/../../../..{first}/torch/lib")
    source = "int part(void), extra(void); int sum(void) { return part() + extra(); }"
    module = library(tmp_path / "_C.so", source, *places, "-lframework", "-lextra")
    wheel = write_wheel(tmp_path, "ops", "1.0", {"ops/inner/_C.so": module.read_bytes()})
    assert wheels.relocate(wheel, [str(first)]) == [str(toolkit)]
    second = first.rename(tmp_path / "second")
    shutil.rmtree(unused)
    zipfile.ZipFile(wheel).extractall(second)
    moved = read_elf(second / "ops/inner/_C.so")
    assert (moved.runpath or moved.rpath) == ("$ORIGIN/../../torch/lib", str(toolkit))
    assert ctypes.CDLL(str(moved.path)).sum() == 42
