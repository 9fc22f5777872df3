"""Finds, in the output of `make -n`, the compiles whose sources the launcher may merge."""

import math
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

from cudamend.launch.options import NO_LINK, SOURCE, Option, parse, values_of
from cudamend.launch.shortcuts.batch_plan import Batch, Member
from cudamend.launch.shortcuts.merging import FEWEST, MOST, shared_flags
from cudamend.systems.make.dry_run import commands_in

_LARGEST = 3 * MOST
# These name files or symbols after the source, or leave work to the link.
_UNFIT = (
    "-rdc", "-dc", "-dlto", "-flto", "-x", "-odir", "-keep", "--keep", "-save-temps", "--coverage",
    "-fprofile", "-ftest-coverage", "-gsplit-dwarf", "-Wp,", "-m32",
)  # fmt: skip


def batches_in(
    listing: str, makefiles: str, folder: Path, compilers: Collection[Path], jobs: int
) -> list[Batch]:
    """Only for `compilers`, and only for objects that the listing shows to be linked together, always.

    Merging changes the order in which static objects are constructed. An author who names the files in
    `makefiles` may have chosen that order, so those stay apart.
    """
    if "Entering directory" in listing:
        return []
    lines = list(dict.fromkeys(commands_in(listing)))
    words = [_words(line) for line in lines]
    mentions = defaultdict[str, list[int]](list)
    for number, line in enumerate(words):
        for word in dict.fromkeys(line):
            mentions[word].append(number)
    named = set(re.findall(r"([\w+-]+)\.(?:o|cu|cc|cpp|cxx)\b", makefiles))
    kinds = defaultdict[tuple[object, ...], list[Member]](list)
    for number, line in enumerate(words):
        command = _first_command(line)
        if not command or Path(command[0]) not in compilers or {"$", "`"} & set(lines[number]):
            continue
        options = list(parse(Path(command[0]).name, command[1:]))
        if not _is_plain_compile(options):
            continue
        source, output = values_of(options, "")[0], values_of(options, "-o")[-1]
        users = tuple(other for other in mentions[output] if other != number)
        # An archive hands out its objects one by one, so a link must show that they go together.
        links = [words[other] for other in users if Path(words[other][0]).name != "ar"]
        if links and all(map(_is_link, links)) and Path(source).stem not in named:
            member = Member(os.path.realpath(folder / source), os.path.realpath(folder / output), command[1:])
            kind = (command[0], Path(source).suffix, tuple(shared_flags(options)), users)
            kinds[kind].append(member)
    return [
        Batch(str(folder), Path(str(kind[0])).name, members)
        for kind, alike in kinds.items()
        for members in _cut(sorted(alike), jobs)
    ]


def _cut(members: list[Member], jobs: int) -> list[list[Member]]:
    """So that each job gets some."""
    size = math.ceil(len(members) / max(jobs, math.ceil(len(members) / _LARGEST)))
    parts = (members[start : start + size] for start in range(0, len(members), size))
    return [part for part in parts if len({member.source for member in part}) == len(part) >= FEWEST]


def _is_plain_compile(options: list[Option]) -> bool:
    names, inputs = {option.name for option in options}, values_of(options, "")
    is_one_source = len(inputs) == 1 and SOURCE.fullmatch(inputs[0]) and not inputs[0].endswith(".c")
    return (
        bool(is_one_source) and {"-c", "-o"} <= names and not any(name.startswith(_UNFIT) for name in names)
    )


def _is_link(words: list[str]) -> bool:
    tool, *arguments = _first_command(words) or [""]
    is_compiler = Path(tool).name in ("gcc", "g++", "c++", "nvcc")
    return is_compiler and not NO_LINK & {option.name for option in parse(Path(tool).name, arguments)}


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line.replace(" 2>", " >"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return line.split()  # A quote that goes on in the next line.


def _first_command(words: list[str]) -> list[str]:
    return list(takewhile(lambda word: word[:1] not in "();<>|&" or not word, words))
