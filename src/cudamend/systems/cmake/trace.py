"""What a real run of CMake did, from its trace and its cache."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cudamend.systems import conventions
from cudamend.tree.cmakelists import Call, is_true

_ADDS_SOURCES = re.compile(r"cuda_add_\w+|cuda_compile\w*|add_(library|executable)|target_sources")
_ENTRY = re.compile(r"^(?!CMAKE_)(\w+):(BOOL|STRING)=(.*)", re.M)


def trace_flags(file: str) -> list[str]:
    return ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={file}"]


@dataclass(frozen=True)
class Trace:
    calls: list[Call]
    """Only those that the tree's own files made."""
    cache: str

    @classmethod
    def read(cls, file: Path, build_folder: Path, root: Path) -> "Trace":
        calls, own = [], json.dumps(f"{root}/")[:-1]
        for line in file.read_text(errors="replace").splitlines() if file.is_file() else ():
            if own in line and line.endswith("}"):
                entry = json.loads(line)
                if entry["file"].startswith(f"{root}/") and "/CMakeFiles/" not in entry["file"]:
                    words = [word for argument in entry["args"] for word in argument.split(";")]
                    calls += [Call(entry["cmd"].lower(), words, certain=True)] if words else []
        cache = build_folder / "CMakeCache.txt"
        return cls(calls, cache.read_text(errors="replace") if cache.is_file() else "")

    @property
    def has_gpu_code(self) -> bool:
        for call in self.calls:
            is_cuda = call.name.startswith("cuda_") or any(word.endswith(".cu") for word in call.arguments)
            if _ADDS_SOURCES.fullmatch(call.name) and is_cuda:
                return True
            if call.name == "set_source_files_properties" and "CUDA" in call.arguments:
                return True
        return False

    def other_values(self) -> Iterator[tuple[str, str]]:
        """Each variable that the project offers, with a value that it could have instead."""
        offered = {
            call.arguments[0] for call in self.calls if "option" in call.name or "CACHE" in call.arguments
        }
        for name, kind, value in _ENTRY.findall(self.cache):
            if name in offered and (kind == "BOOL" or conventions.opposite(value)):
                yield name, "OFF" if is_true(value) else "ON"
            elif name in offered:
                choices = [call for call in self.calls if call.name in ("if", "elseif", "set_property")]
                words = [
                    word for call in choices if {name, value} & set(call.arguments) for word in call.arguments
                ]
                backend = conventions.gpu_backend(words)
                yield from [(name, backend)] if backend and not conventions.gpu_backend([value]) else []
