"""A machine as JSON: `doctor` writes it there, and `--machine FILE` reads it here."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch, parse_arch
from cudamend.machine.add_ons import AddOn
from cudamend.machine.gpus import Gpu
from cudamend.machine.programs import Compiler
from cudamend.machine.survey import Machine
from cudamend.machine.toolkits import Toolkit
from cudamend.machine.windows import Mkl
from cudamend.versions import Version, dotted, parse_version

_ADD_ONS = ("cudnn", "nccl")
_HINT = "Write it on the other machine with `cudamend doctor --format json > FILE`."


def driver_text(driver: Version) -> str:
    """As NVIDIA writes it: 535.54.03."""
    return ".".join(f"{number:02}" for number in driver)


def as_json(machine: Machine) -> dict[str, object]:
    return {
        "platform": machine.platform,
        "jetson": machine.is_jetson,
        "glibc": machine.glibc and dotted(machine.glibc),
        "driver": machine.driver and driver_text(machine.driver),
        "compat_cuda": machine.compat_cuda and dotted(machine.compat_cuda),
        "gpus": [
            {"name": one.name, "arch": str(one.arch), "memory_mib": one.memory_mib} for one in machine.gpus
        ],
        "toolkits": [
            {
                "root": str(one.root),
                "version": dotted(one.version),
                "missing": list(one.missing),
                "nvcc": one.nvcc and str(one.nvcc),
                "include_dirs": list(map(str, one.include_dirs)),
                "library_dirs": list(map(str, one.library_dirs)),
            }
            for one in machine.toolkits
        ],
        **{name: [_add_on_json(one) for one in machine.add_ons if one.name == name] for name in _ADD_ONS},
        "compilers": [
            {"cc": str(one.cc), "cxx": str(one.cxx), "version": dotted(one.version)}
            for one in machine.compilers
        ],
        "msvc": list(map(dotted, machine.msvc)),
        "mkl": [
            {
                "root": str(one.root),
                "version": one.version and dotted(one.version),
                "headers": one.has_headers,
            }
            for one in machine.mkl
        ],
    }


def read_machine(path: Path) -> Machine:
    """Only `gpus` and `toolkits` must be there, so that a file can be written by hand."""
    try:
        return _machine(json.loads(path.read_bytes()))
    except OSError as error:
        reason = str(error.strerror)
    except KeyError as error:
        reason = f"it lacks the key {error}"
    except (CudamendError, ValueError) as error:
        reason = str(error)
    except (TypeError, AttributeError):
        reason = "a value has the wrong type"
    raise CudamendError(f"{path} does not describe a machine: {reason}", _HINT)


def _machine(data: dict[str, Any]) -> Machine:
    if data.get("schema", 1) != 1:
        raise ValueError(f"its schema is {data['schema']}, and this release reads 1")
    return Machine(
        gpus=tuple(
            Gpu(str(one.get("name", "GPU")), _arch(one), one.get("memory_mib")) for one in data["gpus"]
        ),
        driver=_optional_version(data.get("driver"), "driver"),
        compat_cuda=_optional_version(data.get("compat_cuda"), "CUDA"),
        toolkits=tuple(map(_toolkit, data["toolkits"])),
        add_ons=tuple(_add_on(name, one) for name in _ADD_ONS for one in data.get(name, ())),
        compilers=tuple(
            Compiler(Path(one["cc"]), Path(one["cxx"]), parse_version(str(one["version"]), "gcc"))
            for one in data.get("compilers", ())
        ),
        glibc=_optional_version(data.get("glibc"), "glibc"),
        is_jetson=bool(data.get("jetson")),
        platform=str(data.get("platform", "linux")),
        msvc=tuple(parse_version(str(one), "MSVC") for one in data.get("msvc", ())),
        mkl=tuple(
            Mkl(
                Path(one["root"]),
                _optional_version(one.get("version"), "MKL"),
                bool(one.get("headers", True)),
            )
            for one in data.get("mkl", ())
        ),
    )


def _arch(gpu: dict[str, Any]) -> Arch:
    return parse_arch(str(gpu.get("arch") or gpu["name"]))


def _toolkit(data: dict[str, Any]) -> Toolkit:
    root, missing = Path(data["root"]), tuple(map(str, data.get("missing", ())))
    return Toolkit(
        root,
        (*parse_version(str(data["version"]), "CUDA"), 0)[:2],
        None if "nvcc" in missing else Path(data.get("nvcc") or root / "bin/nvcc"),
        _paths(data.get("include_dirs", [root / "include"])),
        _paths(data.get("library_dirs", [root / "lib64"])),
        missing,
    )


def _add_on_json(add_on: AddOn) -> dict[str, object]:
    return {
        "header": str(add_on.header),
        "library": str(add_on.library),
        "header_version": dotted(add_on.version),
        "library_version": add_on.library_version and dotted(add_on.library_version),
        "cuda_major": add_on.cuda_major,
    }


def _add_on(name: str, data: dict[str, Any]) -> AddOn:
    return AddOn(
        name,
        Path(data["header"]),
        Path(data["library"]),
        parse_version(str(data["header_version"]), name),
        _optional_version(data.get("library_version"), name),
        int(data["cuda_major"]) if data.get("cuda_major") else None,
    )


def _optional_version(text: object, product: str) -> Version | None:
    return parse_version(str(text), product) if text else None


def _paths(texts: Iterable[str | Path]) -> tuple[Path, ...]:
    return tuple(map(Path, texts))
