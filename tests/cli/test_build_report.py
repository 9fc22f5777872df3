from types import SimpleNamespace

import pytest

from cudamend.cli import build_report
from cudamend.job.outcome import Outcome
from cudamend.settings import Settings
from cudamend.toolchain.request import Request
from support.building import PLANNED
from support.porting import write_tree


def report(root, *artifacts, libraries=(), fixed=()):
    for path in artifacts:
        write_tree(root, {path: ""}).joinpath(path).chmod(0o644 if path.endswith(".whl") else 0o755)
    outcome = Outcome(SimpleNamespace(toolchain=PLANNED), Request((), libraries), log=root / "log")
    outcome.artifacts = sorted(artifacts)
    outcome.fixed = [SimpleNamespace(code=code, fix="safe") for code in fixed]
    return build_report.as_text(outcome, root, Settings())


def test_the_trees_own_products_come_before_those_of_fetched_dependencies(tmp_path):
    text = report(tmp_path, "build/_deps/a/gen", "build/server")
    assert text.index("build/server") < text.index("_deps") and f"Run it:     {tmp_path}/build/server" in text


@pytest.mark.parametrize(("libraries", "is_offered"), [(("cudnn",), True), ((), False)])
def test_tuning_is_offered_only_to_a_build_with_cudnn(tmp_path, libraries, is_offered):
    text = report(tmp_path, "net", libraries=libraries, fixed=["cudnn-algorithm-query"])
    assert ("Go faster" in text) == is_offered


def test_a_wheel_is_what_to_install(tmp_path):
    text = report(tmp_path, "build/tool", "dist/m-1-cp311.whl")
    assert (
        f"pip install --force-reinstall --no-deps {tmp_path}/dist/m-1-cp311.whl" in text
        and "Run it" not in text
    )
