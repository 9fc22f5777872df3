"""Builds a C extension that was written for `torch.utils.ffi`, which PyTorch 1.0 removed.

`cudamend_th.h` stands in for the TH and THC headers, and `cudamend_th.py` does what they did.
Nothing is compiled against PyTorch, so a module outlives an upgrade of it.
"""

from __future__ import annotations

import json
import os
import re
import runpy
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import setuptools

_HERE = Path(__file__).resolve().parent
_INTEGER_WORDS = ("char", "short", "int", "long", "signed", "unsigned")
# For each element type of TH: its C type, and the type in which it is summed.
_ELEMENTS = {
    "Byte": ("uint8_t", "int64_t"), "Char": ("int8_t", "int64_t"), "Short": ("int16_t", "int64_t"),
    "Int": ("int32_t", "int64_t"), "Long": ("int64_t", "int64_t"),
    "Float": ("float", "double"), "Double": ("double", "double"),
}  # fmt: skip
# PyTorch used to load these for all to see, so that extensions did not link them.
_CUDA_LIBRARIES = ("cudart", "cublas", "curand", "cusparse")

_BINDING = """\
#include <Python.h>
#include <setjmp.h>
#include "cudamend_th.h"

typedef int (*cudamend_evaluator)(const char *, const char *, cudamend_th_value *);
static cudamend_evaluator cudamend_evaluate;
static __thread jmp_buf *cudamend_way_out;
static void cudamend_call(int index, cudamend_th_value *values);
__attribute__((weak)) THCState *state;

cudamend_th_value cudamend_th_eval(const char *function, const char *kinds, ...) {
  cudamend_th_value values[16];
  va_list arguments;
  int index;
  va_start(arguments, kinds);
  for (index = 1; kinds[index]; ++index) {
    if (kinds[index] == 'i') values[index].integer = va_arg(arguments, int64_t);
    else if (kinds[index] == 'd') values[index].number = va_arg(arguments, double);
    else values[index].pointer = va_arg(arguments, void *);
  }
  va_end(arguments);
  if (cudamend_evaluate(function, kinds, values) == 0) return values[0];
  if (cudamend_way_out) longjmp(*cudamend_way_out, 1);
  Py_FatalError("a TH call failed in a thread of the extension's own");
}

static int cudamend_enter(int index, cudamend_th_value *values, cudamend_evaluator evaluate) {
  jmp_buf here, *outer = cudamend_way_out;
  cudamend_evaluate = evaluate;
  cudamend_way_out = &here;
  if (setjmp(here)) {
    cudamend_way_out = outer;
    return 1;
  }
  cudamend_call(index, values);
  cudamend_way_out = outer;
  return 0;
}

static const char cudamend_runtime[] =
@runtime@;

PyMODINIT_FUNC PyInit_@name@(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "@name@", NULL, -1, NULL, NULL, NULL, NULL, NULL};
  PyObject *module = PyModule_Create(&definition), *entry = PyLong_FromVoidPtr((void *)cudamend_enter);
  PyObject *names = Py_BuildValue("{sssOsN}", "__name__", "cudamend_th", "module", module, "entry", entry);
  PyObject *code = names ? Py_CompileString(cudamend_runtime, "cudamend_th.py", Py_file_input) : NULL;
  int has_builtins = code && PyDict_SetItemString(names, "__builtins__", PyEval_GetBuiltins()) == 0;
  return has_builtins && PyEval_EvalCode(code, names, names) ? module : NULL;
}

@declarations@

static void cudamend_call(int cudamend_index, cudamend_th_value *cudamend_values) {
  switch (cudamend_index) {
@cases@
  }
}
"""


class _Type(NamedTuple):
    text: str
    kind: str
    """"integer", "number", "void", or the type that a pointer points to."""

    @property
    def field(self) -> str:
        return "pointer" if "*" in self.text else self.kind


class _Function(NamedTuple):
    name: str
    returned: _Type
    parameters: list[_Type]


class Extension:
    def __init__(
        self, name: str, base: Path, headers: list[Path], with_cuda: bool, options: dict[str, Any]
    ) -> None:
        self.name, self.base, self.headers, self.with_cuda, self.options = (
            name,
            base,
            headers,
            with_cuda,
            options,
        )
        self.module = "_" + name.rpartition(".")[2]
        self.package = base.joinpath(*name.split("."))
        self.work = base / ".cudamend_ffi" / name

    def build(self) -> None:
        distribution = setuptools.Distribution({"ext_modules": [self.distutils_extension()]})
        command: Any = distribution.get_command_obj("build_ext")
        command.build_lib = command.build_temp = str(self.work / "out")
        command.force = True
        distribution.run_command("build_ext")
        built = Path(command.get_outputs()[0])
        built.replace(self.package / built.name)

    def distutils_extension(self) -> setuptools.Extension:
        options = dict(self.options)
        binding = self.work / f"binding{options.pop('source_extension', '.c')}"
        self._write_sources(binding)
        for kernel in options.get("extra_objects", ()):
            self._compile_kernel(Path(kernel))
        # setuptools refuses to package a source that has an absolute path.
        sources = [os.path.relpath(source) for source in (binding, *options.pop("sources"))]
        for name, more in self._added_options().items():
            options[name] = [*options.get(name, ()), *more]
        return setuptools.Extension(f"{self.name}.{self.module}", sources, **options)

    def _added_options(self) -> dict[str, list[str]]:
        includes = [self.work, self.work / "TH", self.work / "THC", _HERE]
        # Old wrappers mix up pointer types, which gcc 14 refuses.
        added = {
            "include_dirs": [str(folder) for folder in includes],
            "extra_compile_args": ["-Wno-error=incompatible-pointer-types"],
            "extra_link_args": [
                flag for flag in self.options.get("extra_compile_args", ()) if "openmp" in flag
            ],
        }
        libraries = ["-lm"]
        toolkit = _toolkit()
        if self.with_cuda and not toolkit:
            raise RuntimeError(f"{self.name} needs a CUDA toolkit: put nvcc on PATH, or set CUDA_HOME")
        if toolkit and (self.with_cuda or self.options.get("extra_objects")):
            folder = toolkit / ("lib64" if (toolkit / "lib64").is_dir() else "lib")
            added["include_dirs"].append(str(toolkit / "include"))
            added["library_dirs"] = added["runtime_library_dirs"] = [str(folder)]
            present = [name for name in _CUDA_LIBRARIES[1:] if (folder / f"lib{name}.so").exists()]
            libraries += [f"-l{name}" for name in (_CUDA_LIBRARIES[0], *present, "stdc++")]
        added["extra_link_args"] += ["-Wl,--as-needed", *libraries]
        return added

    def _compile_kernel(self, target: Path) -> None:
        """For trees that leave this to their README."""
        name = target.name.partition(".")[0] + ".cu"
        sources = [target.with_name(name)] if target.with_name(name).exists() else list(self.base.rglob(name))
        toolkit = _toolkit()
        if len(sources) != 1 or not toolkit or target.suffix == ".a":
            return
        if not target.exists() or target.stat().st_mtime < sources[0].stat().st_mtime:
            flags = [f"-I{folder}" for folder in self.options.get("include_dirs", ())]
            for macro, value in self.options.get("define_macros", ()):
                flags.append(f"-D{macro}" if value is None else f"-D{macro}={value}")
            target.parent.mkdir(parents=True, exist_ok=True)
            nvcc = shutil.which("nvcc") or toolkit / "bin/nvcc"
            command = [nvcc, "-c", "-Xcompiler", "-fPIC", *flags, "-o", target, sources[0]]
            subprocess.run([str(word) for word in command], check=True)

    def _write_sources(self, binding: Path) -> None:
        declarations = "\n".join(header.read_text("utf-8-sig", "replace") for header in self.headers)
        functions = _functions(declarations)
        table = [(f.name, f.returned.kind, [each.kind for each in f.parameters]) for f in functions]
        runtime = (_HERE / "cudamend_th.py").read_text("utf-8") + f"\nexport(module, entry, {table!r})\n"
        pieces = {
            "name": self.module,
            "runtime": "\n".join(json.dumps(line) for line in runtime.splitlines(True)),
            "declarations": declarations,
            "cases": "\n".join(_case(index, function) for index, function in enumerate(functions)),
        }
        files = {binding: re.sub(r"@(\w+)@", lambda mark: pieces[mark[1]], _BINDING)}
        files[self.work.parent / ".gitignore"] = "*\n"
        for library in ("TH", "THC"):
            files.update({self.work / library / name: text for name, text in _old_headers(library).items()})
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")

    def write_package(self) -> None:
        self.package.mkdir(parents=True, exist_ok=True)
        folder = self.base
        for name in self.name.split("."):
            folder /= name
            if not (folder / "__init__.py").exists():
                (folder / "__init__.py").touch()
        start = self.package / "__init__.py"
        old = start.read_bytes()
        if not old.strip() or b"torch.utils.ffi" in old:
            start.write_text(
                f"import torch  # first, so that its CUDA libraries serve\nfrom .{self.module} import *\n"
            )


def create_extension(
    name: str,
    headers: str | Sequence[str],
    sources: Sequence[str],
    verbose: bool = True,
    with_cuda: bool = False,
    package: bool = False,
    relative_to: str = ".",
    **options: Any,
) -> Extension:
    """The arguments are those of `torch.utils.ffi.create_extension`. `options` go to setuptools."""
    base = Path(relative_to).parent.absolute()
    header_paths = [base / header for header in ([headers] if isinstance(headers, str) else headers)]
    options["sources"] = [base / source for source in sources]
    extension = Extension(name.strip("."), base, header_paths, with_cuda, options)
    extension.write_package()
    return extension


def ext_modules(cffi_modules: str | Sequence[str]) -> list[setuptools.Extension]:
    """For `setup()`, from entries such as "build.py:ffi"."""
    entries = [cffi_modules] if isinstance(cffi_modules, str) else cffi_modules
    named = [runpy.run_path(script)[name] for script, name in (entry.rsplit(":", 1) for entry in entries)]
    return [(found() if callable(found) else found).distutils_extension() for found in named]


def _toolkit() -> Path | None:
    nvcc = shutil.which("nvcc")
    named = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), nvcc and str(Path(nvcc).parents[1])]
    return next((Path(root) for root in (*named, "/usr/local/cuda") if root and Path(root).is_dir()), None)


def _functions(declarations: str) -> list[_Function]:
    """cffi read these headers with no preprocessor, so they hold plain declarations only."""
    code = re.sub(
        r'(?s)/\*.*?\*/|//[^\n]*|#[^\n]*|\bextern\s*(?:"C"\s*\{?)?|\{[^{}]*\}|\}', " ", declarations
    )
    aliases = {name: meaning for meaning, name in re.findall(r"\btypedef\s+([\w\s*]*[\s*])(\w+)\s*;", code)}
    functions = {}
    for returned, name, listed in re.findall(
        r"(?<![^;])\s*([\w\s*]*[\s*])(\w+)\s*\(([^()]*)\)\s*(?=;)", code
    ):
        parameters = [] if listed.strip() in ("", "void") else listed.split(",")
        if "..." not in listed and "typedef" not in returned:
            functions[name] = _Function(
                name, _type(returned, aliases), [_type(p, aliases) for p in parameters]
            )
    return list(functions.values())


def _type(declaration: str, aliases: dict[str, str]) -> _Type:
    words = re.findall(r"\w+|\*", declaration.partition("[")[0])
    named = [word for word in words if word not in ("const", "struct", "enum")]
    if len(named) > 1 and named[-1] not in ("*", "double", *_INTEGER_WORDS):
        words, named = words[:-1], named[:-1]
    if "[" in declaration:
        words.append("*")
    meaning = aliases.get(named[0], "").replace("*", " * ").split()
    if "*" in meaning:
        return _Type(" ".join([*meaning, *words[words.index(named[0]) + 1 :]]), named[0])
    if "*" in words:
        return _Type(" ".join(words), named[0])
    kind = (
        "number" if {"float", "double"} & {*named, *meaning} else "void" if named == ["void"] else "integer"
    )
    return _Type(" ".join(words), kind)


def _case(index: int, function: _Function) -> str:
    arguments = ", ".join(
        f"({parameter.text})cudamend_values[{place}].{parameter.field}"
        for place, parameter in enumerate(function.parameters, 1)
    )
    field = function.returned.field
    result = "" if field == "void" else f"cudamend_values[0].{field} = {'(void *)' * (field == 'pointer')}"
    return f"    case {index}: {result}{function.name}({arguments}); break;"


def _old_headers(library: str) -> dict[str, str]:
    """TH's headers by name. Those named Generate compile a generic file once for each element type."""
    topics = ("", "General", "Tensor", "TensorMath", "TensorCopy", "Storage", "StorageCopy", "Blas", "Math")
    headers = {f"{library}{topic}.h": '#include "cudamend_th.h"\n' for topic in topics}
    names = list(_ELEMENTS)
    groups = {"IntTypes": names[:5], "FloatTypes": names[5:], "AllTypes": names}
    groups.update({f"{name}Type": [name] for name in names})
    for group, members in groups.items():
        text = "".join(_instance(library, name) for name in members)
        headers[f"{library}Generate{group}.h"] = f"{text}#undef {library}_GENERIC_FILE\n"
    return headers


def _instance(library: str, name: str) -> str:
    element, total = _ELEMENTS[name]
    macros = {"real": element, "accreal": total, "Real": name, f"{library}_REAL_IS_{name.upper()}": "1"}
    if library == "THC":
        macros.update({"CReal": "Cuda", "accreal": "float"} if name == "Float" else {"CReal": f"Cuda{name}"})
    defined = "".join(f"#define {macro} {value}\n" for macro, value in macros.items())
    return f"{defined}#include {library}_GENERIC_FILE\n" + "".join(f"#undef {macro}\n" for macro in macros)
