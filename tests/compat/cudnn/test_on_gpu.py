"""The adapters against the CPU: the shipped self-tests, faults that they must catch, and tuning."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

from cudamend import compat
from support.toolkits import run

SELFTESTS = Path(compat.__file__).parent / "selftest"
NAMES = sorted(path.stem for path in SELFTESTS.glob("cudnn/*.cu") if "rnn" not in path.stem)
MIB = 2**20


class Fault(NamedTuple):
    selftest: str
    right: str
    wrong: str
    shows_in: str


FAULTS = {
    "tf32": Fault("convolution", "(*conv, CUDNN_FMA_MATH)", "(*conv, CUDNN_DEFAULT_MATH)", "_float"),
    "accumulate": Fault(
        "version_1_convolution", "== CUDNN_RESULT_ACCUMULATE", "!= CUDNN_RESULT_ACCUMULATE", "v1_"
    ),
    "own_math": Fault("old_math", "#define CUDAMEND_OLD_MATH 1", "", "_float"),
    "variance": Fault(
        "old_batch_norm", "#define cudnnBatchNormalizationForwardTraining", "//", "running_inverse"
    ),
    "epsilon": Fault("bn_epsilon", "MIN_EPSILON 1e-5", "MIN_EPSILON 0.0", "batch_normalization"),
}


def header_for(name: str) -> str:
    """Only the parts that the self-test's first line names."""
    first_line = (SELFTESTS / f"cudnn/{name}.cu").read_text().partition("\n")[0]
    return compat.render("cudnn", first_line.split()[2:-1]).decode()


@pytest.fixture(scope="module")
def programs(gpu, tmp_path_factory) -> dict[str, Path]:
    jobs = {name: (SELFTESTS / f"cudnn/{name}.cu", header_for(name)) for name in NAMES}
    for name, fault in FAULTS.items():
        source, header = jobs[fault.selftest]
        assert header.count(fault.right) == 1
        jobs[name] = (source, header.replace(fault.right, fault.wrong))
    tuned = compat.render("cudnn", ["algorithm_query", "yielding"], tune=True).decode()
    jobs["tuning"] = (Path(__file__).with_name("tuning.cu"), tuned)
    folders = {name: tmp_path_factory.mktemp(name) for name in jobs}

    def build(name: str) -> Path:
        source, header = jobs[name]
        (folders[name] / "cudamend_cudnn.h").write_text(header)
        built = gpu.nvcc("-O2", "-I.", f"-I{SELFTESTS}", source, "-lcudnn", "-o", name, cwd=folders[name])
        assert built.returncode == 0, built.stdout
        return folders[name] / name

    with ThreadPoolExecutor() as pool:
        return dict(zip(jobs, pool.map(build, jobs), strict=True))


def passes(program: Path, *arguments: str, **environment: str) -> str:
    ran = run(program, *arguments, cwd=program.parent, **{"CUDAMEND_TUNE_FILE": os.devnull, **environment})
    print(ran.stdout)
    assert ran.returncode == 0 and "RESULT" in ran.stdout
    return ran.stdout


def errors(output: str) -> dict[str, tuple[float, float]]:
    rows = re.findall(r"^RESULT (\S+) (\S+) (\S+)$", output, re.M)
    return {name: (float(error), float(limit)) for name, error, limit in rows}


class Memory(NamedTuple):
    largest: int
    peak_per_gpu: int
    left_over: int
    surplus: int
    """The most that a pool held beyond its workspace."""
    timings: int


def tuning(programs: dict[str, Path], scenario: str, **environment: str) -> Memory:
    output = passes(programs["tuning"], scenario, **environment)
    return Memory(*map(int, output.rpartition("MEMORY")[2].split()))


@pytest.mark.parametrize("name", NAMES)
def test_matches_the_cpu(programs, name):
    passes(programs[name])


@pytest.mark.parametrize("name", ["convolution", "old_convolution", "version_1_convolution"])
def test_matches_the_cpu_when_tuned(programs, name):
    passes(programs[name], CUDAMEND_TUNE="1")


def test_tf32_is_switched_on_at_run_time(programs):
    results = errors(passes(programs["convolution"], CUDAMEND_TF32="1"))
    assert max(error for name, (error, _) in results.items() if name.endswith("_float")) > 2e-5


@pytest.mark.parametrize("name", FAULTS)
def test_selftest_catches(programs, name):
    ran = run(programs[name], cwd=programs[name].parent)
    failed = [operation for operation, (error, limit) in errors(ran.stdout).items() if error > limit]
    assert ran.returncode == 1
    assert failed and all(FAULTS[name].shows_in in operation for operation in failed), ran.stdout


@pytest.mark.parametrize(
    "scenario", ["threads", "streams", "accumulating", "five_by_five", "sliced", "resetting"]
)
def test_tuning_computes_the_same_and_frees_everything(programs, scenario):
    memory = tuning(programs, scenario)
    assert 0 < memory.largest <= 1024 * MIB
    assert memory.left_over == 0
    assert memory.surplus <= 32 * MIB


@pytest.mark.parametrize(("each", "total"), [(8, 16), (64, 4)])
def test_tuning_keeps_within_its_caps(programs, each, total):
    memory = tuning(
        programs, "streams", CUDAMEND_WORKSPACE_MB=str(each), CUDAMEND_WORKSPACE_TOTAL_MB=str(total)
    )
    assert 0 < memory.largest <= each * MIB
    assert memory.peak_per_gpu <= total * MIB


@pytest.mark.parametrize(
    ("scenario", "environment"),
    [("no_memory", {}), ("captured", {}), ("overwriting", {"CUDAMEND_WORKSPACE_MB": "0"})],
)
def test_tuning_does_without_a_workspace(programs, scenario, environment):
    assert tuning(programs, scenario, **environment).largest == 0


@pytest.mark.parametrize("tf32", ["0", "1"])
def test_every_engine_matches_the_cpu(programs, tf32):
    results = errors(passes(programs["tuning"], "engines", CUDAMEND_TF32=tf32))
    assert len(results) == 3 * 2, "a pass or a type has no engine"


def test_a_shape_is_timed_once(programs, tmp_path):
    file = tmp_path / "tuning.txt"

    def timings(**environment: str) -> int:
        return tuning(programs, "accumulating", CUDAMEND_TUNE_FILE=str(file), **environment).timings

    assert timings() > 0
    assert timings() == 0
    assert timings(CUDAMEND_TF32="1") > 0
    file.write_text(re.sub(r" .*", " 99 0 99;", file.read_text()))
    assert timings() > 0


def test_by_default_a_workspace_is_lent_and_every_run_computes_the_same(programs):
    first, second = (passes(programs["tuning"], "asking", CUDAMEND_TUNE="0") for _ in range(2))
    memory = Memory(*map(int, first.rpartition("MEMORY")[2].split()))
    assert first == second
    assert memory.largest > 0 and memory.left_over == memory.timings == 0


def test_a_cap_of_zero_lends_nothing(programs):
    assert tuning(programs, "asking", CUDAMEND_TUNE="0", CUDAMEND_WORKSPACE_MB="0").largest == 0


@pytest.mark.parametrize("scenario", ["yielding", "yielding_busy"])
def test_the_workspace_yields_to_the_program(programs, scenario):
    assert tuning(programs, scenario, CUDAMEND_TUNE="0").left_over == 0
