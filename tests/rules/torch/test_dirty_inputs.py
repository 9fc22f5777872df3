import pytest

from support.porting import port_tree

FORWARD = "def forward(ctx, x, mean, var):\n    ctx.mark_dirty({})\n    {}\n"


@pytest.mark.parametrize("marked", ["x, mean, var", "mean, x, var", "mean, x"])
def test_marks_only_what_is_returned(tmp_path, marked):
    ported = port_tree(tmp_path, {"a.py": FORWARD.format(marked, "return x")})
    assert ported.text("a.py") == FORWARD.format("x", "return x")


@pytest.mark.parametrize("ending", ["return x, mean", "alias = mean; return x, alias", "return x.relu_()"])
def test_leaves_what_may_be_returned(tmp_path, ending):
    assert port_tree(tmp_path, {"a.py": FORWARD.format("x, mean", ending)}).untouched
