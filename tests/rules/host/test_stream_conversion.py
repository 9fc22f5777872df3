import pytest

from support.porting import port_tree, write_tree
from support.toolkits import run

PROGRAM = """
#include <fstream>
#include <iostream>
int main() {
  std::ifstream file("absent");
  std::cout << (file == NULL) << (file != 0) << " " << file;
}
"""


def test_compiles_only_after_the_fix_and_keeps_the_tests(tmp_path):
    write_tree(tmp_path, {"a.cpp": PROGRAM})
    assert run("g++", "-fsyntax-only", "a.cpp", cwd=tmp_path).returncode != 0
    port_tree(tmp_path)
    assert run("g++", "a.cpp", cwd=tmp_path).returncode == 0
    assert run("./a.out", cwd=tmp_path).stdout == "10 absent"


@pytest.mark.parametrize(
    "body",
    [
        "void f() { std::ifstream in; out << in.rdbuf(); if (!in) return; }",
        "void f() { std::ifstream in; }\nvoid g(FILE *in) { if (in == NULL) return; }",
        "void f() { std::ofstream *log = open(); if (log == NULL) return; }",
        "void f(Job job) { std::ifstream in; if (job.in == 0) return; }",
    ],
)
def test_leaves_alone(tmp_path, body):
    assert port_tree(tmp_path, {"a.cpp": body + "\n"}, only="host-stream-conversion").untouched


@pytest.mark.parametrize(
    ("opening", "shown"),
    [
        ("std::ifstream in(job.path.c_str(), std::ios::binary);", "job.path"),
        ("std::ifstream in; in.open(argv[1]);", "argv[1]"),
        ("std::ostringstream in;", "in.str()"),
        ("std::ifstream in((folder + name).c_str());", "static_cast<const void *>(&in)"),
        ("std::ifstream in; { char *name = next(); in.open(name); }", "static_cast<const void *>(&in)"),
        ("std::ifstream in(name); name = next();", "static_cast<const void *>(&in)"),
    ],
)
def test_a_printed_stream_shows_what_was_meant(tmp_path, opening, shown):
    code = f'void f() {{ {opening} if (!in) log << "Unable to open file " << %s; }}\n'
    assert port_tree(tmp_path, {"a.cpp": code % "in"}).text("a.cpp") == code % shown
