"""Stands in for nvcc, gcc, g++ and ar: mends a command line, runs it, and records it.

A copy of this file runs from each view once for every compile, so it imports little and nothing
of cudamend. `launcher.json` beside the copy describes the toolchain. A build adds:

    CUDAMEND_STANDARD     the oldest C++ standard to allow
    CUDAMEND_RECORD       a file that gets one JSON line for each command
    CUDAMEND_TREE         the folder in which missing output folders are made
    CUDAMEND_INCLUDE      more folders to search for headers
    CUDAMEND_SEARCH_LAST  folders that nvcc searches only after the toolkit's own
    CUDAMEND_MORE         a JSON object of lists that lengthen those of `launcher.json`
    CUDAMEND_ALL_CUDA     if set, nvcc takes C++ files as CUDA
    CUDAMEND_BASE         where to look for a relative -I folder that is not in the working folder
"""

import json
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Config = dict[str, Any]

_NESTED = "CUDAMEND_INSIDE_NVCC"
_SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx|c\+\+|C|cu)")
NO_LINK = {
    "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--compile", "-dc", "--device-c", "-dw", "-ptx", "--ptx",
    "-cubin", "--cubin", "-fatbin", "--fatbin", "-cuda", "-lib", "--lib", "-dlink", "--device-link", "-r",
}  # fmt: skip
ONE_ARCH_ONLY = {"-E", "--preprocess", "-ptx", "--ptx", "-cubin", "--cubin"}
REPLACED_FOR_NVCC = {
    "-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code", "-ccbin",
    "--compiler-bindir",
}  # fmt: skip
_PATH_FLAG = re.compile(r"(-I|-L|-isystem=?|-Wl,-rpath(?:-link)?[,=]|)(/.*)")
_INCLUDE_FLAG = re.compile(r"(?:-I|-isystem=?)(.+)")
_OTHER_TOOLKIT = re.compile(r"/(?:usr/local|opt)/cud(?:a|nn)[^/]*(?:/[^/]+){0,2}?/+(include|lib64|lib)\b(.*)")
_SYSTEM_FOLDER = re.compile(r"/usr/(include|lib|lib64)(/.*)?")
_SHARED_LIBRARY = re.compile(r"[^-].*\.so(\.\d+)*")
_STANDARD = re.compile(r"(--?std=|)(c|gnu)\+\+(\w\w)")
_YEARS = {"98": 3, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}


def mend(tool: str, arguments: list[str], config: "Config", standard: int) -> list[str]:
    """The arguments that the real `tool` gets."""
    if tool == "ar" or not any(not word.startswith("-") or word == "-" for word in arguments):
        return arguments
    mended = _with_paths_redirected([_based(word) for word in arguments], config)
    mended = [_raised(word, standard) for word in mended if word != "-Wfatal-errors"]
    mended = [new for word in mended for new in _aliased(word, config)]
    sources = [word for word in arguments if _SOURCE.fullmatch(word)]
    if tool == "nvcc":
        mended = _for_nvcc(mended, config)
    elif sources and all(name.endswith(".c") for name in sources) and tool == "gcc":
        # Defaults that old C relies on. They come first, so that the tree's own flags win.
        mended = [*config["c_defaults"], *mended]
    is_cxx = tool != "gcc" or any(not name.endswith(".c") for name in sources)
    if (
        sources
        and is_cxx
        and standard > config["default_standard"]
        and not any(map(_STANDARD.fullmatch, mended))
    ):
        mended.insert(0, f"-std={'c' if tool == 'nvcc' else 'gnu'}++{standard}")
    if not os.environ.get(_NESTED):
        mended += [f"-I{folder}" for folder in _folders("CUDAMEND_INCLUDE")]
        mended += config["compile_flags"]
    if tool != "nvcc" and not NO_LINK.intersection(arguments):
        # First, or a system folder that the tree names would supply another cuDNN.
        mended = [f"-L{config['view']}/lib64", *mended, *config["link_flags"], *_own_run_paths(mended)]
    return mended


def _folders(variable: str) -> list[str]:
    return [folder for folder in os.environ.get(variable, "").split(":") if folder]


def _own_run_paths(arguments: list[str]) -> list[str]:
    """Run paths for shared libraries that the build links from folders of its own."""
    joined = [
        flag + word if flag in ("-L", "-l", "-o") else word
        for flag, word in zip(["", *arguments], arguments, strict=False)
    ]
    folders = [os.path.abspath(word[2:]) for word in joined if word.startswith("-L") and word != "-L"]
    names = [f"lib{word[2:]}.so" for word in joined if word.startswith("-l")]
    used = [folder for folder in folders if any(os.path.exists(os.path.join(folder, name)) for name in names)]
    files = (word for word in joined if _SHARED_LIBRARY.fullmatch(word) and os.path.isfile(word))
    used += (os.path.dirname(os.path.abspath(file)) for file in files)
    own = (one for one in dict.fromkeys(used) if not _SYSTEM_FOLDER.fullmatch(one) and "/stubs" not in one)
    return [word for folder in own for word in ("-Xlinker", f"-rpath={folder}")]


def _based(word: str) -> str:
    base = os.environ.get("CUDAMEND_BASE")
    if base and word.startswith("-I") and word[2:] and not os.path.isdir(word[2:]):
        return f"-I{os.path.join(base, word[2:])}"
    return word


def _with_paths_redirected(arguments: list[str], config: "Config") -> list[str]:
    result: list[str] = []
    for word in arguments:
        match = _PATH_FLAG.fullmatch(word)
        if not match:
            result.append(word)
            continue
        flag, paths = match.groups()
        separate = not flag and result[-1:] in (["-I"], ["-L"], ["-isystem"])
        if "rpath" in flag:
            # A stub on the run path would hide the driver's real library.
            kept = [
                _redirected(path, config)
                for path in paths.split(":")
                if not path.rstrip("/").endswith("/stubs")
            ]
            new = ":".join(path for path in kept if path is not None) if any(kept) else None
        else:
            new = _redirected(paths, config) if flag or separate or _OTHER_TOOLKIT.match(paths) else paths
        if new is not None:
            result.append(flag + new)
        elif separate:
            result.pop()
    return result


def _redirected(path: str, config: "Config") -> str | None:
    """Where `path` is in this toolchain. None for a system folder that must stay out of sight."""
    if os.environ.get(_NESTED):
        return path
    if (other := _OTHER_TOOLKIT.fullmatch(path)) and not re.search("/(samples|extras|nvvm)/", path):
        return f"{config['view']}/{other[1]}{other[2]}"
    if config["isolated_prefix"] and (system := _SYSTEM_FOLDER.fullmatch(path.rstrip("/"))):
        own = f"{config['isolated_prefix']}/{system[1]}{system[2]}"
        return own if system[2] and os.path.isdir(own) else None
    return path


def _raised(word: str, standard: int) -> str:
    match = _STANDARD.fullmatch(word)
    if match and (_YEARS.get(match[3]) or (int(match[3]) if match[3].isdigit() else 99)) < standard:
        return f"{match[1]}{match[2]}++{standard}"
    return word


def _aliased(word: str, config: "Config") -> list[str]:
    for pattern, names in config["library_aliases"] if word.startswith("-l") else ():
        if re.fullmatch(pattern, word[2:]):
            return [f"-l{name}" for name in names]
    return [word]


def _for_nvcc(arguments: list[str], config: "Config") -> list[str]:
    kept, words = [], iter(_with_folders_demoted(arguments))
    for word in words:
        if word in REPLACED_FOR_NVCC:
            next(words, None)
        elif word.partition("=")[0] not in REPLACED_FOR_NVCC:
            kept.append(word)
    # `-x` holds for every input, so it cannot be given beside objects or C.
    if os.environ.get("CUDAMEND_ALL_CUDA") and not any(
        word == "-x" or word.endswith((".c", ".o", ".a", ".so"))
        for before, word in zip(["", *kept], kept, strict=False)
        if before != "-o"
    ):
        kept = ["-x", "cu", *kept]
    archs = config["gencode"]
    # Code written for sm_90a does not compile for plain sm_90.
    for number in set(re.findall(r"\bcompute_(\d+)a\b|\bsm_(\d+)a\b", " ".join(arguments))):
        archs = [re.sub(rf"_({''.join(number)})\b", r"_\1a", flag) for flag in archs]
    if ONE_ARCH_ONLY.intersection(arguments):
        archs = [re.sub(r"-gencode=arch=compute_(\w+).*", r"-arch=sm_\1", archs[0])]
    return ["-ccbin", f"{config['view']}/bin/g++", *archs, *config["nvcc_flags"], *kept]


def _with_folders_demoted(arguments: list[str]) -> list[str]:
    last, result = set(map(os.path.realpath, _folders("CUDAMEND_SEARCH_LAST"))), [""]
    for word in arguments:
        separate = result[-1] in ("-I", "-isystem")
        folder = word if separate else flag[1] if (flag := _INCLUDE_FLAG.fullmatch(word)) else ""
        if last and folder and os.path.realpath(folder) in last:
            result[len(result) - separate :] = [f"-Xcompiler=-idirafter,{os.path.relpath(folder)}"]
        else:
            result.append(word)
    return result[1:]


def _output(tool: str, arguments: list[str]) -> str | None:
    if tool == "ar":
        return next((word for word in arguments if word.endswith(".a")), None)
    named = [arguments[at + 1] for at, word in enumerate(arguments[:-1]) if word in ("-o", "--output-file")]
    return named[-1] if named else None


def _make_room_for(output: str) -> None:
    """Git keeps no empty folder, so a checkout can lack one that its build writes to."""
    folder, tree = os.path.dirname(os.path.realpath(output)), os.environ.get("CUDAMEND_TREE")
    if tree and folder.startswith(os.path.realpath(tree) + os.sep) and not os.path.lexists(folder):
        os.makedirs(folder, exist_ok=True)


def _record(tool: str, arguments: list[str], command: list[str], status: int) -> None:
    output = _output(tool, arguments)
    if not {"-E", "-M", "-MM", "-fsyntax-only"}.intersection(arguments):
        entry = {
            "tool": tool,
            "directory": os.getcwd(),
            "arguments": command,
            "sources": [word for word in arguments if _SOURCE.fullmatch(word) and word != output],
            "output": output,
            "links": tool == "ar" or "-lib" in arguments or not NO_LINK.intersection(arguments),
            "removed": [word for word in arguments if word not in command],
            "added": [word for word in command[1:] if word not in arguments],
            "status": status,
        }
        # One write to a file opened for appending, so that parallel compiles do not interleave.
        with open(os.environ["CUDAMEND_RECORD"], "ab", buffering=0) as record:
            record.write(json.dumps(entry).encode() + b"\n")


def main(tool: str, arguments: list[str]) -> int:
    with open(os.path.join(os.path.dirname(__file__), "launcher.json"), encoding="utf-8") as file:
        config = json.load(file)
    for name, more in json.loads(os.environ.get("CUDAMEND_MORE", "{}")).items():
        config[name] += more
    nested = bool(os.environ.get(_NESTED))
    standard = max(int(os.environ.get("CUDAMEND_STANDARD", 0)), config["standard"])
    command = [config["tools"][tool], *mend(tool, arguments, config, standard)]
    cached = config["ccache"] and not nested and tool != "ar" and "-c" in arguments
    running = [config["ccache"], *command] if cached else command
    environment = {**config["environment"], **os.environ, **({_NESTED: "1"} if tool == "nvcc" else {})}
    if output := _output(tool, arguments):
        _make_room_for(output)
    if nested or "CUDAMEND_RECORD" not in os.environ:
        os.execve(running[0], running, environment)
    status = os.waitstatus_to_exitcode(os.waitpid(os.posix_spawn(running[0], running, environment), 0)[1])
    _record(tool, arguments, command, status)
    if status < 0:
        sys.stderr.write(
            f"{tool}: fatal error: Killed signal terminated program {tool}\n" if status == -9 else ""
        )
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
