"""Whatever the order of edits, `fix`, `undo`, `--force` and git, no text of the user's is gone."""

import itertools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from cudamend import api
from support.porting import write_tree

SOURCES = {
    "a.cu": b"void f() {\n  cudaThreadSynchronize();\n}\n",
    "b.cu": b"#include <cudnn.h>\ncudnnConvolutionFwdPreference_t preference;\n",
}
PATHS = st.sampled_from([*SOURCES, "cudamend_cudnn.h"])
NOTE = re.compile(rb"note_\d+_")


def notes_in(files):
    return set(NOTE.findall(b"\n".join(files.values())))


class Tree(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = write_tree(Path(tempfile.mkdtemp()), SOURCES)
        self.numbers = itertools.count()
        self.owed = set()
        """The notes that the user wrote and has not thrown away."""
        self.git("init", "-q")
        self.commit()
        self.git("tag", "first")

    def teardown(self):
        shutil.rmtree(self.root)

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=0"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)

    def files(self):
        return {path.name: path.read_bytes() for path in self.root.iterdir() if path.is_file()}

    def rescued(self):
        return {path.name: path.read_bytes() for path in self.root.glob(".cudamend/rescued/*")}

    @rule(path=PATHS, needs_port=st.booleans())
    def edit(self, path, needs_port):
        if (self.root / path).exists():
            note = b"note_%d_" % next(self.numbers)
            body = b"cudaThreadExit();" if needs_port else b""
            with (self.root / path).open("ab") as file:
                file.write(b"void %s() { %s }\n" % (note, body))
            self.owed.add(note)

    @rule()
    def commit(self):
        self.git("add", *SOURCES)
        self.git("commit", "-q", "--allow-empty", "-m", "work")

    @rule(
        path=st.sampled_from(list(SOURCES)), revision=st.sampled_from(["HEAD", "first"]), pull=st.booleans()
    )
    def check_out(self, path, revision, pull):
        self.owed -= notes_in({path: self.files()[path]})
        self.git("checkout", revision, "--", path)
        self.owed |= notes_in({path: self.files()[path]})
        if pull:
            self.edit(path, needs_port=False)

    @rule(tf32=st.booleans())
    def fix(self, tf32):
        sources = {path: self.files()[path] for path in SOURCES}
        api.fix(self.root, tf32=tf32)
        assert notes_in(sources) <= notes_in(self.files())

    @rule()
    def undo(self):
        before = self.files()
        api.undo(self.root)
        assert notes_in({path: before[path] for path in SOURCES}) <= notes_in(self.files())

    @rule()
    def force(self):
        assert api.undo(self.root, force=True).conflicts == []

    @invariant()
    def every_note_is_in_the_tree_or_rescued(self):
        assert self.owed <= notes_in(self.files()) | notes_in(self.rescued())


def test_no_text_of_the_users_is_gone():
    limits = settings(database=None, deadline=None, max_examples=40, stateful_step_count=25)
    run_state_machine_as_test(seed(15)(Tree), settings=limits)
