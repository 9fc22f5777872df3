"""`cudamend fetch`, then `build --offline` with every source gone."""

import hashlib
import json
import shutil
import subprocess

import pytest

from support.building import KERNEL, cudamend
from support.channel import serving
from support.porting import write_tree
from support.repositories import HOST

pytestmark = pytest.mark.toolchain

FLAGS = ("--arch", "90", "--format", "json")
PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(app LANGUAGES CXX CUDA)
include(FetchContent)
FetchContent_Declare(tens GIT_REPOSITORY {host}tens GIT_TAG {commit})
FetchContent_Declare(notes URL {archive} URL_HASH SHA256={digest})
FetchContent_MakeAvailable(tens notes)
add_executable(app app.cu)
target_include_directories(app PRIVATE ${{tens_SOURCE_DIR}} vendor/ones)
"""
PROGRAM = """
#include <cstdio>
#include "tens.h"
#include "ones.h"
__global__ void k() {}
int main() { std::printf("%d", TENS + ONES); }
"""


def test_builds_from_what_was_fetched_alone(here, forge, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tens = forge.commit("tens", {"tens.h": "#define TENS 40\n"})
    forge.commit("tens", {"tens.h": "#define TENS 0\n"})
    ones = forge.commit("ones", {"ones.h": "#define ONES 2\n"})
    with serving() as server:
        path = "/linux-64/small-1.0-0.tar.bz2"
        digest = hashlib.sha256(server.files[path]).hexdigest()
        project = PROJECT.format(host=HOST, commit=tens, archive=server.url + path, digest=digest)
        files = {"CMakeLists.txt": project, "app.cu": PROGRAM}
        forge.commit("net", files, {"vendor/ones": (f"{HOST}ones", ones)})
        fetched = cudamend("fetch", f"{HOST}net", "--yes", *FLAGS)
    assert fetched.returncode == 0, fetched.stderr
    assert json.loads(fetched.stdout)["downloads"] == ["notes", "tens"] and not (here / "net/build").exists()
    for name in ("net", "tens", "ones"):
        shutil.rmtree(forge.home / name)
    built = cudamend("build", f"{HOST}net", "--offline", *FLAGS, CUDAMEND_CHANNEL=server.url)
    assert built.returncode == 0, built.stderr + built.stdout
    assert subprocess.check_output(here / "net/build/app") == b"42"


def test_what_was_not_fetched_is_named_and_never_asked_for(here, tmp_path):
    write_tree(here, {"Makefile": "app: a.cu\n\tnvcc a.cu -o app\n", "a.cu": KERNEL})
    with serving() as server:
        variables = {"CUDAMEND_HOME": str(tmp_path / "cache"), "CUDAMEND_CHANNEL": server.url}
        for source in (".", f"{server.url}/linux-64/small-1.0-0.tar.bz2"):
            failed = cudamend("build", source, "--offline", "--yes", "--cuda", "12.1", *FLAGS, **variables)
            assert failed.returncode == 2 and "cudamend fetch" in json.loads(failed.stdout)["error"]["remedy"]
        assert server.served == []
