"""Looks on inside the user's program, and changes no result. Stands alone, for Python 3.8 and later.

It notes an uncaught exception, and each line of the tree that an old release computed differently.
Where the line is to be ported, it ends the process before anything can use the wrong value.
"""

from __future__ import annotations

import atexit
import functools
import importlib.util
import itertools
import json
import linecache
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

STOPPED = 75
# Frames of PyTorch that only pass an operator on.
_RELAYS = ("_tensor.py", "overrides.py", "_jit_internal.py", "_device.py", "cudamend_watcher.py")
_DIVISIONS = {"div", "div_", "divide", "__truediv__", "__itruediv__", "__idiv__", "__rdiv__", "__rtruediv__"}
_FLOOR_DIVISIONS = {"floor_divide", "floor_divide_", "__floordiv__", "__rfloordiv__", "__ifloordiv__"}
_ADDITIONS = {"add", "add_", "__add__", "__radd__", "__iadd__"}
_ARITHMETIC = _ADDITIONS | _DIVISIONS | {"sub", "__sub__", "__rsub__", "mul", "__mul__", "__rmul__"}
_CLAMPS = {"clamp", "clamp_min", "clamp_max"}
_WATCHED = _ARITHMETIC | _FLOOR_DIVISIONS | _CLAMPS | {"__invert__", "bitwise_not", "full", "interpolate"}

_orders: dict[str, Any] = {}
_seen: set[tuple[str, object, int]] = set()


def start() -> None:
    try:
        with open(os.environ["CUDAMEND_WATCH"], encoding="utf-8") as file:
            _orders.update(json.load(file))
    except (KeyError, OSError):
        return  # A process that has outlived its run.
    _note({})
    atexit.register(_note_exception)
    sys.meta_path.insert(0, _AfterImport({"torch": _watch_torch, "PIL.Image": _watch_pillow}))
    warnings.showwarning = functools.partial(_watch_warning, warnings.showwarning)


def _note(record: dict[str, Any]) -> None:
    if os.path.exists(_orders["notes"]):
        with open(_orders["notes"], "a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def _note_exception() -> None:
    """The command may send its errors to a file of its own."""
    if error := getattr(sys, "last_value", None):
        lines = traceback.format_exception(type(error), error, getattr(sys, "last_traceback", None))
        _note({"traceback": "".join(lines)})


@functools.lru_cache(maxsize=None)
def _path_in_tree(file: str) -> str | None:
    path = os.path.realpath(file)
    if not path.startswith(os.path.join(_orders["root"], "")) or not os.path.isfile(path):
        return None
    parts = os.path.relpath(path, _orders["root"]).split(os.sep)
    is_foreign = any(part.startswith((".", "cudamend_")) or part == "site-packages" for part in parts)
    return None if is_foreign else "/".join(parts)


def _see(kind: str, *, through_libraries: bool = False) -> None:
    frame: FrameType | None = sys._getframe(1)
    while frame and not _path_in_tree(frame.f_code.co_filename):
        name = os.path.basename(frame.f_code.co_filename)
        if name == "cudamend_compat.py" or not (through_libraries or name in (*_RELAYS, "warnings.py")):
            return
        frame = frame.f_back
    if not frame or kind not in _orders["kinds"] or (kind, frame.f_code, frame.f_lasti) in _seen:
        return
    _seen.add((kind, frame.f_code, frame.f_lasti))
    path = _path_in_tree(frame.f_code.co_filename)
    text = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
    if [kind, path, text] in _orders["ignored"]:
        return
    positions: Any = getattr(frame.f_code, "co_positions", tuple)()
    position = next(itertools.islice(positions, frame.f_lasti // 2, None), None)
    _note({"kind": kind, "path": path, "line": frame.f_lineno, "text": text, "position": position})
    if _orders["kinds"][kind]:
        sys.stdout.flush()
        os._exit(STOPPED)


class _AfterImport:
    """A finder that leaves the finding to the others, and calls back once a module has run."""

    def __init__(self, callbacks: dict[str, Callable[[Any], None]]) -> None:
        self._callbacks = callbacks
        self._is_asking = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self._callbacks or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec and hasattr(spec.loader, "get_filename"):
            execute = spec.loader.exec_module

            def execute_and_call_back(module: Any) -> None:
                execute(module)
                self._callbacks[name](module)

            spec.loader.exec_module = execute_and_call_back
        return spec


def _watch_warning(show: Callable[..., None], message: object, *details: Any, **more: Any) -> None:
    if str(message).startswith("overflow encountered in scalar"):
        _see("weak-scalars")
    show(message, *details, **more)


def _watch_pillow(module: Any) -> None:
    resize = module.Image.resize

    @functools.wraps(resize)
    def watched(image: Any, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) < 2 and "resample" not in keywords and image.mode not in ("1", "P"):
            _see("bicubic-resize")
        return resize(image, *arguments, **keywords)

    module.Image.resize = watched


def _watch_torch(torch: Any) -> None:
    if not hasattr(getattr(torch, "overrides", None), "TorchFunctionMode"):
        return

    def look_on(_mode: object, function: Any, _types: object, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        name = getattr(function, "__name__", "")
        if name in _WATCHED and args and isinstance(result, torch.Tensor):
            kind = _drift(torch, name, [*args], kwargs or {}, result)
            if kind:
                _see(kind, through_libraries=kind == "exact-scale")
        return result

    def before_step(optimizer: Any, *_: object) -> None:
        if any(state and getattr(weight, "grad", 0) is None for weight, state in optimizer.state.items()):
            _see("gradients-to-none", through_libraries=True)

    type("Watcher", (torch.overrides.TorchFunctionMode,), {"__torch_function__": look_on})().__enter__()
    if register := getattr(
        sys.modules.get("torch.optim.optimizer"), "register_optimizer_step_pre_hook", None
    ):
        register(before_step)


def _drift(torch: Any, name: str, args: list[Any], kwargs: dict[str, Any], result: Any) -> str | None:
    """The way in which this call's result differs from that of an old release."""
    values = [*args, *kwargs.values()]
    types = [value.dtype for value in values if isinstance(value, torch.Tensor)]
    are_whole = not any(dtype.is_floating_point or dtype.is_complex for dtype in types)
    has_float = any(isinstance(value, float) for value in values)
    if name == "interpolate":
        factor = kwargs.get("scale_factor")
        sizes = args[0].shape[2:]
        factors = factor if isinstance(factor, (list, tuple)) else [factor or 1] * len(sizes)
        is_rounded = any(size * scale % 1 for size, scale in zip(sizes, factors))
        return "exact-scale" if is_rounded and kwargs.get("recompute_scale_factor") is None else None
    if name == "full":
        return (
            "integer-fill" if result.dtype == torch.int64 and not {"dtype", "out"} & kwargs.keys() else None
        )
    if name in ("__invert__", "bitwise_not"):
        return "byte-inversion" if result.dtype == torch.uint8 else None
    if name in _FLOOR_DIVISIONS:
        return "floor-division" if "floor-division" in _orders["kinds"] and (result < 0).any() else None
    if name in _ADDITIONS and types == [torch.bool, torch.bool]:
        return "mask-sum"
    if not (are_whole and result.is_floating_point()):
        return None
    if name in _CLAMPS:
        return "clamp-promotion"
    return "type-promotion" if has_float else "true-division" if name in _DIVISIONS else None
