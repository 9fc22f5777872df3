"""Small trees, each of which stands for a kind of build. All make a program `selfcheck` with GPU code."""

import shutil
import sys
from pathlib import Path

import pytest

from support.building import build, cudamend
from support.toolkits import run

pytestmark = pytest.mark.toolchain

TREES = Path(__file__).with_name("trees")


@pytest.fixture
def built(tmp_path):
    def build_copy(name, *flags):
        report = build(shutil.copytree(TREES / name, tmp_path, dirs_exist_ok=True), {}, *flags)
        assert report["ok"], report["said"]
        [program] = [tmp_path / path for path in report["artifacts"] if Path(path).name == "selfcheck"]
        assert b"sm_90" in program.read_bytes()
        return report

    return build_copy


def runs_of_make(root):
    return (root / ".cudamend/build.log").read_text().count("$ cd ")


def test_a_namesake_in_another_folder_is_left_alone(built):
    assert set(built("submake-same-name")["changed"]) & {"util.cpp", "a/util.cpp"} == {"a/util.cpp"}


def test_two_files_of_one_name_are_both_mended(built):
    assert "convert/convert" in built("two-mains")["artifacts"]


def test_a_race_for_a_generated_header_changes_no_toolchain(built):
    assert built("make-race", "-j2")["recoveries"] == ["going on, now that net.pb.h has been generated"]


def test_an_included_file_of_any_name_is_ported_and_the_standard_stays(built):
    report = built("throw-in-def-file")
    assert report["recoveries"] == ["porting what the scan missed"] and "flag.cpp" not in report["changed"]


def test_one_round_mends_every_file(built, tmp_path):
    built("six-faults")
    assert runs_of_make(tmp_path) == 2


def test_an_edit_of_a_generated_file_goes_to_its_template(built):
    assert set(built("endless-regenerated")["changed"]) & {"version.cpp", "version.cpp.in"} == {
        "version.cpp.in"
    }


@pytest.mark.parametrize(
    ("name", "switch"),
    [("make-patsubst", "USE_CUDA=1"), ("make-call", "WITH_CUDA=1"), ("cmake-set-if", "-DUSE_CUDA=ON")],
)
def test_a_switch_that_reading_cannot_see_is_turned_on(built, name, switch):
    assert switch in built(name)["commands"][0]


def test_a_function_that_nothing_calls_needs_nothing(built):
    for report in (
        built("cmake-uncalled-function"),
        build(TREES / "cmake-uncalled-function", {}, "--dry-run"),
    ):
        assert (report["apt"], report["install"]) == (None, [])


def test_a_setup_script_that_drives_cmake_is_the_build(built):
    [command] = built("setup-drives-cmake", "--python", sys.executable)["commands"]
    assert command[1] == "setup.py"


def test_a_setup_script_gets_the_flag_that_turns_cuda_on(built):
    assert built("setup-needs-flag", "--python", sys.executable)["commands"][0][-1] == "--cuda_ext"


def test_no_recipe_image_script_or_vendored_makefile_runs(built, tmp_path):
    built("stray-steps")
    assert not list(tmp_path.rglob("STRAY_RAN"))


@pytest.mark.parametrize("name", ["autotools", "meson", "scons"])
def test_other_build_systems_come_with_their_tools(built, tmp_path, name):
    [program] = [tmp_path / path for path in built(name)["artifacts"]]
    linked = program.stat().st_mtime_ns
    assert run(program, cwd=tmp_path).stdout == "selfcheck ok\n"
    assert build(tmp_path)["ok"] and program.stat().st_mtime_ns == linked
    assert build(tmp_path, {}, "--arch", "80")["ok"] and b"sm_80" in program.read_bytes()


@pytest.mark.parametrize(
    "name", ["options-file", "quoted-list-item", "late-language-flag", "script-from-root"]
)
def test_builds_with_nothing_to_mend(built, tmp_path, name):
    assert built(name)["recoveries"] == []
    assert cudamend("verify", tmp_path).returncode == 0
