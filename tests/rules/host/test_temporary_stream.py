import pytest

from support.porting import port_tree, write_tree
from support.toolkits import run

PROGRAM = """
#include <cstdio>
#include <sstream>
#define TEXT( x ) %s< std::ostringstream & >( \\
    ( std::ostringstream() << std::hex << x ) ).str()
int main() { std::puts(TEXT(255).c_str()); }
"""


@pytest.mark.parametrize("cast", ["static_cast", "dynamic_cast"])
def test_compiles_only_after_the_fix_and_under_the_old_standard_too(tmp_path, cast):
    write_tree(tmp_path, {"a.cpp": PROGRAM % cast})
    assert run("g++", "-fsyntax-only", "a.cpp", cwd=tmp_path).returncode != 0
    port_tree(tmp_path)
    for standard in ("c++98", "c++17"):
        assert run("g++", f"-std={standard}", "a.cpp", cwd=tmp_path).returncode == 0
        assert run("./a.out", cwd=tmp_path).stdout == "ff\n"


def test_leaves_a_temporary_that_is_not_cast(tmp_path):
    source = "auto text = (std::ostringstream() << 1).str();\n"
    assert port_tree(tmp_path, {"a.cpp": source}, only="host-temporary-stream").untouched
