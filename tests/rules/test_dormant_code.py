import pytest

from cudamend.rules import engine
from cudamend.target import Target
from cudamend.tree.index import SourceTree
from support.porting import port_tree, write_tree

FEATURE = "#%s\n#include <opencv/cv.h>\nvoid film() { cvCaptureFromCAM(0); }\n#endif\n"
LIBRARY = {"src/Pict.h": FEATURE % "ifdef pict_use_opencv"}


@pytest.mark.parametrize(
    "files", [LIBRARY, {"3rdparty/io/read.h": FEATURE % "if defined(WITH_OPENCV) && !defined(SMALL)"}]
)
def test_leaves_a_vendored_feature_that_nothing_turns_on(tmp_path, files):
    assert port_tree(tmp_path, files).untouched


@pytest.mark.parametrize(
    "files",
    [
        LIBRARY | {"Makefile": "FLAGS = -Dpict_use_opencv\n"},
        LIBRARY | {"main.cpp": '#define pict_use_opencv\n#include "src/Pict.h"\n'},
        {"src/image.h": FEATURE % "ifdef USE_OPENCV"},
        {"src/Pict.h": FEATURE % "ifndef pict_use_png"},
        {"src/Pict.h": FEATURE % "if defined(pict_use_opencv) || defined(FULL)"},
    ],
)
def test_ports_a_feature_that_may_be_on(tmp_path, files):
    assert "opencv-header" in port_tree(tmp_path, files).codes


def test_believes_a_compiler_that_got_there(tmp_path):
    tree = SourceTree(write_tree(tmp_path, LIBRARY), Target(), {"src/Pict.h": {2: "No such file"}})
    assert engine.port(tree).files.keys() == {"src/Pict.h"}
