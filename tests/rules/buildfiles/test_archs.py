import re

import pytest

from cudamend.facts.gpus import parse_archs
from support.host_tools import fails_until_fixed
from support.porting import port_tree
from support.toolkits import run


def gencode(*numbers, link=" ", between=" "):
    return between.join(f"-gencode{link}arch=compute_{number},code=sm_{number}" for number in numbers)


def modern(link=" ", between=" "):
    return f"{gencode(86, link=link)}{between}-gencode{link}arch=compute_86,code=compute_86"


def port(root, name, text, arch="86", **target):
    return port_tree(root, {name: text.encode()}, only="build", archs=parse_archs(arch), **target)


CONTINUED = " \\\n\t"
FORMS = [
    (
        "Makefile",
        f"A = {gencode(35)}\nifdef HALF\nA += {gencode(70)}\nendif\n",
        f"A = {modern()}\nifdef HALF\nendif\n",
    ),
    ("a.cmake", "cuda_select_nvcc_arch_flags(F 3.5 7.5)\n", "cuda_select_nvcc_arch_flags(F 7.5 8.6)\n"),
    (
        "Makefile",
        f"A := {gencode(20, 52, between=CONTINUED)}\nB = 1\n",
        f"A := {modern(between=CONTINUED)}\nB = 1\n",
    ),
    ("Makefile", f"A = -O2 {gencode(35)} -g # old\n", f"A = -O2 {modern()} -g # old\n"),
    ("Makefile", f"A = {gencode(30)}\nA += {gencode(35)}\nA += {gencode(50)}\n", f"A =\nA += {modern()}\n"),
    ("Makefile", "A = -gencode arch=compute_50,code=[sm_50,compute_50]\n", f"A = {modern()}\n"),
    ("Makefile", 'A = -gencode=arch=compute_30,code=\\"sm_30,compute_30\\"\n', f"A = {modern('=')}\n"),
    (
        "Makefile",
        "a:\n\tnvcc -arch=sm_35 a.cu\n\tnvcc -arch sm_20 b.cu\n",
        "a:\n\tnvcc -arch=sm_86 a.cu\n\tnvcc -arch sm_86 b.cu\n",
    ),
    ("Makefile", "A = -arch=compute_30 -code=sm_30,sm_35\n", "A = -arch=compute_86 -code=sm_86\n"),
    ("Makefile", "SMS ?= 35 52 75\n", "SMS ?= 75 86\n"),
    ("Makefile", "ARCH ?= sm_52\n", "ARCH ?= sm_86\n"),
    ("Makefile", "CC_ = 35\nA = -arch=sm_$(CC_)\n", "CC_ = 86\nA = -arch=sm_$(CC_)\n"),
    ("Makefile", "A = $(foreach n,30 35,-code=sm_$(n))\n", "A = $(foreach n,86,-code=sm_$(n))\n"),
    (
        "make.inc",
        "L = 30 35\nA = $(foreach n,$(L),-code=sm_$(n))\n",
        "L = 86\nA = $(foreach n,$(L),-code=sm_$(n))\n",
    ),
    (
        "a.cmake",
        f"set(F ${{F}};{gencode(35, 52, link=';', between=';')};-g)\n",
        f"set(F ${{F}};{modern(';', ';')};-g)\n",
    ),
    (
        "a.cmake",
        f'set(CMAKE_CUDA_FLAGS "{gencode(35, link="=")}")\n',
        f'set(CMAKE_CUDA_FLAGS "{modern("=")}")\n',
    ),
    (
        "a.cmake",
        f'list(APPEND F "{gencode(35, link="=")}")\n',
        'list(APPEND F "' + modern("=", '" "') + '")\n',
    ),
    (
        "a.cmake",
        f"list(APPEND F {gencode(35)})\nlist(APPEND F {gencode(52)})\n",
        f"list(APPEND F {modern()})\n",
    ),
    ("a.cmake", 'set(known_gpu_archs "20 21(20) 35")\n', 'set(known_gpu_archs "86")\n'),
    ("a.cmake", 'set(X_NVCC_ARCHS "60;75" CACHE STRING "")\n', 'set(X_NVCC_ARCHS "75;86" CACHE STRING "")\n'),
    ("a.cmake", "set(CMAKE_CUDA_ARCHITECTURES 52-real 80-real)\n", "set(CMAKE_CUDA_ARCHITECTURES 80-real)\n"),
    (
        "a.cmake",
        'set_property(TARGET t PROPERTY CUDA_ARCHITECTURES "61")\n',
        'set_property(TARGET t PROPERTY CUDA_ARCHITECTURES "86")\n',
    ),
    (
        "a.cmake",
        "foreach(n 30 35)\n  f(sm_${n})\nendforeach()\n",
        "foreach(n 86)\n  f(sm_${n})\nendforeach()\n",
    ),
    ("make.sh", f'A="{gencode(30)}"\n', f'A="{modern()}"\n'),
    ("make.sh", 'export TORCH_CUDA_ARCH_LIST="3.5;6.1+PTX"\n', 'export TORCH_CUDA_ARCH_LIST="8.6+PTX"\n'),
    ("make.sh", "cmake -DCUDA_ARCH_BIN=52 ..\n", "cmake -DCUDA_ARCH_BIN=86 ..\n"),
    ("make.sh", "for n in 30 35; do f sm_$n; done\n", "for n in 86; do f sm_$n; done\n"),
    (
        "make.cmd",
        f"nvcc {gencode(30)} ^\n  {gencode(35)} a.cu\n",
        "nvcc " + modern(between=" ^\n  ") + " a.cu\n",
    ),
    (
        "a.vcxproj",
        "<CodeGeneration>compute_30,sm_30;compute_75,sm_75</CodeGeneration>\n",
        "<CodeGeneration>compute_75,sm_75;compute_86,sm_86</CodeGeneration>\n",
    ),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "before", "after"), FORMS)
def test_ports_each_form(tmp_path, name, before, after, newline):
    assert port(tmp_path, name, before.replace("\n", newline)).text(name) == after.replace("\n", newline)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", f"# A = {gencode(20)}\nA = {gencode(80, 86)}\n"),
        ("Makefile", f"A = {gencode(90)}\n"),
        ("Makefile", "A = -arch=native -march=x86-64\nARCH = 32\nOS_ARCH = 64\nMIN_CUDA_ARCH = 30\n"),
        ("Makefile", f"A := $(filter-out {gencode(20)},$(A))\n"),
        ("Makefile", f"ifeq ($(shell test $(CUDA_MAJOR) -lt 9; echo $$?),0)\nA += {gencode(20)}\nendif\n"),
        ("a.cmake", f"if(CUDA_VERSION VERSION_LESS 11.0)\n  list(APPEND F {gencode(30)})\nendif()\n"),
        ("a.cmake", "if(CUDA_VERSION_MAJOR GREATER 8)\nelse()\n  set(CUDA_ARCH_BIN 20)\nendif()\n"),
        ("a.cmake", 'if(NAME STREQUAL "Kepler")\n  set(cuda_arch_bin "30 35")\nendif()\n'),
        ("a.cmake", f'list(REMOVE_ITEM CUDA_ARCHS 20)\nmessage("try {gencode(20)}")\n'),
        ("a.cmake", "set(CUDA_VERSION 7.5)\nfind_package(CUDA 7.5)\nset(CUDA_MIN_ARCH 3.0)\n"),
        ("make.sh", "echo 'pass -arch=sm_35 for a K40'\n"),
    ],
)
def test_leaves_alone(tmp_path, name, text):
    assert port(tmp_path, name, text).untouched


@pytest.mark.parametrize(
    ("cuda", "arch", "numbers"),
    [
        ((9, 1), "61", [30, 61]),
        ((11, 8), "86", [61, 86]),
        ((12, 9), "61", [61, 86, 120]),
        ((13, 0), "90", [86, 120, 90]),
    ],
)
def test_keeps_what_each_toolkit_accepts(tmp_path, cuda, arch, numbers):
    ported = port(tmp_path, "Makefile", f"A = {gencode(20, 30, 61, 86, 120)}\n", arch, cuda=cuda)
    assert [int(number) for number in re.findall(r"sm_(\d+)", ported.text("Makefile"))] == numbers


def test_extends_a_list_that_ends_before_the_named_gpu(tmp_path):
    ported = port(tmp_path, "Makefile", f"A = {gencode(61)}\n", cuda=(12, 9))
    assert ported.text("Makefile") == f"A = {gencode(61)} {modern()}\n"


def test_a_script_that_deletes_20_keeps_120(tmp_path):
    script = (
        'set(gpu_archs 20 35)\nstring(REPLACE "20" "" gpu_archs "${gpu_archs}")\nmessage("<${gpu_archs}>")\n'
    )
    port(tmp_path, "a.cmake", script, "120")
    assert run("cmake", "-P", "a.cmake", cwd=tmp_path).stdout == "<120>\n"


MAKE_TABLE = f"""\
GPU ?= Kepler
ifneq ($(findstring Kepler, $(GPU)),)
A += {gencode(30)}
endif
ifneq ($(findstring Pascal, $(GPU)),)
LEVEL = 600
A += {gencode(60)}
A += {gencode(61)}
endif
all:
\t@echo $(LEVEL) $(A)
"""
CMAKE_TABLE = f"""\
set(GPU Kepler CACHE STRING "")
if(GPU STREQUAL "Kepler")
  set(A "{gencode(30)}")
elseif(GPU STREQUAL "Pascal")
  set(A "{gencode(60)}")
else()
  message(FATAL_ERROR "unknown family")
endif()
message("${{A}}")
"""


def test_a_make_table_gains_a_row_and_keeps_the_old_ones(tmp_path):
    port(tmp_path, "Makefile", MAKE_TABLE)
    assert run("make", cwd=tmp_path).stdout == f"860 {gencode(86)}\n"
    assert run("make", "GPU=Kepler", cwd=tmp_path).stdout == f"{gencode(30)}\n"


def test_a_cmake_table_gains_a_row(tmp_path):
    port(tmp_path, "a.cmake", CMAKE_TABLE)
    assert run("cmake", "-P", "a.cmake", cwd=tmp_path).stdout == f"{gencode(86)}\n"


def test_a_table_whose_default_works_is_left_alone(tmp_path):
    assert port(
        tmp_path, "Makefile", MAKE_TABLE.replace("= Kepler", "= Pascal"), "75", cuda=(12, 9)
    ).untouched


@pytest.mark.parametrize(
    ("flag", "mended"),
    [
        ("arch=compute_80,code=sm_80,code=sm_86", f"{gencode(80)} -gencode arch=compute_80,code=sm_86"),
        ("arch=sm_86,code=sm_86", gencode(86)),
        ("arch=compute_8.6,code=sm_8.6", gencode(86)),
        ("arch=compute_86, code=sm_86", gencode(86)),
        ("arch=compute_89,code=sm_86", gencode(86)),
    ],
)
def test_mends_malformed_flags(tmp_path, flag, mended):
    ported = port(tmp_path, "Makefile", f"A = -gencode {flag} -g\n")
    assert ported.text("Makefile") == f"A = {mended} -g\n"
    assert "build-gencode-syntax" in ported.codes


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (gencode(30, 52, between=CONTINUED), "Unsupported gpu architecture"),
        ("-gencode arch=compute_35,code=sm_35,code=sm_86", "redefinition of keyword"),
    ],
)
def test_nvcc_accepts_the_flags_only_after_the_fix(tmp_path, cuda13, flags, error):
    files = {"Makefile": f"A = {flags}\nall:\n\t$(NVCC) $(A) --dryrun -c a.cu\n".encode(), "a.cu": ""}
    nvcc = f"NVCC={cuda13.nvcc_path} -ccbin {cuda13.host_prefix}g++"
    fails_until_fixed(tmp_path, files, lambda: run("make", nvcc, cwd=tmp_path), error)


@pytest.mark.parametrize(
    "items",
    [
        '"{0}"',
        '-O2 "{0}" "{1}"',
        '"-O2;{0};{1};-g"',
        '"{0};{1}"',
        "{0}",
        '"-gencode" "arch=compute_61,code=sm_61"',
    ],
)
def test_cmake_reads_each_new_flag_as_two_items(tmp_path, items):
    old = items.format(gencode(61, link=";"), gencode(52, link=";"))
    script = f"list(APPEND CUDA_NVCC_FLAGS {old})\n"
    script += "foreach(item ${CUDA_NVCC_FLAGS})\nmessage(${item})\nendforeach()\n"
    port(tmp_path, "a.cmake", script)
    printed = run("cmake", "-P", "a.cmake", cwd=tmp_path).stdout.splitlines()
    assert [item for item in printed if item not in ("-O2", "-g")] == modern().split()


@pytest.mark.parametrize(
    ("name", "rest", "arch", "is_ported"),
    [
        ("install_opencv.sh", "git clone $URL\ncmake -D CUDA_ARCH_BIN=$ARCH_BIN opencv", "90", False),
        ("scripts/setup_jetson.sh", "cmake -D CUDA_ARCH_BIN=$ARCH_BIN ..", "90", False),
        ("scripts/setup_jetson.sh", "cmake -D CUDA_ARCH_BIN=$ARCH_BIN ..", "87", True),
        ("build.sh", "git clone $URL\nnvcc -arch=sm_$ARCH_BIN a.cu", "90", True),
    ],
)
def test_leaves_a_script_for_other_software_or_another_machine(tmp_path, name, rest, arch, is_ported):
    assert bool(port(tmp_path, name, f"ARCH_BIN=7.2\n{rest}\n", arch).changed) == is_ported
