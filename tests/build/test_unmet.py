from cudamend import api
from cudamend.build.unmet import with_unmet_need
from support.porting import write_tree


def diagnoses(root, log):
    return with_unmet_need(api.explain(log), root).diagnoses


def test_names_the_product_behind_a_missing_header(tmp_path):
    [found] = diagnoses(tmp_path, "op.cu:3:10: fatal error: mex.h: No such file or directory\n")
    assert (found.code, found.line) == ("build-unmet-dependency", 1) and "MATLAB" in found.why


def test_points_at_an_empty_submodule(tmp_path):
    write_tree(tmp_path, {".gitmodules": '[submodule "v"]\n\tpath = deps/viewer\n'})
    [found] = diagnoses(tmp_path, "a.cpp:3:10: fatal error: viewer.h: No such file or directory\n")
    assert "deps/viewer" in found.why and "git submodule update" in found.remedy


def test_a_header_that_an_installed_library_lacks_means_another_release(tmp_path):
    explanation = api.explain("a.cpp:3:10: fatal error: pangolin/old.h: No such file or directory\n")
    assert not with_unmet_need(explanation, tmp_path).diagnoses
    assert (
        "another release of pangolin" in with_unmet_need(explanation, tmp_path, ["pangolin"]).diagnoses[0].why
    )


def test_leaves_other_failures_as_they_are(tmp_path):
    assert diagnoses(tmp_path, "a.cpp:3:1: error: 'totl' was not declared in this scope\n") == []
