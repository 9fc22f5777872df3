from unittest.mock import Mock

from cudamend.mends.mend import Fault, Situation
from cudamend.mends.reported_code import port_reported_code
from cudamend.rules.engine import Selection
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from support.porting import write_tree

HEADER, SOURCE = "third_party/kit/dispatch.h", "third_party/kit/add.cpp"


def test_an_error_inside_a_macro_admits_the_vendored_file_that_uses_it(tmp_path):
    files = {
        HEADER: '#define DISPATCH(TYPE, ...) AT_DISPATCH_FLOATING_TYPES(TYPE, "op", __VA_ARGS__)\n',
        SOURCE: '#include "dispatch.h"\nvoid add(at::Tensor x) { DISPATCH(x.type(), [&] {}); }\n',
    }
    situation = Situation(SourceTree(write_tree(tmp_path, files), Target()), Selection(), Mock(), 0, 1)
    fault = Fault("build-unported-source", sources=(SOURCE,), places={HEADER: {1: "cannot convert"}})
    assert [found.lessons.vendored for found in port_reported_code(fault, situation)] == [(SOURCE,)]
