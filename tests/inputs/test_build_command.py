"""`cudamend build` on a URL, with local repositories behind it."""

import json
import subprocess

import pytest

from support.building import cudamend
from support.repositories import HOST

FLAGS = ("--arch", "90", "--format", "json")
TREE = {
    "Makefile": "app: app.cu\n\tnvcc -Ivendor/answers app.cu -o app\n",
    "app.cu": '#include <cstdio>\n#include "answer.h"\n__global__ void k() {}\n'
    'int main(int count, char **) { if (count > 1) cudaThreadSynchronize(); std::printf("%d", ANSWER); }\n',
}


@pytest.fixture
def url(forge):
    pinned = forge.commit("answers", {"answer.h": "#define ANSWER 42\n"})
    forge.commit("answers", {"answer.h": "#define ANSWER 0\n"})
    forge.commit("net", TREE, {"vendor/answers": (f"{HOST}answers", pinned)})
    return f"{HOST}net"


@pytest.mark.toolchain
def test_asks_before_it_fetches_a_submodule_and_then_builds(here, url):
    asked = cudamend("build", url, *FLAGS)
    assert asked.returncode == 2 and "vendor/answers" in json.loads(asked.stdout)["error"]["message"]
    assert not any((here / "net/vendor/answers").iterdir())
    built = cudamend("build", url, "--yes", *FLAGS)
    assert built.returncode == 0, built.stderr
    assert subprocess.check_output(here / "net/app") == b"42"


@pytest.mark.toolchain
def test_a_dry_run_plans_and_writes_nothing(here, url):
    planned = cudamend("build", url, "--dry-run", "--into", "there", *FLAGS)
    assert json.loads(planned.stdout)["changed"] == ["app.cu"] and "vendor/answers" in planned.stderr
    assert not any(here.iterdir())


@pytest.mark.toolchain
def test_a_submodule_that_nothing_names_needs_no_consent(here, forge):
    forge.commit("net", TREE | {"answer.h": "#define ANSWER 1\n"}, {"docs/theme": (f"{HOST}gone", "1" * 40)})
    for consent, note in (("--yes", "could not be fetched"), ("--submodules", "stay empty")):
        built = cudamend("build", f"{HOST}net", consent, *FLAGS)
        assert built.returncode == 0 and note in built.stderr, built.stderr


def test_into_is_not_for_a_folder(here):
    assert "--into is for a URL" in cudamend("build", "--into", "there").stderr
