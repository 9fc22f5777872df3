from support.compiling import assert_mended
from support.porting import port_tree
from support.toolkits import conda_prefix

MARKS = {"marks.h": "#ifndef PROFILE\n#define nvtxRangePushA(name)\n#define nvtxRangePop()\n#endif\n"}


def test_thrust_can_be_included_only_after_the_fix(tmp_path, toolkit):
    files = MARKS | {"a.cu": '#include "marks.h"\n#include <thrust/copy.h>\nvoid f() { nvtxRangePop(); }\n'}
    nvtx = next(conda_prefix("cuda-nvtx-dev 13.0.*").glob("targets/*/include"))
    assert_mended(tmp_path, files, toolkit, "nvtxRangePop", f"-I{nvtx}", "-E", "a.cu", "-o", "a.ii")


def test_a_tree_without_thrust_is_left(tmp_path):
    assert port_tree(tmp_path, MARKS | {"a.cu": '#include "marks.h"\n'}).untouched
