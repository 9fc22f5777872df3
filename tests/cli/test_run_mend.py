"""`run --mend`, on programs that need only NumPy. tests/old_python has those for the other libraries."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from cudamend import api
from cudamend.target import Target
from cudamend.watch.mending import mend_traceback
from support.porting import snapshot, write_tree

COUNT = """import numpy as np
def steps(count):
    return 'é', len(np.linspace(0, 1, count))
print(steps(3.0)[1])
"""
SUM = "import numpy as np\ntotal = 0\nfor value in np.uint8([200, 100]):\n    total += value\nprint(total)\n"
OBJECTS = "import numpy as np\nnp.save('a.npy', [None])\nprint(np.load('a.npy'))\n"


def arguments(*command, flags=()):
    return [
        sys.executable,
        "-m",
        "cudamend",
        "run",
        "--mend",
        *flags,
        "--",
        *(command or (sys.executable, "a.py")),
    ]


def mend(root, *command, flags=(), **options):
    return subprocess.run(
        arguments(*command, flags=flags),
        cwd=root,
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        **options,
    )


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_an_error_is_ported_at_its_line_and_undo_takes_that_back(tmp_path, start):
    before = snapshot(write_tree(tmp_path, {"a.py": start + COUNT.replace("\n", "\r\n").encode()}))
    done = mend(tmp_path)
    assert (done.returncode, done.stdout) == (0, "3\n")
    assert "more than once" in done.stderr.splitlines()[0]
    assert "ported a.py:3" in done.stderr
    api.undo(tmp_path)
    assert {path: data for path, data in snapshot(tmp_path).items() if "__pycache__" not in path} == before


def test_a_script_that_keeps_its_errors_to_itself_is_mended_too(tmp_path):
    write_tree(tmp_path, {"a.py": COUNT})
    assert mend(tmp_path, "sh", "-c", '"$0" a.py 2>log', sys.executable).stdout == "3\n"


def test_a_silent_change_stops_the_program_before_it_uses_the_value(tmp_path):
    done = mend(write_tree(tmp_path, {"a.py": SUM}), flags=["--written-for", "numpy=1.19"])
    assert (done.returncode, done.stdout) == (0, "300\n")


@pytest.mark.parametrize(("readme", "is_reported"), [("", True), ("numpy>=2.1", False)])
def test_a_tree_that_may_be_newer_is_not_edited(tmp_path, readme, is_reported):
    before = snapshot(write_tree(tmp_path, {"a.py": SUM, "README.md": readme}))
    done = mend(tmp_path)
    assert (done.stdout, "a.py:4:1:" in done.stderr, "--written-for" in done.stderr) == (
        "44\n",
        is_reported,
        is_reported,
    )
    assert snapshot(tmp_path) == before


def test_a_silent_change_that_has_no_port_is_reported_and_the_program_goes_on(tmp_path):
    code = "import numpy as np\nvalues = np.uint8([200, 100])\nprint(values[0] + values[1])\n"
    done = mend(write_tree(tmp_path, {"a.py": code}), flags=["--written-for", "numpy=1.19"])
    assert (done.stdout, "a.py:3:1:" in done.stderr, (tmp_path / "a.py").read_text()) == ("44\n", True, code)


def test_the_old_trust_comes_back_only_with_consent(tmp_path):
    refused = mend(write_tree(tmp_path, {"a.py": OBJECTS}))
    assert (refused.returncode, "--yes" in refused.stderr, (tmp_path / "a.py").read_text()) == (
        1,
        True,
        OBJECTS,
    )
    allowed = mend(tmp_path, flags=["--yes"])
    assert (allowed.stdout, "can run code" in allowed.stderr) == ("[None]\n", True)


def test_floats_serve_as_sizes_and_indices_again(tmp_path):
    code = """
        import numpy as np
        count = np.round(2.2)
        values = np.random.choice([7], size=count)
        values[count - 1 :] = 0
        print(values[count - 2], values.reshape(count, -1).tolist(), np.zeros((count, 1)).shape)
        """
    assert mend(write_tree(tmp_path, {"a.py": code})).stdout == "7 [[7], [0]] (2, 1)\n"


def test_a_new_trees_mistake_is_not_taken_for_an_old_habit(tmp_path):
    done = mend(write_tree(tmp_path, {"a.py": COUNT, "requirements.txt": "numpy>=2.0\n"}))
    assert (done.returncode, (tmp_path / "a.py").read_text()) == (1, COUNT)


def test_a_failure_of_the_programs_own_passes_through_once(tmp_path):
    done = mend(write_tree(tmp_path, {"a.py": "print('ran')\nraise SystemExit(7)\n"}))
    assert (done.returncode, done.stdout) == (7, "ran\n")


def test_code_outside_the_tree_is_not_edited(tmp_path):
    write_tree(tmp_path, {"other/counts.py": COUNT, "tree/a.py": "import counts\n"})
    done = mend(tmp_path / "tree", env=os.environ | {"PYTHONPATH": str(tmp_path / "other")})
    assert (done.returncode, (tmp_path / "other/counts.py").read_text()) == (1, COUNT)


def test_the_users_own_sitecustomize_still_runs(tmp_path):
    write_tree(tmp_path, {"own/sitecustomize.py": "print('own')\n", "a.py": ""})
    done = mend(tmp_path, env=os.environ | {"PYTHONPATH": "own"})
    # Once for cudamend, and once for the command.
    assert done.stdout == "own\nown\n"


def test_it_says_so_when_no_python_was_watched(tmp_path):
    assert "nothing was watched" in mend(tmp_path, "true").stderr


def test_a_plain_run_loads_no_watcher(tmp_path):
    code = "import sys; print([name for name in sys.modules if 'cudamend_watcher' in name])"
    plain = [sys.executable, "-m", "cudamend", "run", "--", sys.executable, "-c", code]
    assert subprocess.run(plain, cwd=tmp_path, capture_output=True, text=True).stdout == "[]\n"


def test_the_command_ends_with_cudamend(tmp_path):
    write_tree(tmp_path, {"a.py": "import os, time\nprint(os.getpid(), flush=True)\ntime.sleep(99)\n"})
    with subprocess.Popen(
        arguments(), cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as running:
        child = int(running.stdout.readline())
        running.send_signal(signal.SIGTERM)
    assert not psutil.pid_exists(child)


def traceback_of(root):
    return subprocess.run([sys.executable, "a.py"], cwd=root, capture_output=True, text=True).stderr


def test_a_traceback_without_marks_is_enough(tmp_path):
    lines = traceback_of(write_tree(tmp_path, {"a.py": COUNT})).splitlines(keepends=True)
    old_style = "".join(f"[rank1]: {line}" for line in lines if "^" not in line)
    assert [found.line for found in mend_traceback(tmp_path, old_style, Target()).ported] == [3]
    assert traceback_of(tmp_path) == ""
    assert mend_traceback(tmp_path, old_style, Target()).ported == []


def test_a_failure_shows_that_a_guarded_line_runs(tmp_path):
    write_tree(tmp_path, {"a.py": "import numpy as np\nif np.__version__ != '0':\n    np.float\n"})
    assert api.check(tmp_path) == []
    assert mend_traceback(tmp_path, traceback_of(tmp_path), Target()).ported
    assert traceback_of(tmp_path) == ""
