"""Fits a command line to the toolchain and the policy. A part of the launcher, under the same limits."""

import os
import re

from cudamend.launch.options import (
    NO_LINK,
    SUFFIXES,
    Option,
    linked_files,
    parse,
    sources_of,
    values_of,
    words_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Config = dict[str, Any]

NESTED = "CUDAMEND_INSIDE_NVCC"
_RUN_PATH = re.compile(r"(-Wl,-rpath(?:-link)?[,=])(/[^,]*)")
_OTHER_TOOLKIT = re.compile(
    r"/(?:usr/local|opt)/cud(?:a|nn)(?:[-_.]?v?\d[^/]*)?(?:/[^/]+){0,2}?/+(include|lib64|lib)(/.*|)"
)
_SYSTEM_FOLDER = re.compile(r"/usr/(include|lib|lib64)(/.*)?")
# gcc's, which nvcc refuses or misreads as its own -m and -O.
_HOST_FLAG = re.compile(
    r"-(m(?!axrreg|32|64)[a-z].*|f(?!atbin|orward-|device-|random-seed)[A-Za-z].*|O(fast|[gsz])|g(gdb\d?|\d)"
    r"|W(?!no-deprecated-[dg]|reorder|default-stream|ext-lambda|missing-launch)[a-z].*|W"
    r"|pthread|pipe|pedantic.*|rdynamic|static-lib.*)"
)
_STANDARD = re.compile(r"(c|gnu)\+\+(\w\w)")
_HOST_STANDARD = re.compile(r"""(?<![\w-])"?(?:--?std=(?:c|gnu)\+\+(\w\w)|-ansi\b)"?[ ,]*""")
# The first would hide errors that the next round must see. The second is clang's, and names gcc's default.
_DROPPED = re.compile(r"(?:-Wfatal-errors|-stdlib=libstdc\+\+)[ ,]*")
_NO_ABI = re.compile(r"--?abi(?:-compile)?=no[ ,]*")
_YEARS = {"98": 3, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}


def mend(tool: str, arguments: "list[str]", config: "Config", policy: "Config") -> "list[str]":
    """The arguments that the real `tool` gets."""
    asked = list(parse(tool, arguments))
    if tool == "ar" or not values_of(asked, ""):
        return arguments
    asked = _with_one_standard(asked) if tool == "nvcc" else asked
    sources, names = sources_of(asked), {option.name for option in asked}
    own = [policy.get("standards", {}).get(in_tree(name, policy), 0) for name in sources]
    standard = max([config["standard"], policy.get("standard", 0), *own])
    options = [new for option in asked for new in _rewritten(option, config, policy, standard)]
    is_c = tool == "gcc" and all(name.endswith(".c") for name in sources)
    before, after = [], []
    if sources and is_c:
        # Defaults that old C relies on. They come first, so that the tree's own flags win.
        before += config["c_defaults"]
    elif sources and standard > config["default_standard"] and "-std" not in names:
        before.append("-std={}++{}".format("c" if tool == "nvcc" else "gnu", standard))
    if not os.environ.get(NESTED):
        is_cxx = sources and not any(name.endswith(".c") for name in sources)
        before += [word for name in policy.get("included_first", ()) if is_cxx for word in ("-include", name)]
        after += ["-I" + os.path.join(policy["tree"], folder) for folder in policy.get("include_dirs", ())]
        after += [*config["compile_flags"], *policy.get("compile_flags", ())]
    if any(in_tree(name, policy) in policy.get("warned", ()) for name in sources):
        after.append("-Xcompiler=-Wno-error" if tool == "nvcc" else "-Wno-error")
    if tool == "nvcc":
        return before + _for_nvcc(options, config, policy) + after
    after += filter(None, (policy.get("dialects", {}).get(in_tree(name, policy)) for name in sources))
    if not names & NO_LINK:
        # First, or a system folder that the tree names would supply another cuDNN.
        before.insert(0, "-L{}/lib64".format(config["view"]))
        after += _early_libraries(options)
        # The host's side of a kernel launch has needed the C++ library since CUDA 13.
        if tool == "gcc" and any("cudart" in word for word in words_of(options)):
            after += ["-Wl,--push-state,--as-needed", "-lstdc++", "-lm", "-Wl,--pop-state"]
        after += ["-no-pie"] if policy.get("no_pie") and "-shared" not in names else []
        after += [*policy.get("link_flags", ()), *config["link_flags"], *_own_run_paths(options)]
    return before + words_of(options) + after


def in_tree(path: str, policy: "Config") -> str:
    return os.path.relpath(os.path.realpath(path), os.path.realpath(policy.get("tree", "/")))


def _with_one_standard(options: "list[Option]") -> "list[Option]":
    """nvcc's front end has a standard of its own, and cannot read what the host's made for another."""
    host_flags = " ".join(values_of(options, "-Xcompiler"))
    years = [year or "98" for year in _HOST_STANDARD.findall(host_flags)]
    kept = [new for option in options for new in _without(option, "-Xcompiler", _HOST_STANDARD)]
    if not years or values_of(options, "-std"):
        return kept
    value = "c++{}".format(max(11, _year(years[-1])))
    return [Option("-std", value, ["-std=" + value]), *kept]


def _year(spelling: str) -> int:
    return _YEARS.get(spelling) or int(re.sub(r"\D", "9", spelling))


def _without(option: Option, name: str, flag: "re.Pattern[str]") -> "list[Option]":
    """For an option that hands a list of flags on."""
    if option.name != name or not flag.search(option.value):
        return [option]
    rest = flag.sub("", option.value).rstrip(" ,")
    return [option.with_value(rest)] if rest.strip("\"' ,") else []


def _early_libraries(options: "list[Option]") -> "list[str]":
    """Linkers now drop a library that stands before all that needs it, so it is named again."""
    first_input = next(place for place, option in enumerate(options) if not option.name)
    is_plain = not any(
        "-B" in option.name or "whole-archive" in option.name for option in options[:first_input]
    )
    return words_of([option for option in options[:first_input] if option.name == "-l" and is_plain])


def _rewritten(option: Option, config: "Config", policy: "Config", standard: int) -> "list[Option]":
    """What takes the place of one option. Nothing does where it must go."""
    name, value = option.name, option.value
    run_path = _RUN_PATH.fullmatch(name)
    if (
        _DROPPED.fullmatch(name)
        or name in ("-Xopencc", "-host-compilation")
        or option.words == ["-lcublas_device"]
    ):
        return []
    if name == "-Xcompiler":
        return _without(option, name, _DROPPED)
    if name == "-Xptxas":
        return _without(option, name, _NO_ABI)
    if name == "-std":
        match = _STANDARD.fullmatch(value)
        if match and _year(match.group(2)) < standard:
            return [option.with_value("{}++{}".format(match.group(1), standard))]
    if name == "-l":
        for pattern, libraries in [*config["library_aliases"], *policy.get("aliases", ())]:
            if re.fullmatch(pattern, value):
                return [Option(name, library, [name + library]) for library in libraries]
    if name in ("-I", "-L", "-isystem") or (not name and _OTHER_TOOLKIT.fullmatch(value)):
        path = _redirected(_based(value, policy) if name == "-I" else value, config, policy)
        return [] if path is None else [option.with_value(path)]
    if run_path:
        # A stub on the run path would hide the driver's real library.
        real = [path for path in run_path.group(2).split(":") if not path.rstrip("/").endswith("/stubs")]
        kept = [path for path in (_redirected(path, config, policy) for path in real) if path is not None]
        return [Option(name, None, [run_path.group(1) + ":".join(kept)])] if any(kept) else []
    return [option]


def _based(folder: str, policy: "Config") -> str:
    """ninja runs in a folder of its own, where a path that is relative to `setup.py` leads nowhere."""
    bases = (os.path.realpath(os.path.join(policy["tree"], base)) for base in policy.get("bases", ()))
    around = [base for base in bases if (os.getcwd() + os.sep).startswith(base + os.sep)]
    return os.path.join(max(around, key=len), folder) if around and not os.path.isdir(folder) else folder


def _redirected(path: str, config: "Config", policy: "Config") -> "str | None":
    """Where `path` is in this toolchain. None for a folder that must stay out of sight."""
    hidden = (os.path.join(policy["tree"], name) for name in policy.get("passed_over", ()))
    if any(os.path.realpath(folder) == os.path.realpath(path) for folder in hidden):
        return None
    if os.environ.get(NESTED) or path.startswith(policy.get("tree", "\0") + os.sep):
        return path
    other, system = _OTHER_TOOLKIT.fullmatch(path), _SYSTEM_FOLDER.fullmatch(path.rstrip("/"))
    if other and not re.search("/(samples|extras|nvvm)/", path):
        return "{}/{}{}".format(config["view"], *other.groups())
    if system and config["isolated_prefix"]:
        own = "{}/{}{}".format(config["isolated_prefix"], *system.groups())
        return own if system.group(2) and os.path.isdir(own) else None
    return path


def _for_nvcc(options: "list[Option]", config: "Config", policy: "Config") -> "list[str]":
    last = {os.path.realpath(os.path.join(policy["tree"], name)) for name in policy.get("searched_last", ())}
    # nvcc applies `-x` to every input, wherever it stands; ccache only to those that follow.
    language = [option for option in options if option.name == "-x"]
    has_only_cxx = not any(name.endswith((".c", ".o", ".a", ".so")) for name in values_of(options, ""))
    forwards = any("-forward-unknown" in option.name for option in options)
    kept = words_of(language) or (["-x", "cu"] if policy.get("all_cuda") and has_only_cxx else [])
    for option in options:
        if option.name in ("-I", "-isystem") and os.path.realpath(option.value) in last:
            kept.append("-Xcompiler=-idirafter," + os.path.relpath(option.value))
        elif option.name not in ("-x", "-gencode", "-arch", "-code", "-ccbin", "-dlto"):
            kept += _as_nvcc_takes(option, forwards)
    flags = [*config["nvcc_flags"], *policy.get("nvcc_flags", ())]
    return ["-ccbin", config["view"] + "/bin/g++", *_architectures(options, config["gencode"]), *flags, *kept]


def _as_nvcc_takes(option: Option, forwards: bool) -> "list[str]":
    word = option.words[0]
    if option.name == "-std":
        return option.with_value(option.value.replace("gnu++", "c++")).words
    if forwards and not word.startswith(("-m", "-O", "-Werror")):
        return option.words
    if word.startswith("-Wl,"):
        return ["-Xlinker", word[len("-Wl,") :]]
    is_hosts = _HOST_FLAG.fullmatch(word) and not option.value
    return ["-Xcompiler", word.replace(",", "\\,")] if is_hosts else option.words


def _architectures(options: "list[Option]", gencode: "list[str]") -> "list[str]":
    names, asked = (
        {option.name for option in options},
        " ".join(values_of(options, "-gencode", "-arch", "-code")),
    )
    # Code written for sm_90a does not compile for plain sm_90.
    for number in set(re.findall(r"_(\d+)a\b", asked)):
        gencode = [re.sub(r"_{}\b".format(number), r"\g<0>a", flag) for flag in gencode]
    first = re.sub(r"-gencode=arch=compute_(\w+).*", r"-arch=sm_\1", gencode[0])
    if names & {"-E", "-ptx", "-cubin"}:
        return [first]
    if "-dlto" not in names and "lto_" not in asked:
        return gencode
    # nvcc takes -dlto beside -gencode only while it links; a compile asks for lto_90 in place of sm_90.
    if names & set(SUFFIXES):
        return [flag.replace("code=sm_", "code=lto_") for flag in gencode]
    return ["-dlto", *([first] if sources_of(options) else [flag for flag in gencode if "code=sm_" in flag])]


def _own_run_paths(options: "list[Option]") -> "list[str]":
    """From the product, so that a copied tree loads its own libraries; and absolute, as builds move it."""
    shared = [name for name in linked_files(options) if re.search(r"\.so(\.\d+)*$", name)]
    folders = dict.fromkeys(
        os.path.realpath(os.path.dirname(name)) for name in shared if os.path.isfile(name)
    )
    own = [folder for folder in folders if not _SYSTEM_FOLDER.fullmatch(folder) and "/stubs" not in folder]
    home = os.path.realpath(os.path.dirname([*values_of(options, "-o"), "a.out"][0]))
    paths = ["$ORIGIN/" + os.path.relpath(folder, home) for folder in own if "/lib64" not in folder] + own
    return [word for path in paths if ":" not in path for word in ("-Xlinker", "-rpath=" + path)]
