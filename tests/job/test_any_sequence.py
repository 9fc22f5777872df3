"""Whatever happens between two builds, a good build equals a clean one, and the user's text is all there."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from cudamend import api
from support.building import CUDAMEND, build, environment
from support.porting import write_tree
from support.toolkits import run

# No header is tracked, the archive has no prerequisites, and the default is the CPU.
MAKEFILE = """
GPU = 0
SCALE = 1
FLAGS = -DSCALE=$(SCALE)
ifeq ($(GPU),1)
FLAGS += -DGPU
KERNELS = k.o
LIBS = -lcudart
endif
app: main.o libsum.a $(KERNELS)
\tg++ $^ -o app $(LIBS)
libsum.a: | sum.o
\tar rcs $@ sum.o
%.o: %.cpp
\tg++ $(FLAGS) -c $<
k.o: k.cu
\tnvcc -c k.cu
"""
SOURCES = {
    "main.cpp": """#include "value.h"
extern "C" int printf(const char *, ...);
int sum(); int device();
int main() {
#ifdef GPU
  printf("gpu %d ", device());
#endif
  printf("%d %d %d", VALUE * SCALE, sum(), 0 /* main.cpp */);
}
""",
    "sum.cpp": '#include "value.h"\nint sum() throw(int) { return VALUE + SCALE + 0 /* sum.cpp */; }\n',
    "value.h": "#define VALUE (0 /* value.h */)\n",
    "k.cu": "__global__ void nothing() {}\nvoid wait() { cudaThreadSynchronize(); }\n"
    "int device() { return 0 /* k.cu */; }\n",
}


class Workbench(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.root = write_tree(self.home / "0", {"Makefile": MAKEFILE, **SOURCES})
        self.numbers, self.written, self.scale = itertools.count(1), [], 1

    @rule(name=st.sampled_from(sorted(SOURCES)), keeps_date=st.booleans())
    def edit(self, name, keeps_date):
        path, number = self.root / name, next(self.numbers)
        before, mark = path.stat(), f"/* mine {number} */"
        path.write_text(path.read_text().replace(f" /* {name} */", f" + {number} {mark} /* {name} */"))
        self.written.append(mark)
        if keeps_date:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    @rule(flags=st.sampled_from([[], ["-B"], ["-B", "SCALE=9", "sum.o"]]))
    def plain_make(self, flags):
        run("make", "-k", *flags, cwd=self.root)

    @rule(relocate=st.sampled_from([shutil.move, shutil.copytree]))
    def move(self, relocate):
        self.root = Path(relocate(self.root, self.home / str(next(self.numbers))))

    @rule()
    def change_a_switch(self):
        self.scale += 1

    @rule(compiles=st.integers(0, 2))
    def kill_a_build(self, compiles):
        log = self.root / ".cudamend/build.log"
        log.unlink(missing_ok=True)
        command = [*CUDAMEND, "build", self.root, "--yes", "--arch", "90", "--set", f"SCALE={self.scale + 5}"]
        with subprocess.Popen(
            command, env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as job:
            while job.poll() is None and not (log.exists() and log.read_text().count(" -c ") >= compiles):
                time.sleep(0.01)
            job.kill()

    @rule()
    def fix(self):
        api.fix(self.root, arch="90")

    @rule(force=st.booleans())
    def undo(self, force):
        api.undo(self.root, force=force)

    @rule()
    def build(self):
        report = build(self.root, {}, "--set", f"SCALE={self.scale}")
        assert report["ok"], report["said"]
        clean = write_tree(self.home / f"clean-{next(self.numbers)}", {"Makefile": MAKEFILE})
        for name in SOURCES:
            shutil.copy(self.root / name, clean)
        search_path = f"{report['toolchain']['root']}/bin:{os.environ['PATH']}"
        made = run("make", "GPU=1", f"SCALE={self.scale}", cwd=clean, PATH=search_path)
        assert made.returncode == 0, made.stdout
        assert run("./app", cwd=self.root).stdout == run("./app", cwd=clean).stdout != ""

    @invariant()
    def no_text_of_the_users_is_gone(self):
        places = [*(self.root / name for name in SOURCES), *(self.root / ".cudamend/rescued").rglob("*")]
        text = "".join(path.read_text() for path in places if path.is_file())
        assert [mark for mark in self.written if mark not in text] == []

    def teardown(self):
        self.build()
        shutil.rmtree(self.home)


@pytest.mark.toolchain
def test_any_sequence():
    """CUDAMEND_TEST_SEQUENCES asks for more of them."""
    limits = settings(
        max_examples=int(os.environ.get("CUDAMEND_TEST_SEQUENCES", 3)),
        stateful_step_count=14,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(15)(Workbench), settings=limits)
