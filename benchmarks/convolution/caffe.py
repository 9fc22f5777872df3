"""Times whole networks in a ported Caffe under each switch, beside PyTorch, and prints JSON.

Usage: caffe.py PROGRAM, where PROGRAM is caffe_net.cpp linked with a Caffe that was ported with --tf32.
Needs a GPU and PyTorch.
"""

import json
import sys
import tempfile
from pathlib import Path

import torch
from networks import WORKLOADS, Convolution, Dense, Layer, Normalisation, Pooling, Workload
from timing import TUNED, UNTUNED, describe_machine, median_ms, time_program, time_pytorch


def caffe_settings(layer: Layer) -> str:
    match layer:
        case Convolution(filters, window, stride, pad, dilation, groups):
            shape = f"kernel_size: {window} stride: {stride} pad: {pad} dilation: {dilation} group: {groups}"
            return f'type: "Convolution" convolution_param {{ num_output: {filters} {shape} }}'
        case Pooling(window, stride, pad, average):
            shape = f"kernel_size: {window} stride: {stride} pad: {pad}"
            return f'type: "Pooling" pooling_param {{ pool: {"AVE" if average else "MAX"} {shape} }}'
        case Normalisation(window):
            return f'type: "LRN" lrn_param {{ local_size: {window} alpha: 0.0001 beta: 0.75 }}'
        case Dense(outputs):
            return f'type: "InnerProduct" inner_product_param {{ num_output: {outputs} }}'


def prototxt(workload: Workload) -> str:
    shape = " ".join(f"dim: {size}" for size in (workload.batch, 3, workload.size, workload.size))
    entries = [f'name: "0" type: "Input" top: "0" input_param {{ shape {{ {shape} }} }}']
    for number, layer in enumerate(workload.layers, 1):
        entries.append(f'name: "{number}" bottom: "{number - 1}" top: "{number}" {caffe_settings(layer)}')
        if number < len(workload.layers) and isinstance(layer, Convolution | Dense):
            entries.append(f'name: "relu{number}" bottom: "{number}" top: "{number}" type: "ReLU"')
    if workload.training:
        entries[-1] += " loss_weight: 1"
    return "".join(f"layer {{ {entry} }}\n" for entry in entries)


def torch_modules(layer: Layer) -> list[torch.nn.Module]:
    match layer:
        case Convolution():
            return [torch.nn.LazyConv2d(*layer, device="cuda"), torch.nn.ReLU(inplace=True)]
        case Pooling(window, stride, pad, average):
            kind = torch.nn.AvgPool2d if average else torch.nn.MaxPool2d
            return [kind(window, stride, pad, ceil_mode=True)]
        case Normalisation(window):
            return [torch.nn.LocalResponseNorm(window)]
        case Dense(outputs):
            dense = torch.nn.LazyLinear(outputs, device="cuda")
            return [torch.nn.Flatten(), dense, torch.nn.ReLU(inplace=True)]


def time_network(title: str) -> float:
    workload = WORKLOADS[title]
    modules = [module for layer in workload.layers for module in torch_modules(layer)]
    network = torch.nn.Sequential(*modules[:-1])
    images = torch.randn(workload.batch, 3, workload.size, workload.size, device="cuda")
    network(images)
    weights = list(network.parameters())

    def iterate() -> None:
        with torch.set_grad_enabled(workload.training):
            output = network(images)
        if workload.training:
            torch.autograd.grad(output.sum(), weights)

    return median_ms(iterate, workload.training)


def main() -> None:
    results = {}
    with tempfile.TemporaryDirectory() as name:
        model, verdicts = Path(name, "net.prototxt"), Path(name, "tuning.txt")
        for title, workload in WORKLOADS.items():
            model.write_text(prototxt(workload))
            results[title] = {
                port: time_program([sys.argv[1], model], workload.training, switches, verdicts)
                for port, switches in (UNTUNED | TUNED).items()
            }
            print(title, results[title], file=sys.stderr)
    for peer, tuned in (("PyTorch", False), ("PyTorch, benchmark, TF32", True)):
        for title, result in time_pytorch(time_network, list(WORKLOADS), tuned=tuned).items():
            results[title][peer] = result
    print(json.dumps({"machine": describe_machine(), "workloads": results}, indent=1))


if __name__ == "__main__":
    main()
