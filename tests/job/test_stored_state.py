from cudamend import state
from support.porting import write_tree

FIRST_RELEASE = """{"format": 1, "artifacts": ["app"], "cudnn": true,
 "fingerprint": {"cuda": "13.0"}, "inspected": "ab",
 "lessons": {"libraries": ["lmdb"], "standard": 17, "max_gcc": 12, "own_compiler": true,
  "include_dirs": ["zoo"], "all_cuda": true}}"""


def test_the_build_record_of_the_first_release_opens_whole(tmp_path):
    write_tree(tmp_path, {".cudamend/build.json": FIRST_RELEASE})
    lessons = state.Lessons(("lmdb",), 17, 12, True, ("zoo",), all_cuda=True)
    assert state.load(tmp_path) == state.State(["app"], True, {"cuda": "13.0"}, lessons)


def test_every_lesson_survives_saving(tmp_path):
    learnt = state.State(lessons=state.Lessons(("lmdb",), 17, 12, True, ("a",), True, ("b",), 12, 8))
    state.save(tmp_path, learnt)
    assert state.load(tmp_path) == learnt
