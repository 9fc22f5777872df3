"""Merged files and precompiled headers, through a real view and real compilers."""

import json
import os

import pytest

from support.building import KERNEL, build
from support.porting import write_tree
from support.toolkits import run

pytestmark = pytest.mark.toolchain

MAKEFILE = """\
selfcheck: main.cpp all.o
\tg++ $^ -o $@
all.o: all.cudamend-list.cpp $(wildcard *.h) {sources}
\tg++ -O1 -c $< -o $@
"""
# Each tree has the functions a, b and c, and what they return when each file is compiled alone.
HARMLESS = {
    f"{name}.cpp": f'#include "shared.h"\nint {name}() {{ return twice({number}) * !!*__FILE__; }}\n'
    for number, name in enumerate("abc")
}
HARMLESS["shared.h"] = "#pragma once\ninline int twice(int value) { return 2 * value; }\n"
C = {"c.cpp": "int c() { return 0; }\n"}
TREES = {
    "macro": (
        {
            "a.cpp": "#define SIZE 1\nint a() { return SIZE; }\n",
            "b.cpp": "#ifndef SIZE\n#define SIZE 2\n#endif\nint b() { return SIZE; }\n",
        },
        "1 2 0",
    ),
    "static name": (
        {
            "a.cpp": "static int size = 1;\nint a() { return size; }\n",
            "b.cpp": "static int size = 2;\nint b() { return size; }\n",
        },
        "1 2 0",
    ),
    "overload": (
        {
            "a.cpp": "static int pick(int) { return 1; }\nint a() { return pick(0); }\n",
            "b.cpp": "static int pick(double) { return 2; }\nint b() { return pick(0); }\n",
        },
        "1 2 0",
    ),
    "overload of a library": (
        {
            "a.cpp": "#include <math.h>\nint a() { return 1; }\n",
            "b.cpp": "#include <cmath>\nint b() { return sizeof(sqrt(1.f)); }\n",
        },
        "1 8 0",
    ),
    "using directive": (
        {
            "a.cpp": "#include <cmath>\nusing namespace std;\nint a() { return 1; }\n",
            "b.cpp": "#include <cmath>\nint b() { return sizeof(sqrt(1.f)); }\n",
        },
        "1 8 0",
    ),
    "variable of a header": (
        {
            "count.h": "#pragma once\nstatic int calls;\n",
            "a.cpp": '#include "count.h"\nint a() { return ++calls; }\n',
            "b.cpp": '#include "count.h"\nint b() { return ++calls; }\n',
        },
        "1 1 0",
    ),
    "variable of a header's static function": (
        {
            "count.h": "#pragma once\nstatic inline int count() { static int calls; return ++calls; }\n",
            "a.cpp": '#include "count.h"\nint a() { return count(); }\n',
            "b.cpp": '#include "count.h"\nint b() { return count(); }\n',
        },
        "1 1 0",
    ),
    "member of a template": (
        {
            "box.h": "#pragma once\ntemplate <class T> struct Box { int size(); };\n",
            "a.cpp": '#include "box.h"\ntemplate <class T> int Box<T>::size() { return 1; }\n'
            "int a() { return Box<char>().size(); }\n",
            "b.cpp": '#include "box.h"\nint b() { return Box<int>().size(); }\n',
            "d.cpp": '#include "box.h"\ntemplate <> int Box<int>::size() { return 2; }\n',
        },
        "1 2 0",
    ),
    "generated file": (
        {"a.cpp": '#line 7 "grammar.y"\nint a() { return 1; }\n', "b.cpp": "int b() { return 2; }\n"},
        "1 2 0",
    ),
    "pragma": (
        {
            "a.cpp": "#pragma pack(1)\nint a() { return 1; }\n",
            "b.cpp": "int b() { struct { char first; int second; } pair; return sizeof pair; }\n",
        },
        "1 8 0",
    ),
    "macro that configures a library": (
        {
            "a.cpp": "#define _GLIBCXX_USE_CXX11_ABI 0\n#include <string>\n"
            "int a() { return sizeof(std::string); }\n",
            "b.cpp": "#include <string>\nint b() { return sizeof(std::string); }\n",
        },
        "8 32 0",
    ),
}


def listed_tree(root, files):
    sources = sorted(name for name in files if name.endswith(".cpp"))
    main = "#include <cstdio>\nint a(), b(), c();\n"
    main += 'int main() { int first = a(), second = b(); printf("%d %d %d", first, second, c()); }\n'
    listed = "\n".join(["#error", *(str(root / name) for name in sources)])
    makefile = MAKEFILE.format(sources=" ".join(sources))
    return files | {"Makefile": makefile, "main.cpp": main, "all.cudamend-list.cpp": listed}


def compiles(root):
    """The names of the sources of each compile on record."""
    entries = map(json.loads, (root / ".cudamend/commands.jsonl").read_text().splitlines())
    return [sorted(map(os.path.basename, entry["sources"])) for entry in entries if "-c" in entry["asked"]]


def test_files_that_share_only_a_header_are_compiled_as_one(tmp_path):
    report = build(tmp_path, listed_tree(tmp_path, HARMLESS), "-j2")
    assert report["ok"], report["said"]
    assert compiles(tmp_path) == [["a.cpp", "b.cpp", "c.cpp"]]
    assert run("./selfcheck", cwd=tmp_path).stdout == "0 2 4"
    database = json.loads((tmp_path / "compile_commands.json").read_text())
    assert all(entry["file"] in entry["arguments"] for entry in database if entry["file"].endswith("b.cpp"))

    write_tree(tmp_path, {"b.cpp": "int b() { return 7; }\n"})
    assert build(tmp_path, {}, "-j2")["ok"]
    made = {path: path.stat().st_mtime_ns for path in tmp_path.glob("all.parts/[ac]-*.o")}
    write_tree(tmp_path, {"b.cpp": "int b() { return 8; }\n"})
    assert build(tmp_path, {}, "-j2")["ok"]
    assert run("./selfcheck", cwd=tmp_path).stdout == "0 8 4"
    assert made == {path: path.stat().st_mtime_ns for path in tmp_path.glob("all.parts/[ac]-*.o")} != {}


@pytest.mark.parametrize("kind", TREES)
def test_nothing_leaks_from_one_file_to_the_next(tmp_path, kind):
    files, expected = TREES[kind]
    report = build(tmp_path, listed_tree(tmp_path, files | C), "-j2")
    assert report["ok"] and not report["recoveries"], report["said"]
    assert run("./selfcheck", cwd=tmp_path).stdout == expected


def test_files_that_a_macro_would_reach_are_merged_with_each_other(tmp_path):
    part = "#ifndef SIZE\n#define SIZE 2\n#endif\nint {}() {{ return SIZE; }}\n"
    files = {f"{name}.cpp": part.format(name) for name in "bc"} | {"a.cpp": TREES["macro"][0]["a.cpp"]}
    assert build(tmp_path, listed_tree(tmp_path, files), "-j2")["ok"]
    assert ["b.cpp", "c.cpp"] in compiles(tmp_path)
    assert run("./selfcheck", cwd=tmp_path).stdout == "1 2 2"


def test_an_error_in_a_merged_file_is_told_of_its_own_source(tmp_path):
    files = HARMLESS | {"b.cpp": "int b() { return nowhere; }\n"}
    report = build(tmp_path, listed_tree(tmp_path, files), "-j2")
    assert (
        not report["ok"]
        and "b.cpp:1:18: error" in report["said"]
        and ".cudamend-merged" not in report["said"]
    )


LONG_BEGINNING = "".join(
    f"#include <{name}>\n" for name in ("regex", "random", "future", "iostream", "filesystem")
)


def objects_of(root, *flags):
    """Each file defines a macro of its own before the header that they share."""
    part = '#define NUMBER {0}\n#include "common.h"\nint part{0}() {{ return NUMBER; }}\n'
    files = {f"part{number}.cpp": part.format(number) for number in range(3)}
    files["common.h"] = LONG_BEGINNING
    files["main.cu"] = KERNEL
    files["Makefile"] = (
        "selfcheck: main.cu part0.o part1.o part2.o\n\tnvcc $^ -o $@\n%.o: %.cpp\n\tg++ -MMD -c $< -o $@\n"
    )
    report = build(root, files, "-j1", *flags, CCACHE_DISABLE="1")
    assert report["ok"], report["said"]
    return [[(root / f"part{number}.{suffix}").read_bytes() for suffix in "od"] for number in range(3)]


def test_a_precompiled_header_gives_the_objects_and_lists_of_a_plain_build(tmp_path):
    plain = objects_of(tmp_path / "plain", "--plain")
    assert objects_of(tmp_path / "fast") == plain
    taken = [(tmp_path / name / ".cudamend/commands.jsonl").read_text() for name in ("plain", "fast")]
    assert ['"shortcut": "precompiled"' in record for record in taken] == [False, True]
