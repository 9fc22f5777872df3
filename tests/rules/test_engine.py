import pytest

from cudamend.errors import CudamendError
from cudamend.rules import engine
from cudamend.rules.rule import Edit, Hit, Rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from support.porting import write_tree


@pytest.fixture
def port(tmp_path, monkeypatch):
    def with_rules(text, *finders):
        rules = [Rule("cuda-thread-api", (Kind.C,), None, finder) for finder in finders]
        monkeypatch.setattr(engine, "all_rules", lambda: rules)
        return engine.port(SourceTree(write_tree(tmp_path, {"a.c": text}), Target()))

    return with_rules


def replacing(old, new):
    def find(source, _target):
        if (start := source.text.find(old)) >= 0:
            yield Hit(start, old, (Edit(start, start + len(old), new),))

    return find


@pytest.mark.parametrize("order", [1, -1])
def test_a_fix_that_overlaps_another_waits_for_the_next_pass(port, order):
    finders = [replacing("f(", "g("), replacing("(old)", "(new)"), replacing("x", "y")][::order]
    assert port("x f(old)", *finders).files == {"a.c": b"y g(new)"}


def test_hits_may_share_an_edit(port):
    assert port("old", replacing("old", "new"), replacing("old", "new")).files == {"a.c": b"new"}


def test_fixes_that_never_settle_are_an_error(port):
    with pytest.raises(CudamendError, match="do not settle"):
        port("a", replacing("a", "aa"))


def test_a_rule_that_fails_is_reported_and_the_others_still_run(port):
    result = port("old", lambda source, _target: source.text[9], replacing("old", "new"))
    assert result.files == {"a.c": b"new"}
    assert [(one.code, "IndexError" in one.message) for one in result.remaining] == [
        ("file-not-scanned", True)
    ]


def test_a_generated_module_is_written_once_and_never_scanned(tmp_path, monkeypatch):
    def find(source, _target):
        assert source.path == "app.py"
        yield Hit(0, "needs its module", files=(("cudamend_aid.py", b"x = 1\n"),))

    monkeypatch.setattr(engine, "all_rules", lambda: [Rule("torch-ffi", (Kind.PYTHON,), None, find)])
    write_tree(tmp_path, {"app.py": "x = 2\n"})
    ported = engine.port(SourceTree(tmp_path, Target()))
    assert ported.files == {"cudamend_aid.py": b"x = 1\n"} and not ported.remaining

    write_tree(tmp_path, {"cudamend_aid.py": b"x = 1\r\n"})
    assert not engine.check(SourceTree(tmp_path, Target()))
