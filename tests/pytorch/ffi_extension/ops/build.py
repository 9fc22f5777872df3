import os

import torch
from torch.utils.ffi import create_extension

here = os.path.dirname(os.path.abspath(__file__))
sources, headers, objects = ["src/host.c"], ["src/host.h"], []
if torch.cuda.is_available():
    sources += ["src/device.c"]
    headers += ["src/device.h"]
    objects += [os.path.join(here, "src/tile_kernel.cu.o")]

ffi = create_extension(
    "_ext.legacy",
    headers=headers,
    sources=sources,
    relative_to=__file__,
    with_cuda=bool(objects),
    extra_objects=objects,
    include_dirs=[os.path.join(here, "src")],
    extra_compile_args=["-std=c99"],
)

if __name__ == "__main__":
    ffi.build()
