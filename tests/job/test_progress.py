import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from cudamend.job.runner import Runner
from cudamend.storage import locked_tree
from cudamend.systems.make.dry_run import compiles_in
from cudamend.systems.system import Step
from support.porting import write_tree
from support.toolkits import run

COMPILED = '{"tool": "gcc", "directory": "%s", "arguments": [], "sources": ["a.c"], "output": "a.o", '
COMPILED += '"links": false, "status": 0}'


def test_make_tells_how_many_files_it_will_compile(tmp_path):
    rule = "%.o: %.cu\n\t@echo nvcc $<\n\tnvcc -M $< >$@.d\n\tnvcc -c $<\n"
    write_tree(tmp_path, {"Makefile": f"app: a.o b.o\n\tg++ $^ main.cpp\n{rule}", "a.cu": "", "b.cu": ""})
    assert compiles_in(run("make", "-n", cwd=tmp_path).stdout) == 3


@pytest.mark.parametrize(
    ("printed", "total", "shown"),
    [
        ("", 4, "1 of 4 compiled"),
        ("[ 25%] Building", 0, "25%"),
        ("[1/4] nvcc", 0, "1/4"),
        ("", 0, "1 compiled"),
    ],
)
def test_shows_a_total_where_the_build_system_knows_one(tmp_path, printed, total, shown):
    lines = []
    script = 'echo "$0"; echo "$1" >>.cudamend/commands.jsonl; until [ -e seen ]; do sleep 0.05; done'
    step = Step("step", ["sh", "-c", script, printed, COMPILED % tmp_path], tmp_path)

    def show(text):
        if text.startswith(shown) or len(lines) > 100:
            (tmp_path / "seen").touch()
        lines.append(text)

    observer = SimpleNamespace(running=lambda _title: nullcontext(show))
    with locked_tree(tmp_path):
        Runner(tmp_path, observer).run(step, os.environ, total=total)
    assert f"{shown}, last a.c" in lines
