"""`Program` of the package pynvrtc, on the NVRTC that PyTorch, CuPy or a CUDA toolkit brings."""

from __future__ import annotations

import ctypes
import ctypes.util
import functools
import os
import sys
from pathlib import Path
from typing import Any, Iterator, Sequence, Union

_Text = Union[str, bytes]


class ProgramException(Exception):
    def get_message(self) -> str:
        return str(self)


class Program:
    def __init__(
        self,
        src: _Text,
        name: _Text = "default_program",
        headers: Sequence[_Text] = (),
        include_names: Sequence[_Text] = (),
        lib_name: str = "",
    ) -> None:
        self._source = (_encoded(src), _encoded(name), len(headers), _array(headers), _array(include_names))
        self._nvrtc = _library(lib_name)

    def compile(self, options: Sequence[_Text] = ()) -> str:
        """The PTX."""
        program = ctypes.c_void_p()
        if self._nvrtc.nvrtcCreateProgram(ctypes.byref(program), *self._source):
            raise ProgramException("NVRTC could not create the program")
        try:
            if self._nvrtc.nvrtcCompileProgram(program, len(options), _array(options)):
                raise ProgramException(self._text(program, "nvrtcGetProgramLog"))
            return self._text(program, "nvrtcGetPTX")
        finally:
            self._nvrtc.nvrtcDestroyProgram(ctypes.byref(program))

    def _text(self, program: ctypes.c_void_p, getter: str) -> str:
        size = ctypes.c_size_t()
        getattr(self._nvrtc, f"{getter}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(self._nvrtc, getter)(program, text)
        return text.value.decode(errors="replace")


def _encoded(text: _Text) -> bytes:
    """Old releases of pynvrtc took bytes, and the last one takes text."""
    return text.encode() if isinstance(text, str) else text


def _array(texts: Sequence[_Text]) -> Any:
    return (ctypes.c_char_p * len(texts))(*map(_encoded, texts))


def _folders() -> Iterator[Path]:
    """The wheels come first: what PyTorch or CuPy was installed with suits this machine's driver."""
    for entry in map(Path, sys.path):
        yield from sorted(entry.glob("nvidia/*/lib"))
        yield entry / "torch/lib"
    toolkits = [sys.prefix, os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    for root in filter(None, toolkits):
        yield from (Path(root, name) for name in ("lib64", "lib", "bin"))


@functools.lru_cache(maxsize=None)
def _library(name: str) -> ctypes.CDLL:
    patterns = ("libnvrtc.so*", "libnvrtc-????????.so*", "nvrtc64_*0.dll")
    found = next((file for folder in _folders() for each in patterns for file in folder.glob(each)), None)
    if name or not found:
        name = name or ctypes.util.find_library("nvrtc") or ""
        if not name:
            raise ProgramException("NVRTC is not installed: set CUDA_HOME to a CUDA toolkit")
        return ctypes.CDLL(name)
    # NVRTC opens this by its bare name, which succeeds once it is loaded.
    for builtins in found.parent.glob("*nvrtc-builtins[.6]*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(found))
