"""The networks that caffe.py times, as data."""

from typing import NamedTuple


class Convolution(NamedTuple):
    filters: int
    window: int = 3
    stride: int = 1
    pad: int = 1
    dilation: int = 1
    groups: int = 1


class Pooling(NamedTuple):
    window: int
    stride: int
    pad: int = 0
    average: bool = False


class Normalisation(NamedTuple):
    window: int = 5


class Dense(NamedTuple):
    outputs: int


Layer = Convolution | Pooling | Normalisation | Dense


class Workload(NamedTuple):
    """A ReLU follows each layer with weights but the last."""

    layers: list[Layer]
    batch: int
    size: int
    training: bool


ALEXNET: list[Layer] = [
    *(Convolution(96, 11, 4, 0), Normalisation(), Pooling(3, 2)),
    *(Convolution(256, 5, 1, 2, groups=2), Normalisation(), Pooling(3, 2)),
    *(Convolution(384), Convolution(384, groups=2), Convolution(256, groups=2), Pooling(3, 2)),
    *(Dense(4096), Dense(4096), Dense(1000)),
]
VGG: list[Layer] = [
    *(*[Convolution(64)] * 2, Pooling(2, 2)),
    *(*[Convolution(128)] * 2, Pooling(2, 2)),
    *(*[Convolution(256)] * 3, Pooling(2, 2)),
    *(*[Convolution(512)] * 3, Pooling(2, 2)),
    *(*[Convolution(512)] * 3, Pooling(2, 2)),
    *(Dense(4096), Dense(4096), Dense(1000)),
]
LARGE_FOV: list[Layer] = [
    *(*[Convolution(64)] * 2, Pooling(3, 2, 1)),
    *(*[Convolution(128)] * 2, Pooling(3, 2, 1)),
    *(*[Convolution(256)] * 3, Pooling(3, 2, 1)),
    *(*[Convolution(512)] * 3, Pooling(3, 1, 1)),
    *(*[Convolution(512, pad=2, dilation=2)] * 3, Pooling(3, 1, 1), Pooling(3, 1, 1, average=True)),
    *(Convolution(1024, pad=12, dilation=12), Convolution(1024, 1, 1, 0), Convolution(21, 1, 1, 0)),
]
WORKLOADS = {
    "AlexNet, batch 128, forward + backward": Workload(ALEXNET, 128, 227, training=True),
    "VGG-16, batch 32, forward + backward": Workload(VGG, 32, 224, training=True),
    "VGG-16, batch 1, forward": Workload(VGG, 1, 224, training=False),
    "LargeFOV, batch 10, forward + backward": Workload(LARGE_FOV, 10, 321, training=True),
}
