"""Runs in the Python that has PyTorch, from the root of the built `ffi_extension`."""

import gc
import sys
import threading
import unittest

import torch
from ops._ext import legacy

raises = unittest.TestCase().assertRaisesRegex


def check_outputs_reach_the_caller(tile, device):
    row = torch.arange(300.0, device=device)
    for output in (torch.zeros(0, device=device), torch.nn.Parameter(torch.zeros(2, 2, device=device))):
        tile(row, torch.tensor(3), 0.5, output)
        assert torch.equal(output, 0.5 * row.repeat(3, 1))


def check_fields():
    strided, output = torch.arange(10.0)[3::2], torch.zeros(0)
    legacy.tile(strided, 1, 2, output)
    assert output.tolist() == [[6, 10, 14, 18]]
    matrix = torch.rand(2, 3).t()
    described = [legacy.describe(matrix, field, 0) for field in (b"size", b"stride", b"contiguous", b"rank")]
    assert described == [3, 1, 0, 2]
    assert [legacy.describe(tensor, b"rank", 0) for tensor in (torch.zeros(0), torch.tensor(1.0))] == [0, 1]
    assert legacy.shape_of(matrix).tolist() == [3, 2]
    assert legacy.add_up([1, 2, 3], 3) == 6
    assert legacy.count_set(torch.tensor([1, 2]) > 0) == 2


def check_generic_code_and_views():
    matrix = torch.arange(6.0).reshape(2, 3).t()
    assert legacy.total_Float(matrix) == legacy.total_Double(matrix.double().contiguous()) == 15
    legacy.fill_rows(matrix)
    assert matrix.tolist() == [[0, 0], [1, 1], [2, 2]]
    grown = torch.zeros(2)
    assert legacy.after_growth(grown) == 7 and grown.shape == (1 << 20,)


def check_operations():
    a, b = torch.rand(3, 3), torch.rand(3, 3) + 1
    expected = {
        "cadd": a + 2 * b, "csub": a - 2 * b, "cmul": a * b, "cdiv": a / b, "addcmul": a + 2 * a * b,
        "clamp": a.clamp(0.25, 0.5), "addmm": 2 * a + 3 * a @ b, "transpose": a.t(), "narrow": a[:, 1:],
        "unsqueeze": a[:, None], "storage": a.flatten()[1:].view(2, 4), "view": a.view(1, 9),
        "copy": a.view(9, 1), "sum": a.sum().expand(1, 2),
    }  # fmt: skip
    for name, value in expected.items():
        result = torch.zeros(0)
        legacy.compute(name.encode(), result, a, b if name == "addmm" else b.flatten())
        torch.testing.assert_close(result, value, msg=name)


def check_errors():
    with raises(RuntimeError, "invalid argument 1: a vector is expected, not 2 dimensions"):
        legacy.tile(torch.zeros(2, 2), 1, 1, torch.zeros(0))
    with raises(RuntimeError, "expected a FloatTensor, and got a DoubleTensor"):
        legacy.total_Float(torch.zeros(2).double())
    with raises(RuntimeError, "dimension 2 out of range"):
        legacy.describe(torch.zeros(2), b"size", 2)
    with raises(RuntimeError, "shape"):
        legacy.compute(b"cmul", torch.zeros(0), torch.zeros(2), torch.zeros(3))
    with raises(TypeError, "integer"):
        legacy.tile(torch.zeros(2), 1.5, 1, torch.zeros(0))
    with raises(TypeError, "takes 1 arguments"):
        legacy.total_Float()
    with raises(TypeError, "cannot be passed as THFloatTensor"):
        legacy.total_Float(3)


def check_autograd_sees_no_change():
    leaf = torch.ones(2, 2, requires_grad=True)
    saved = leaf.exp()
    legacy.fill_rows(saved)
    saved.sum().backward()
    assert leaf.grad.tolist() == [[0, 0], [1, 1]]


def check_threads_and_leaks():
    def count_tensors():
        gc.collect()
        return sum(type(item) is torch.Tensor for item in gc.get_objects())

    def work():
        for _ in range(50):
            check_generic_code_and_views()
            with raises(RuntimeError, "a vector is expected"):
                legacy.tile(torch.zeros(2, 2), 1, 1, torch.zeros(0))
        finished.append(True)

    before, finished = count_tensors(), []
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(finished) == 3 and count_tensors() == before


def check_gpu():
    check_outputs_reach_the_caller(legacy.tile_cuda, "cuda")
    a, b = torch.rand(64, 256, device="cuda"), torch.rand(256, 32, device="cuda")
    torch.backends.cuda.matmul.allow_tf32 = True
    stream, product = torch.cuda.Stream(), a.new()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        legacy.product_cuda(a, b, product)
        torch.testing.assert_close(product, (a.double() @ b.double()).float(), rtol=2e-6, atol=0)
    assert legacy.first_cuda(a[0]) == a[0, 0].item()
    with raises(RuntimeError, "different GPUs"):
        legacy.tile_cuda(torch.zeros(2), 1, 1, a.new())


if sys.argv[1] == "cuda":
    check_gpu()
else:
    assert callable(legacy.tile_cuda)
    check_outputs_reach_the_caller(legacy.tile, "cpu")
    check_fields()
    check_generic_code_and_views()
    check_operations()
    check_errors()
    check_autograd_sees_no_change()
    check_threads_and_leaks()
