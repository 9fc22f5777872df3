"""For each call that compiles a string, a program that hands the same string to `compile_kernel`."""

import ast
from collections.abc import Iterator

from cudamend.systems.jit.slicing import slice_for
from cudamend.tree.python_code import PythonCode, argument, called_name, is_plain, keyword, literal

_CUPY_MODULES = ("cupy.RawModule", "cupy.cuda.compile_with_cache", "cupy.cuda.compiler.compile_with_cache")
# CuPy writes the kernel around these fragments, for the types of each call.
_CUPY_FRAGMENTS = ("cupy.ElementwiseKernel", "cupy.ReductionKernel")
_NVRTC_MODULES = {"cudamend_nvrtc", "pynvrtc.compiler"}


def programs(code: PythonCode) -> Iterator[tuple[int, str]]:
    """Each with its line. Where the text is not known, the program only looks for the library."""
    for call, library, source, options in _calls(code):
        name = ast.Constant(library)
        goal = ast.Call(ast.Name("compile_kernel", ast.Load()), [name], [])
        if source and is_plain(call):
            whole = ast.Call(goal.func, [name, source, options or ast.Constant(None)], [])
            cut = slice_for(code, call, whole)
            if not cut.function:
                yield call.lineno, cut.program
                continue
        yield call.lineno, ast.unparse(goal)


def has_text(program: str | None) -> bool:
    last = ast.parse(program or "pass").body[-1]
    return any(isinstance(node, ast.Call) and len(node.args) > 1 for node in ast.walk(last))


def _calls(code: PythonCode) -> Iterator[tuple[ast.Call, str, ast.expr | None, ast.expr | None]]:
    for call in code.calls("cupy.RawKernel", *_CUPY_MODULES, *_CUPY_FRAGMENTS):
        # With these, CuPy changes the text or the compiler.
        is_special = any(keyword(call, name) for name in ("backend", "jitify", "translate_cucomplex"))
        is_whole = not is_special and code.qualified(call.func) not in _CUPY_FRAGMENTS
        options = argument(call, 2 if called_name(call) == "RawKernel" else 1, "options")
        yield call, "cupy", argument(call, 0, "code") if is_whole else None, options
    for call in code.calls("pycuda.compiler.SourceModule"):
        source = argument(call, 0, "source") if not keyword(call, "include_dirs") else None
        if source and not literal(argument(call, 4, "no_extern_c")):
            opened = ast.BinOp(ast.Constant('extern "C" {\n'), ast.Add(), source)
            source = ast.BinOp(opened, ast.Add(), ast.Constant("\n}\n"))
        yield call, "pycuda", source, argument(call, 2, "options")
    if any(statement.module in _NVRTC_MODULES for statement in code.nodes(ast.ImportFrom)):
        # NVRTC only compiles. What launches the kernel must be there too.
        library = "cupy" if any(name.startswith("cupy") for name in code.imports.values()) else "ctypes"
        for call in (call for call in code.nodes(ast.Call) if called_name(call) == "Program"):
            compiles = [
                method for method, _ in code.method_calls("compile") if code.scope(method) is code.scope(call)
            ]
            is_bare = argument(call, 2, "headers") is None and not any(m.args or m.keywords for m in compiles)
            yield call, library, argument(call, 0, "src") if is_bare else None, None
