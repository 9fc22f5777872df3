"""Whether the products would start: their libraries, symbols and run paths."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cudamend.verify.loader import Closure
from cudamend.verify.model import Check
from cudamend.verify.product import Product, closures, some

# Libraries that may be absent here, each with the symbols that it would define.
_DRIVER_LIBRARIES = {"libcuda.so.1": rb"cu[A-Z]", "libnvidia-ml.so.1": rb"nvml[A-Z]"}
# `import torch` has loaded these before any extension asks for them.
_TORCH_LIBRARY = re.compile(r"lib(torch|c10|caffe2|shm)\w*\.so")
_TORCH_BRINGS = re.compile(rf"{_TORCH_LIBRARY.pattern}|lib(cu|nv|nccl)\w*\.so.*")
_TORCH_SYMBOLS = rb"_Z[A-Z]*(2at|3c10|5torch|6caffe2|8pybind11)|(_Z\d+)?THP|aoti_torch_"
_CUDA_SYMBOLS = rb"(__)?cu(da|blas|dnn|rand|sparse|fft|solver)|nvrtc|nccl"
_INTERPRETER_SYMBOLS = rb"_?Py[A-Z_]|luaL?_"

# The libraries whose first version number is the CUDA release's.
_CUDA_LIBRARY = re.compile(r"lib(?:cudart|cublas(?:Lt)?|nvrtc|nvJitLink|npp\w+)\.so\.(\d+)")
_CUDNN_LIBRARY = re.compile(r"libcudnn\w*\.so\.(\d+)")
_SMALLEST_DRIVER_BYTES = 2**20


def link_checks(products: Sequence[Product]) -> list[Check]:
    checks = {
        ("libraries", "verify-missing-library"): _libraries,
        ("symbols", "verify-undefined-symbol"): _symbols,
        ("versions", "verify-mixed-versions"): _versions,
        ("stubs", "verify-stub-on-run-path"): _stubs,
    }
    if not closures(products):
        reason = "there is no executable or shared library for this kind of machine"
        return [Check(name, "not run", reason, code) for name, code in checks]
    results = [check(products, partial(Check, name, code=code)) for (name, code), check in checks.items()]
    drivers = [name for _, one in closures(products) for name in one.missing if name in _DRIVER_LIBRARIES]
    if drivers:
        reason = f"{some(drivers)} comes with the NVIDIA driver, which this machine lacks"
        results.append(Check("driver libraries", "not run", reason, "verify-missing-library"))
    return results


def _libraries(products: Sequence[Product], result: partial[Check]) -> Check:
    faults = [fault for _, closure in closures(products) for fault in _loader_errors(closure, products)]
    if faults:
        return result("failed", some(faults, "; "))
    found = {one.elf for _, closure in closures(products) for one in closure.libraries.values()}
    return result("passed", f"the loader finds all {len(found)}")


def _loader_errors(closure: Closure, products: Sequence[Product]) -> Iterator[str]:
    for name in _unexcused(closure):
        built = next((f" (it is in {one.path.parent})" for one in products if one.name == name), "")
        yield f"{closure.missing[name].path.name} needs {name}, which the loader does not find{built}"
    for member in closure.members:
        for name, versions in member.elf.needed_versions.items():
            library = closure.libraries.get(name)
            # The loader only warns about a library that has no versions at all.
            if (
                library
                and library.elf.defined_versions
                and (lacking := versions - library.elf.defined_versions)
            ):
                yield f"{member.path.name} needs version {some(sorted(lacking))}, which {library.path} lacks"


def _unexcused(closure: Closure) -> list[str]:
    from_torch = _extends_torch(closure)
    return [
        name
        for name in closure.missing
        if name not in _DRIVER_LIBRARIES and not (from_torch and _TORCH_BRINGS.fullmatch(name))
    ]


def _extends_torch(closure: Closure) -> bool:
    elf = closure.root.elf
    return not elf.is_program and any(map(_TORCH_LIBRARY.fullmatch, elf.needed))


def _symbols(products: Sequence[Product], result: partial[Check]) -> Check:
    everyone = closures(products)
    incomplete = [name for name, closure in everyone if _unexcused(closure)]
    hosts = [closure for _, closure in everyone]
    lacks = [(name, _undefined(closure, hosts)) for name, closure in everyone if not _unexcused(closure)]
    if faults := [f"{name} leaves {some(undefined)} undefined" for name, undefined in lacks if undefined]:
        symbols = tuple(symbol for _, undefined in lacks for symbol in undefined)
        return result("failed", some(faults, "; "), names=symbols)
    if incomplete:
        return result("not run", f"a library of {some(incomplete)} is missing")
    return result("passed", "none is undefined")


def _undefined(closure: Closure, everyone: Sequence[Closure]) -> list[str]:
    elf = closure.root.elf
    scope = closure.members
    excused = [symbols for name, symbols in _DRIVER_LIBRARIES.items() if name in closure.missing]
    if not elf.is_program:
        # A library may count on whatever loads it, and any other product may open it as a plug-in.
        for other in everyone:
            may_host = other.root.elf.is_program or any(one.elf is elf for one in other.libraries.values())
            scope += other.members if may_host else [other.root]
        excused += [_INTERPRETER_SYMBOLS, _TORCH_SYMBOLS]
    if _extends_torch(closure) and any(not _TORCH_LIBRARY.fullmatch(name) for name in closure.missing):
        excused.append(_CUDA_SYMBOLS)
    supplied = re.compile(b"|".join(excused) or b"(?!)")
    wanted = {name for name in elf.imports if not supplied.match(name)}
    for member in scope:
        if wanted:
            wanted -= member.elf.exports & wanted
    return sorted(name.decode(errors="replace") for name in wanted)


def _versions(products: Sequence[Product], result: partial[Check]) -> Check:
    faults, seen = [], []
    for product in products:
        names = [*product.closure.libraries, *product.closure.missing] if product.closure else []
        compiled = {image.cuda_major: "its own kernels" for image in product.images if image.cuda_major}
        for family, pattern, majors in (("CUDA", _CUDA_LIBRARY, compiled), ("cuDNN", _CUDNN_LIBRARY, {})):
            for match in filter(None, map(pattern.match, names)):
                majors.setdefault(int(match[1]), match.string)
            seen += [f"{family} {major}" for major in majors]
            if len(majors) > 1:
                sides = " and ".join(f"{major} ({source})" for major, source in sorted(majors.items()))
                faults.append(f"{product.name} mixes {family} {sides}")
    if faults:
        return result("failed", some(faults, "; "))
    return result("passed", f"none is mixed with another{': ' if seen else ''}{some(sorted(seen))}")


def _stubs(products: Sequence[Product], result: partial[Check]) -> Check:
    faults = []
    for name, closure in closures(products):
        root = closure.root
        run_path = root.folders([*root.elf.rpath, *root.elf.runpath])
        faults += [f"{name} has {folder} on its run path" for folder in run_path if _holds_stubs(folder)]
        faults += [
            f"{name} loads the stub {one.path}"
            for library, one in closure.libraries.items()
            if _holds_stubs(one.elf.path.parent)
            or (library == "libcuda.so.1" and _is_driver_stub(one.elf.path))
        ]
    return result("failed", some(faults, "; ")) if faults else result("passed", "none is on a run path")


def _holds_stubs(folder: Path) -> bool:
    return folder.name == "stubs" and any(folder.glob("lib[cn][uv]*.so*"))


def _is_driver_stub(library: Path) -> bool:
    """WSL's driver library is as small as a stub, and forwards to Windows."""
    return library.stat().st_size < _SMALLEST_DRIVER_BYTES and "wsl" not in library.parts
