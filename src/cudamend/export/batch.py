"""Writes a recipe as a script for Windows' cmd.

cmd parses a line again after it has put in a `%variable%`, but not after a `!variable!`. So the script
first stores every text that is not plain in a variable, and then uses only the second form.
"""

import re
from collections.abc import Iterator

from cudamend.errors import CudamendError
from cudamend.export.planning import Planned
from cudamend.export.recipe import Recipe, digest
from cudamend.export.shell_words import snippet
from cudamend.export.variables import Variable, name_of, pieces
from cudamend.export.windows_tools import MKL, Location, WindowsTools
from cudamend.facts.msvc import studio_of
from cudamend.systems.system import Step

_PLAIN = re.compile(r"[\w ./\\:=;,+@#$'~-]*", re.ASCII)
_NEEDS_NO_QUOTES = re.compile(r"[\w./\\-]+", re.ASCII)
_MUST_BE_FOUND = {"cuda": ("CUDA_NVCC_EXECUTABLE",), "cudnn": ("CUDNN_LIBRARY", "CUDNN_INCLUDE")}
_LONGEST_LINE = 100


def script(planned: Planned, tools: WindowsTools, name: str, patch_name: str) -> str:
    recipe, texts = planned.recipe, _Texts()
    variables = [name_of(one.variable) for one in tools.locations] + ["BUILD_VCVARS", "BUILD_JOBS"]
    usage = [
        f"Run it from the root of the source tree: {name}",
        f'Afterwards, "{name} dlls" puts the DLLs that the programs need on the PATH of your prompt.',
        f"Variables that override what was planned: {', '.join(variables)}.",
    ]
    # Written first, because it collects the texts that are stored ahead of it.
    second_half = [
        *_preparation(recipe, tools, texts),
        *_build(recipe, tools, texts),
        *snippet("subroutines.cmd").splitlines(),
    ]
    stored = [
        *(f"rem {line}".replace("%", "%%").rstrip(" ^") for line in recipe.heading(*usage)),
        "",
        *(line for location in tools.locations for line in _locate(location)),
        f'if not defined BUILD_JOBS set "BUILD_JOBS={recipe.jobs or "%NUMBER_OF_PROCESSORS%"}"',
        *(
            [f"if not defined BUILD_PYTHON_EXE {_set('BUILD_PYTHON_EXE', planned.python)}"]
            if planned.python
            else []
        ),
        *(_find_patch(patch_name) if recipe.patch.content else ()),
        *texts.definitions,
    ]
    if not all(line.isascii() for line in stored):
        remember = """for /f "tokens=2 delims=:." %%P in ('chcp') do set "CODE_PAGE=%%P\""""
        stored = [remember, "chcp 65001 >nul", *stored, "if defined CODE_PAGE chcp %CODE_PAGE% >nul"]
    lines = [
        "@echo off",
        f"rem {recipe.heading()[0]}",
        "setlocal DisableDelayedExpansion",
        *(line for line in stored if line != f"rem {recipe.heading()[0]}"),
        'if /i "%~1"=="dlls" goto dlls',
        "",
        *_visual_studio(tools),
        "",
        "setlocal EnableDelayedExpansion",
        *second_half,
        "",
        *_leave_dlls(tools, texts),
    ]
    return "".join(f"{line}\r\n" for line in lines)


class _Texts:
    """Spells texts for the second half of the script."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    @property
    def definitions(self) -> list[str]:
        return [_set(name, text) for text, name in self._names.items()]

    def text(self, text: object) -> str:
        return "".join(map(self._piece, pieces(str(text))))

    def argument(self, text: str) -> str:
        """Quoted as the C run time reads it. A doubled quote also keeps cmd inside the quotes."""
        if _NEEDS_NO_QUOTES.fullmatch(text):
            return text
        escaped = re.sub(r'(\\*)("|\Z)', lambda found: found[1] * 2 + found[2] * 2, text)
        return f'"{self.text(escaped)}"'

    def _piece(self, piece: str | Variable) -> str:
        if isinstance(piece, Variable):
            return "!CD!" if piece.name == "tree" else f"!{piece.name}!"
        if _PLAIN.fullmatch(piece):
            return piece
        return f"!{self._names.setdefault(piece, f'TEXT_{len(self._names) + 1}')}!"


def _set(name: str, text: str) -> str:
    if re.search("[\r\n]", text):
        raise CudamendError(f"a batch file cannot hold the line break in {text!r}", "Put that in a file.")
    if '"' in text:
        return f"set {name}=" + re.sub(r'["&|<>^()]', r"^\g<0>", text).replace("%", "%%")
    return f'set "{name}={text.replace("%", "%%")}"'


def _find_patch(name: str) -> Iterator[str]:
    """Beside the script, or else in the tree's root."""
    yield f'set "CHANGES=%~dp0{name.replace("%", "%%")}"'
    yield f'if not exist "%CHANGES%" {_set("CHANGES", name)}'


def _locate(location: Location) -> Iterator[str]:
    """With forward slashes, which CMake needs and Windows accepts."""
    name = name_of(location.variable)
    if location.is_assumed and location.hint:
        yield f'if not defined {name} set "{name}=%{location.hint}%"'
    yield f'if defined {name} set "{name}=%{name}:\\=/%"'
    yield f"if not defined {name} " + (
        _set(name, location.default) if location.default else f'set "{name}=%BUILD_CUDA_HOME%"'
    )


def _visual_studio(tools: WindowsTools) -> Iterator[str]:
    msvc = tools.toolchain.msvc
    studio = studio_of(msvc)
    if studio.has_installer:
        yield from snippet(
            "studio_installer.cmd", number=str(studio.number), next=str(studio.number + 1)
        ).splitlines()
        # The first toolset of a release stands for any, where the machine's is not known.
        toolset = "" if msvc == studio.first_msvc else f" -vcvars_ver=14.{msvc[1]}"
    else:
        usual = rf"%ProgramFiles(x86)%\Microsoft Visual Studio {studio.number}.0\VC\vcvarsall.bat"
        named = rf"%{studio.tools_variable}%..\..\VC\vcvarsall.bat"
        yield f'if not defined BUILD_VCVARS if defined {studio.tools_variable} set "BUILD_VCVARS={named}"'
        yield f'if not defined BUILD_VCVARS set "BUILD_VCVARS={usual}"'
        toolset = ""
    yield f'if exist "%BUILD_VCVARS%" call "%BUILD_VCVARS%" amd64{toolset}'
    warning = f"Visual Studio {studio.year} was not found; set BUILD_VCVARS to its vcvarsall.bat"
    yield f'if not exist "%BUILD_VCVARS%" echo warning: {warning}'


def _preparation(recipe: Recipe, tools: WindowsTools, texts: _Texts) -> Iterator[str]:
    landmark = texts.text(recipe.landmark)
    yield 'set "PROBLEM="'
    yield f'if not exist "{landmark}" set "PROBLEM=run this from the root of the tree, where {landmark} is"'
    for location in tools.locations:
        name = name_of(location.variable)
        message = f"!{name}! has no {location.proof}; set {name} to the right folder"
        action = f"echo warning: {message}" if location.is_assumed else f'set "PROBLEM={message}"'
        yield f'if not exist "!{name}!/{location.proof}" {action}'
    yield "if defined PROBLEM goto fail"
    if recipe.patch.content:
        path, size = recipe.patch.witness or ("", 0)
        is_applied = (
            f'for %%F in ("{texts.text(path)}") do set "SIZE=%%~zF"\nif "!SIZE!"=="{size}" goto patched\n'
        )
        yield ""
        yield from snippet("patch.cmd", witness=is_applied if path else "").splitlines()
    yield ""
    if any(location.variable == MKL for location in tools.locations):
        yield from snippet("other_mkl.cmd").splitlines()
    for name, value in tools.environment.items():
        yield f'set "{name}={texts.text(value)}"'
    for name, folders in tools.search_paths.items():
        yield f'set "{name}={texts.text(folders)};!{name}!"'


def _build(recipe: Recipe, tools: WindowsTools, texts: _Texts) -> Iterator[str]:
    folders = [texts.text(folder.replace("/", "\\")) for folder in recipe.cmake_folders]
    yield ""
    parts = " ".join(f"!{name_of(one.variable)}!" for one in tools.locations)
    yield f'set "STAMP={digest(recipe.title, recipe.steps[:1])} !CD! {parts}"'
    for folder in folders:
        yield from (f'set "FOLDER={folder}"', "call :set_aside")
    wanted = [
        name
        for part, names in _MUST_BE_FOUND.items()
        if part in ("cuda", *tools.request.libraries)
        for name in names
    ]
    for number, step in enumerate(recipe.steps, 1):
        folder = texts.text(step.folder.as_posix().replace("/", "\\"))
        yield from ("", f'pushd "{folder}"', f"call :step_{number}", 'set "STATUS=!errorlevel!"', "popd")
        failed = f"{texts.text(step.title)} failed"
        yield 'if not "!STATUS!"=="0" ' + (
            f"echo warning: {failed}" if step.optional else f'set "PROBLEM={failed}"'
        )
        for folder in folders if number == 1 else ():
            yield from (f'set "FOLDER={folder}"', *(f"call :require_found {name}" for name in wanted))
        yield "if defined PROBLEM goto fail"
    yield from (
        "exit /b 0",
        "",
        "rem Each step is a subroutine, so that the script goes on where a tool is itself a batch file.",
    )
    for number, step in enumerate(recipe.steps, 1):
        yield from (f":step_{number}", *_command(step, texts), "exit /b !errorlevel!", "")


def _command(step: Step, texts: _Texts) -> Iterator[str]:
    # nmake would take make's flags for its own.
    for name, value in (item for item in step.environment.items() if item[0] != "MAKEFLAGS"):
        yield f'set "{texts.text(name)}={texts.text(value)}"'
    program, *arguments = step.arguments
    line, *rest = map(texts.argument, [program.replace("/", "\\"), *arguments])
    for argument in rest:
        if len(line) + len(argument) > _LONGEST_LINE:
            yield f"{line} ^"
            line = " "
        line += f" {argument}"
    yield line


def _leave_dlls(tools: WindowsTools, texts: _Texts) -> Iterator[str]:
    folders = texts.text(tools.search_paths["PATH"]).replace("!", "%")
    yield from (":dlls", f'endlocal & set "PATH={folders};%PATH%"')
