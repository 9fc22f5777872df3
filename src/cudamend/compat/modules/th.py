"""Passes PyTorch's tensors to C functions that were written for TH and THC.

`cudamend_ffi.py` compiles this text into each module that it builds. C sees a tensor as the
structure in `cudamend_th.h`, and whatever it does to one comes back here, to be done by PyTorch.
"""

from __future__ import annotations

import ctypes
import functools
import operator
import threading
import types
from typing import Any, Callable, Sequence

import torch

_DTYPES = {
    "Float": torch.float32, "Double": torch.float64, "Half": torch.float16, "Long": torch.int64,
    "Int": torch.int32, "Short": torch.int16, "Char": torch.int8, "Byte": torch.uint8,
}  # fmt: skip
# Comparisons used to give bytes.
_TYPE_NAMES = {torch.bool: "Byte", **{dtype: name for name, dtype in _DTYPES.items()}}
_ELEMENTS: dict[str, Any] = {
    "int": ctypes.c_int, "long": ctypes.c_long, "int64_t": ctypes.c_int64, "size_t": ctypes.c_size_t,
    "float": ctypes.c_float, "double": ctypes.c_double,
}  # fmt: skip
_MAX_DIMENSIONS = 25


class _Value(ctypes.Structure):
    _fields_ = (("integer", ctypes.c_int64), ("number", ctypes.c_double), ("pointer", ctypes.c_void_p))


class _Storage(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_ssize_t))


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_int64 * _MAX_DIMENSIONS), ("stride", ctypes.c_int64 * _MAX_DIMENSIONS),
        ("storage", ctypes.c_void_p), ("storageOffset", ctypes.c_ssize_t), ("elements", ctypes.c_ssize_t),
        ("type", ctypes.c_char_p), ("nDimension", ctypes.c_int), ("dimensions", ctypes.c_int),
        ("contiguous", ctypes.c_int), ("device", ctypes.c_int),
    )  # fmt: skip


_Evaluate = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.POINTER(_Value))
_Enter = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.POINTER(_Value), _Evaluate)
_handles: dict[int, _Handle] = {}
_thread = threading.local()


class _Handle:
    """A tensor that C holds, under the address of its structure and that of its storage's."""

    def __init__(self, tensor: Any) -> None:
        # TH knew nothing of autograd, so C works on an alias that has no history.
        self.tensor = torch.empty(0, dtype=tensor.dtype, device=tensor.device).set_(tensor.detach())
        self.references, self.is_reshaped = 1, False
        self.fields, self.storage = _Tensor(), _Storage()
        self.address, self.fields.storage = ctypes.addressof(self.fields), ctypes.addressof(self.storage)
        self.fields.type = type_of(tensor).encode()
        _handles[self.address] = _handles[self.fields.storage] = self
        self.geometry = self._measure()
        self._publish()

    def refresh(self) -> None:
        old, self.geometry = self.geometry, self._measure()
        if self.geometry != old:
            self.is_reshaped = True
            self._publish()
        # A storage that grew has moved, and its other views with it.
        if self.geometry[0] == old[0] and self.geometry[1] != old[1]:
            for other in list(_handles.values()):
                if other.geometry[0] == old[0]:
                    other.storage.data, other.storage.size = self.storage.data, self.storage.size

    def release(self) -> None:
        self.references -= 1
        if not self.references:
            del _handles[self.address], _handles[self.fields.storage]

    def _measure(self) -> tuple[Any, ...]:
        tensor, storage = self.tensor, _storage(self.tensor)
        memory = (storage.data_ptr(), storage.size() * storage.element_size() // tensor.element_size())
        return storage._cdata, memory, tensor.storage_offset(), tensor.shape or (1,), tensor.stride() or (1,)

    def _publish(self) -> None:
        fields, tensor = self.fields, self.tensor
        _, (self.storage.data, self.storage.size), fields.storageOffset, sizes, strides = self.geometry
        fields.size[: len(sizes)], fields.stride[: len(sizes)] = sizes, strides
        fields.dimensions, fields.elements = len(sizes), tensor.numel()
        fields.nDimension = len(sizes) if fields.elements else 0
        fields.contiguous, fields.device = (
            tensor.is_contiguous(),
            tensor.get_device() if tensor.is_cuda else -1,
        )


def _storage(tensor: Any) -> Any:
    return tensor.untyped_storage() if hasattr(tensor, "untyped_storage") else tensor.storage()


def _handle(address: int) -> _Handle:
    if address not in _handles:
        raise RuntimeError("the extension uses a tensor that it has freed")
    return _handles[address]


# What the expressions in cudamend_th.h call.


def type_of(tensor: Any) -> str:
    return ("Cuda" if tensor.is_cuda else "") + _TYPE_NAMES.get(tensor.dtype, str(tensor.dtype))


def new(kind: str, *sizes: int) -> Any:
    device = "cuda" if kind.startswith("Cuda") else "cpu"
    return resize(torch.empty(0, dtype=_DTYPES[kind.replace("Cuda", "")], device=device), *sizes)


def resize(tensor: Any, *sizes: int, strides: Sequence[int] | None = None) -> Any:
    """TH marks a dimension that is not there with -1."""
    shape = [size for size in sizes if size >= 0] or [0]
    if strides is None:
        return tensor.resize_(shape)
    return tensor.set_(_storage(tensor), tensor.storage_offset(), shape, list(strides))


def assign(result: Any, value: Any) -> None:
    result.resize_(value.shape).copy_(value)


def strides(sizes: Sequence[int], given: Sequence[int]) -> list[int]:
    """A stride of -1 asks for the one that makes its dimension contiguous."""
    result: list[int] = []
    step = 1
    for size, stride in zip(reversed(sizes), reversed(given)):
        result.insert(0, step if stride < 0 else stride)
        step = result[0] * size
    return result


def divide(a: Any, b: Any) -> Any:
    return a / b if a.is_floating_point() else torch.div(a, b, rounding_mode="trunc")


def either(source: Any, itself: Any) -> Any:
    return itself if source is None else source


def whole(tensor: Any) -> Any:
    """All of the storage that a tensor is a view of."""
    return tensor.new_empty(0).set_(_storage(tensor))


def longs(address: int | None, count: int) -> list[int] | None:
    return list((ctypes.c_int64 * count).from_address(address)) if address else None


def retain(address: int) -> None:
    _handle(address).references += 1


def free(address: int | None, copy_to: Any = None) -> None:
    if address:
        if copy_to is not None and copy_to is not _handle(address).tensor:
            copy_to.copy_(_handle(address).tensor.reshape(copy_to.shape))
        _handle(address).release()


def fail(message: int) -> None:
    raise RuntimeError(ctypes.string_at(message).decode(errors="replace"))


@functools.lru_cache(maxsize=None)
def _function(text: bytes) -> Any:
    return eval(text)


def _evaluate(text: bytes, kinds: str, values: Any) -> None:
    """`kinds` has a letter for each of `values`, of which the first is the result."""
    arguments, handles = [], []
    for index, kind in enumerate(kinds[1:], 1):
        value = values[index]
        if kind in "ts" and value.pointer:
            handles.append(_handle(value.pointer))
            arguments.append(handles[-1].tensor if kind == "t" else whole(handles[-1].tensor))
        else:
            arguments.append(value.integer if kind == "i" else value.number if kind == "d" else value.pointer)
    result = _function(text)(*arguments)
    for handle in handles:
        handle.refresh()
    if kinds[0] in "ts":
        # `newContiguous` may return its argument, and callers count on that.
        same = [handle for handle in handles if handle.tensor is result]
        handle = same[0] if same else _Handle(result)
        handle.references += bool(same)
        values[0].pointer = handle.address if kinds[0] == "t" else handle.fields.storage
    elif kinds[0] == "d":
        values[0].number = float(result)
    elif kinds[0] == "i":
        values[0].integer = int(result)
    elif kinds[0] == "p":
        values[0].pointer = result


def _answer(text: bytes, kinds: bytes, values: Any) -> int:
    try:
        _evaluate(text, kinds.decode(), values)
    except BaseException as error:
        _thread.error = error
        return 1
    return 0


_on_request = _Evaluate(_answer)


def _pointer(argument: Any, target: str, held: dict[int, _Handle], buffers: list[Any]) -> int | None:
    if isinstance(argument, torch.Tensor):
        if id(argument) not in held:
            held[id(argument)] = _Handle(argument)
            # One more than the call's own, since some wrappers free a tensor that they were only lent.
            held[id(argument)].references += 1
        return held[id(argument)].address
    if argument is None or (isinstance(argument, int) and not target.startswith("TH")):
        return argument
    if isinstance(argument, bytes) and target == "char":
        buffers.append(ctypes.create_string_buffer(argument))
    elif isinstance(argument, (list, tuple)) and target in _ELEMENTS:
        buffers.append((_ELEMENTS[target] * len(argument))(*argument))
    else:
        raise TypeError(f"a {type(argument).__name__} cannot be passed as {target} *")
    return ctypes.addressof(buffers[-1])


def _result(value: _Value, kind: str, held: dict[int, _Handle]) -> Any:
    if kind in ("integer", "number"):
        return getattr(value, kind)
    if kind.endswith("Tensor") and value.pointer:
        handle = _handle(value.pointer)
        if handle not in held.values():
            handle.release()
        return handle.tensor
    return value.pointer


def _bound(enter: Any, index: int, name: str, returned: str, kinds: Sequence[str]) -> Callable[..., Any]:
    """A kind is "integer", "number", or the type that a pointer points to."""
    value_array = _Value * (len(kinds) + 1)

    def call(*arguments: Any) -> Any:
        if len(arguments) != len(kinds):
            raise TypeError(f"{name} takes {len(kinds)} arguments, and got {len(arguments)}")
        values = value_array()
        held: dict[int, _Handle] = {}
        buffers: list[Any] = []
        try:
            for place, (kind, argument) in enumerate(zip(kinds, arguments), 1):
                if kind == "integer":
                    values[place].integer = operator.index(argument)
                elif kind == "number":
                    values[place].number = float(argument)
                else:
                    values[place].pointer = _pointer(argument, kind, held, buffers)
            if enter(index, values, _on_request):
                raise vars(_thread).pop("error")
            return _result(values[0], returned, held)
        finally:
            for argument in arguments:
                handle = held.pop(id(argument), None)
                if handle is not None:
                    _give_back(handle, argument)

    call.__name__ = call.__qualname__ = name
    return call


def _give_back(handle: _Handle, original: Any) -> None:
    if handle.is_reshaped:
        original.data = handle.tensor
    for _ in range(min(2, handle.references)):
        handle.release()


def export(module: Any, entry: int, functions: Sequence[tuple[str, str, Sequence[str]]]) -> None:
    """Gives the module its functions, and `lib` and `ffi` as cffi did."""
    bound = {
        name: _bound(_Enter(entry), index, name, returned, kinds)
        for index, (name, returned, kinds) in enumerate(functions)
    }
    library = type("Library", (types.SimpleNamespace,), {"__dir__": lambda _: list(bound)})(**bound)
    vars(module).update(
        {**bound, "__all__": list(bound), "lib": library, "ffi": types.SimpleNamespace(NULL=None)}
    )
