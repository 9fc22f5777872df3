"""Reads the command lines of nvcc, gcc and ar. A part of the launcher, under the same limits."""

import os
import re
import shlex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_GCC_VALUED = (
    "-o -I -L -l -D -U -x -include -imacros -isystem -idirafter -iquote -isysroot -MF -MT -MQ -Xlinker"
    " -Xassembler -Xpreprocessor -T -u -z -e -B -wrapper --param --sysroot -std"
).split()
# nvcc's options that take a value, as `short=long`; and the long names of the switches that matter here.
_NVCC_VALUED = (
    "o=output-file include=pre-include l=library D=define-macro U=undefine-macro I=include-path"
    " isystem=system-include L=library-path odir=output-directory MF=dependency-output ccbin=compiler-bindir"
    " MT=dependency-target-name arbin=archiver-binary ldir=libdevice-directory target-dir=target-directory"
    " Xcompiler=compiler-options Xlinker=linker-options Xarchive=archive-options Xptxas=ptxas-options"
    " Xnvlink=nvlink-options t=threads arch=gpu-architecture code=gpu-code gencode=generate-code m=machine"
    " rdc=relocatable-device-code e=entries optf=options-file O=optimize x std cudart cudadevrt dopt Xcudafe"
    " Xopencc=opencc-options host-compilation"
    " Xfatbin Xcicc split-compile keep-dir run-args default-stream maxrregcount ftz prec-div prec-sqrt fmad"
    " Werror diag-error diag-suppress diag-warn time ftemplate-depth ftemplate-backtrace-limit"
).split()
_NVCC_SWITCHES = (
    "c=compile dc=device-c dw=device-w dlink=device-link E=preprocess M=generate-dependencies ptx cubin"
    " fatbin cuda lib link lineinfo dlto=dlink-time-opt lto ltoir MM=generate-nonsystem-dependencies"
    " MD=generate-dependencies-with-compile MMD=generate-nonsystem-dependencies-with-compile"
).split()
_JOINED = re.compile(r"(-isystem|-MF|-[ILlDU])(.+)", re.S)
_JOINED_FOR_GCC = re.compile(r"(-[ox])(.+)", re.S)
SUFFIXES = {
    "-c": ".o", "-dc": ".o", "-dw": ".o", "-S": ".s",
    "-ptx": ".ptx", "-cubin": ".cubin", "-fatbin": ".fatbin",
}  # fmt: skip
QUERIES = {"-E", "-M", "-MM", "-fsyntax-only"}
NO_LINK = {"-cuda", "-lib", "-dlink", "-r", *SUFFIXES, *QUERIES}
SOURCE = re.compile(r".*\.(c|cc|cpp|cxx|c\+\+|C|cu)", re.S)
_NVCC_WARNING = re.compile("(-Werror=)?(all-|cross-|reorder|deprecated-d|default-|missing-launch|ext-lambda)")
_DEEPEST_RESPONSE_FILE = 8


class Option:
    """`name` is the short spelling, and empty for an input. `words` are as the build wrote them."""

    def __init__(self, name: str, value: "str | None", words: "list[str]") -> None:
        self.name, self.value, self.words = name, value or "", words

    def with_value(self, value: str) -> "Option":
        last = self.words[-1]
        return Option(self.name, value, [*self.words[:-1], last[: len(last) - len(self.value)] + value])


def _short_names(table: "list[str]") -> "dict[str, str]":
    pairs = [entry.partition("=")[::2] for entry in table]
    return {name: "-" + short for short, long in pairs for name in ("-" + short, "--" + (long or short))}


def _with_levels(arguments: "list[str]") -> "list[str]":
    """gcc's bare `-O` means `-O1`. nvcc would take the next word for its level."""
    following = [*arguments[1:], ""]
    return [
        "-O1" if word == "-O" and not following[place].isdigit() else word
        for place, word in enumerate(arguments)
    ]


def parse(tool: str, arguments: "list[str]", depth: int = 0) -> "Iterator[Option]":
    """Joins each option with its value, splits nvcc's lists, and opens response files."""
    is_nvcc = tool == "nvcc"
    valued = _short_names(_NVCC_VALUED) if is_nvcc else {name: name for name in _GCC_VALUED}
    switches = _short_names(_NVCC_SWITCHES) if is_nvcc else {}
    if is_nvcc and not any(map(_NVCC_WARNING.match, arguments)):
        del valued["-Werror"]  # gcc's, which takes no value.
    words = iter(_with_levels(arguments) if is_nvcc else arguments)
    for word in words:
        head, equals, tail = word.partition("=")
        joined = _JOINED.fullmatch(word) or (not is_nvcc and _JOINED_FOR_GCC.fullmatch(word))
        if word in valued:
            value = next(words, None)
            option = Option(valued[word], value, [word] if value is None else [word, value])
        elif equals and head in valued:
            option = Option(valued[head], tail, [word])
        elif joined and word not in switches:
            option = Option(joined.group(1), joined.group(2), [word])
        elif word.startswith("-") and word != "-":
            option = Option(switches.get(word, word), None, [word])
        else:
            option = Option("", word, [word])
        files = option.value.split(",") if option.name == "-optf" else [word[1:]] if word[:1] == "@" else []
        if files and all(map(os.path.isfile, files)) and depth < _DEEPEST_RESPONSE_FILE:
            for name in files:
                yield from parse(tool, shlex.split(text_of(name)), depth + 1)
        elif is_nvcc and option.name in ("-I", "-isystem", "-L", "-l") and "," in option.value:
            yield from (Option(option.name, item, [option.name, item]) for item in option.value.split(","))
        else:
            yield option


def text_of(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return file.read()


def values_of(options: "list[Option]", *names: str) -> "list[str]":
    return [option.value for option in options if option.name in names]


def words_of(options: "list[Option]") -> "list[str]":
    return [word for option in options for word in option.words]


def sources_of(options: "list[Option]") -> "list[str]":
    has_language = any(language != "none" for language in values_of(options, "-x"))
    return [name for name in values_of(options, "") if SOURCE.fullmatch(name) or has_language]


def linked_files(options: "list[Option]") -> "list[str]":
    """The inputs, and the libraries that `-l` finds in the folders that the build itself names."""
    files = values_of(options, "")
    for name in values_of(options, "-l"):
        names = [name[1:]] if name.startswith(":") else ["lib{}.so".format(name), "lib{}.a".format(name)]
        places = (os.path.join(folder, file) for folder in values_of(options, "-L") for file in names)
        files += [path for path in places if os.path.isfile(path)][:1]
    return files


def outputs_of(tool: str, options: "list[Option]") -> "list[str]":
    if tool == "ar":
        # The first word says what to do, and only these operations write an archive.
        operation, *rest = words_of(options) or [""]
        return [name for name in rest if name.endswith(".a")][:1] if re.search("[qr]", operation) else []
    names, folder = [option.name for option in options], ["", *values_of(options, "-odir")][-1]
    suffix = next((SUFFIXES[name] for name in names if name in SUFFIXES), None)
    stems = (os.path.splitext(os.path.basename(name))[0] for name in sources_of(options))
    default = [stem + suffix for stem in stems] if suffix else ["a_dlink.o" if "-dlink" in names else "a.out"]
    return [os.path.join(folder, name) for name in values_of(options, "-o")[-1:] or default]


def dependency_file(options: "list[Option]", outputs: "list[str]") -> "str | None":
    """Where the command itself lists the headers that it reads."""
    passed_on = (re.match(r"-Wp,(?:.*,)?-MM?D,([^,]+)", option.name) for option in options)
    named = values_of(options, "-MF") + [match.group(1) for match in passed_on if match]
    if named or not (outputs and {"-MD", "-MMD"} & {option.name for option in options}):
        return named[-1] if named else None
    return os.path.splitext(outputs[0])[0] + ".d"


def listed_in(listing: str) -> "list[str]":
    text = text_of(listing) if os.path.isfile(listing) else ""
    words = re.findall(r"(?:\\[ #]|[^\s\\])+", re.sub(r"(?m)^\S.*?:(\s|$)", " ", text))
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]
