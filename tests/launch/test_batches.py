"""Make's objects, merged behind its back by real compilers."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from cudamend.systems.make.batching import batches_in
from support.building import build, cudamend
from support.porting import write_tree
from support.toolkits import run

NAMES = "abcd"
MAKEFILE = """\
include Makefile.config
OBJECTS = $(patsubst %.cu,%.o,$(sort $(wildcard *.cu)))
app: main.cpp $(OBJECTS)
\tg++ main.cpp $(OBJECTS) -L$(CUDA_DIR)/lib64 -lcudart -o $@
part: part.cpp $(word 2,$(OBJECTS))
\tg++ $^ -L$(CUDA_DIR)/lib64 -lcudart -o $@
%.o: %.cu
\t$(CUDA_DIR)/bin/nvcc $(FLAGS) -MMD -c $< -o $@ 2> $@.txt || (cat $@.txt; exit 1)
-include $(OBJECTS:.o=.d)
"""


def source(name, value):
    return (
        f'#include <cstdio>\n#include "shared.h"\n__global__ void fill_{name}(int *out) {{ *out = 1; }}\n'
        f'static int started_{name} = std::printf("{name}");\n'
        f"int get_{name}() {{ return {value} * SCALE; }}\n"
    )


TREE = {
    "Makefile": MAKEFILE,
    "Makefile.config.example": "CUDA_DIR := /usr/local/cuda\n",
    "shared.h": "#ifndef SCALE\n#define SCALE 1\n#endif\n",
    "main.cpp": "#include <cstdio>\nint get_a(), get_b(), get_c(), get_d();\n"
    'int main() { std::printf(" %d %d %d %d", get_a(), get_b(), get_c(), get_d()); }\n',
    "part.cpp": '#include <cstdio>\nint get_b();\nint main() { std::printf(" %d", get_b()); }\n',
    **{f"{name}.cu": source(name, number) for number, name in enumerate(NAMES)},
}


def merged_groups(root):
    entries = map(json.loads, (root / ".cudamend/commands.jsonl").read_text().splitlines())
    groups = (sorted(Path(name).stem for name in entry["sources"]) for entry in entries)
    return ["".join(group) for group in groups if len(group) > 1]


def built(root, files, *flags):
    report = build(root, files, "-j1", *flags)
    assert report["ok"] and not report["recoveries"], report["said"]
    return run("./app", cwd=root).stdout


def made(root, *words, program="./app"):
    done = cudamend("run", "--tree", root, "--", "make", "-C", root, *words)
    assert done.returncode == 0, done.stdout + done.stderr
    return run(program, cwd=root).stdout


@pytest.mark.toolchain
def test_merged_objects_follow_edits_under_cudamend_and_under_make(tmp_path):
    assert built(tmp_path, TREE) == "abcd 0 1 2 3"
    assert merged_groups(tmp_path) == ["abcd"]
    assert cudamend("verify", tmp_path).returncode == 0

    write_tree(tmp_path, {"shared.h": TREE["shared.h"].replace("SCALE 1", "SCALE 2")})
    assert made(tmp_path) == "abcd 0 2 4 6"
    write_tree(tmp_path, {"d.cu": source("d", 5)})
    assert made(tmp_path) == "abcd 0 2 4 10"
    assert built(tmp_path, {"a.cu": source("a", 4)}) == "abcd 8 2 4 10"

    untouched = (tmp_path / "b.o").stat().st_mtime_ns
    assert built(tmp_path, {"a.cu": source("a", 3)}) == "abcd 6 2 4 10"
    assert (tmp_path / "b.o").stat().st_mtime_ns == untouched


@pytest.mark.toolchain
def test_a_link_of_some_objects_gets_only_their_code(tmp_path):
    built(tmp_path, TREE)
    assert merged_groups(tmp_path) == ["abcd"]
    assert made(tmp_path, "part", program="./part") == "b 1"
    assert made(tmp_path) == "abcd 0 1 2 3"


@pytest.mark.toolchain
def test_an_object_that_is_asked_for_with_other_flags_gets_them(tmp_path):
    built(tmp_path, TREE)
    (tmp_path / "c.o").unlink()
    assert made(tmp_path, "FLAGS=-DSCALE=10") == "abcd 0 1 20 3"


@pytest.mark.toolchain
@pytest.mark.parametrize("name", "ac")
def test_an_object_that_another_compiler_replaced_fails_the_link(tmp_path, name):
    built(tmp_path, TREE)
    subprocess.run(["g++", "-x", "c++", "-c", os.devnull, "-o", f"{name}.o"], cwd=tmp_path, check=True)
    linking = ["g++", "main.cpp", *(f"{each}.o" for each in NAMES), "-Wl,--unresolved-symbols=ignore-all"]
    done = subprocess.run(linking, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode and "make_clean" in done.stderr


@pytest.mark.toolchain
def test_files_that_clash_stay_apart_and_an_error_is_told_of_its_own_source(tmp_path):
    clashing = {f"{name}.cu": TREE[f"{name}.cu"] + "static int own_limit = 1;\n" for name in "bc"}
    assert built(tmp_path, TREE | clashing).endswith(" 0 1 2 3")
    assert merged_groups(tmp_path) == ["abd"]
    report = build(tmp_path, {"shared.h": "#define SCALE nowhere\n"}, "-j1")
    assert not report["ok"] and "a.cu(5): error" in report["said"] and "merged" not in report["said"]


COMPILES = "".join(f"/view/bin/g++ -O2 -c {name}.cpp -o {name}.o\n" for name in NAMES)


@pytest.mark.parametrize(
    ("rest", "jobs", "expected"),
    [
        ("g++ -shared a.o b.o c.o d.o -o all.so\nar rcs all.a a.o b.o c.o d.o", 1, ["abcd"]),
        ("g++ a.o b.o c.o d.o", 2, []),
        ("g++ a.o b.o c.o d.o\ng++ d.o -o tool", 1, ["abc"]),
        ("g++ a.o b.o c.o d.o\nobjcopy --weaken a.o", 1, ["bcd"]),
        ("ar rcs all.a a.o b.o c.o d.o", 1, []),
        ("make[1]: Entering directory '/tree/src'\ng++ a.o b.o c.o d.o", 1, []),
    ],
)
def test_a_batch_is_of_objects_that_are_always_linked_together(tmp_path, rest, jobs, expected):
    batches = batches_in(COMPILES + rest, "", tmp_path, [Path("/view/bin/g++")], jobs)
    assert ["".join(Path(member.source).stem for member in batch.members) for batch in batches] == expected


def test_files_that_the_author_has_put_in_an_order_stay_apart(tmp_path):
    listing = COMPILES + "g++ d.o c.o b.o a.o"
    assert (
        batches_in(listing, "SOURCES = d.cpp c.cpp b.cpp a.cpp", tmp_path, [Path("/view/bin/g++")], 1) == []
    )
