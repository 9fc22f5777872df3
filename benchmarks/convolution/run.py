"""Times a legacy convolution stack under each kind of port, beside PyTorch, and prints JSON.

Needs a GPU, PyTorch, and an nvcc on PATH that finds cuDNN 8 or 9.
"""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import torch
from timing import UNTUNED, describe_machine, median_ms, time_program, time_pytorch

from cudamend import compat

HERE = Path(__file__).parent


class Layer(NamedTuple):
    channels: int
    size: int
    filters: int
    window: int = 3
    stride: int = 1
    pad: int = 1


class Workload(NamedTuple):
    layers: list[Layer]
    batch: int
    training: bool


_VGG_BLOCKS = [(3, 224, 64, 2), (64, 112, 128, 2), (128, 56, 256, 3), (256, 28, 512, 3), (512, 14, 512, 3)]
VGG = [
    Layer(filters if index else channels, size, filters)
    for channels, size, filters, depth in _VGG_BLOCKS
    for index in range(depth)
]
ALEXNET = [
    Layer(3, 227, 96, 11, 4, 0),
    Layer(96, 27, 256, 5, 1, 2),
    Layer(256, 13, 384),
    Layer(384, 13, 384),
    Layer(384, 13, 256),
]
WORKLOADS = {
    "AlexNet, batch 128, forward + backward": Workload(ALEXNET, 128, training=True),
    "VGG-16, batch 32, forward + backward": Workload(VGG, 32, training=True),
    "VGG-16, batch 1, forward": Workload(VGG, 1, training=False),
}
BUILDS = {
    "usual": ['-DPORT="hand_port.h"'],
    "best": ['-DPORT="hand_port.h"', "-DREMEMBER"],
    "cudamend": ['-DPORT="cudamend_cudnn.h"'],
}
PORTS = {
    "usual hand port": ("usual", {}),
    "best hand port": ("best", {}),
    **{port: ("cudamend", switches) for port, switches in UNTUNED.items()},
}


def build(folder: Path, name: str) -> None:
    includes = [f"-I{folder}", f"-I{Path(compat.__file__).parent / 'selftest'}"]
    command = ["nvcc", "-O2", "-arch=native", *includes, *BUILDS[name], HERE / "stack.cu", "-lcudnn"]
    subprocess.run([*command, "-o", folder / name], check=True)


def time_convolutions(title: str) -> float:
    """The same convolutions in PyTorch: no bias, and no gradient for the first layer's input."""
    workload = WORKLOADS[title]
    stack = []
    for index, layer in enumerate(workload.layers):
        module = torch.nn.Conv2d(layer.channels, layer.filters, *layer[3:], bias=False, device="cuda")
        x = torch.randn(workload.batch, layer.channels, layer.size, layer.size, device="cuda")
        stack.append((module, x.requires_grad_(index > 0), torch.randn_like(module(x))))
    modules, inputs, gradients = zip(*stack, strict=True)
    wanted = [*inputs[1:], *(module.weight for module in modules)]

    def iterate() -> None:
        with torch.set_grad_enabled(workload.training):
            outputs = [module(x) for module, x in zip(modules, inputs, strict=True)]
        if workload.training:
            torch.autograd.grad(outputs, wanted, gradients)

    return median_ms(iterate, workload.training)


def main() -> None:
    results = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cudamend_cudnn.h").write_bytes(compat.render("cudnn", ["algorithm_query"]))
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda program: build(folder, program), BUILDS))
        for title, workload in WORKLOADS.items():
            layers = "\n".join(" ".join(map(str, layer)) for layer in workload.layers)
            results[title] = {}
            for port, (program, switches) in PORTS.items():
                command = [folder / program, str(workload.batch)]
                verdicts = folder / "tuning.txt"
                results[title][port] = time_program(command, workload.training, switches, verdicts, layers)
            print(title, results[title], file=sys.stderr)
    for title, result in time_pytorch(time_convolutions, list(WORKLOADS), tuned=False).items():
        results[title]["PyTorch"] = result
    print(json.dumps({"machine": describe_machine(), "workloads": results}, indent=1))


if __name__ == "__main__":
    main()
