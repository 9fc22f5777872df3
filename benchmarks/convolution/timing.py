"""How both benchmarks time a ported program, and PyTorch."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

Result = dict[str, float]

UNTUNED = {"cudamend, no workspace lent": {"CUDAMEND_WORKSPACE_MB": "0"}, "cudamend": {}}
TUNED = {
    "cudamend --tune": {"CUDAMEND_TUNE": "1"},
    "cudamend --tune --tf32": {"CUDAMEND_TUNE": "1", "CUDAMEND_TF32": "1"},
}


def iterations(training: bool) -> int:
    return 11 if training else 101


def time_program(
    command: Sequence[str | Path],
    training: bool,
    switches: Mapping[str, str],
    verdicts: Path,
    given: str = "",
) -> Result:
    """A tuned program runs twice: it times its shapes, and then finds them in `verdicts`."""
    plain = {"CUDAMEND_TUNE": "0", "CUDAMEND_TF32": "0", "CUDAMEND_TUNE_FILE": str(verdicts)}

    def run(count: int) -> Result:
        arguments = [*command, "training" if training else "forward", str(count)]
        environment = {**os.environ, **plain, **switches}
        output = subprocess.check_output(arguments, input=given, env=environment, text=True)
        return dict(zip(("ms", "first_ms", "mib"), map(float, output.split()), strict=True))

    tuning = {"tuning_ms": run(1)["first_ms"]} if "CUDAMEND_TUNE" in switches else {}
    return run(iterations(training)) | tuning


def median_ms(iterate: Callable[[], None], training: bool) -> float:
    times = []
    for _ in range(1 + iterations(training)):
        start = time.perf_counter()
        iterate()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1000)
    return round(statistics.median(times[1:]), 3)


def time_pytorch(measure: Callable[[str], float], titles: list[str], *, tuned: bool) -> dict[str, Result]:
    """In FP32, or with cudnn.benchmark and TF32. In a fresh process, since PyTorch keeps its choices."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_time_each, measure, titles, tuned).result()


def _time_each(measure: Callable[[str], float], titles: list[str], tuned: bool) -> dict[str, Result]:
    torch.backends.cudnn.benchmark = tuned
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tuned
    results = {title: {"ms": measure(title)} for title in titles}
    print("PyTorch", results, file=sys.stderr)
    return results


def describe_machine() -> dict[str, object]:
    return {
        "gpu": torch.cuda.get_device_name(),
        "pytorch": torch.__version__,
        "pytorch_cudnn": torch.backends.cudnn.version(),
    }
