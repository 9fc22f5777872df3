import pytest

from cudamend.rules.host.opencv_names import C_FUNCTIONS, successors
from support.host_tools import fails_until_fixed, newest_tool, opencv
from support.porting import port_tree, write_tree
from support.toolkits import run

READS_AN_IMAGE = {"a.cpp": '#include <opencv2/imgcodecs.hpp>\nint main() { return cv::imread("a").rows; }\n'}


def compile_cpp(root, *arguments):
    return run(newest_tool("g++"), f"-I{opencv()}/include/opencv4", "-fsyntax-only", *arguments, cwd=root)


@pytest.mark.toolchain
def test_the_tables_agree_with_the_real_headers(tmp_path):
    constants = {old: new for old, new in successors().items() if old != "CV_FOURCC"}
    headers = {new.legacy_header for new in constants.values()}
    lines = [f"#include <opencv2/{header}>" for header in ("opencv.hpp", *sorted(headers))]
    lines += [f"static_assert(int({old}) == int({new.name}));" for old, new in constants.items()]
    lines += ["using namespace cv;", *(f"namespace check {{ using ::{name}; }}" for name in C_FUNCTIONS)]
    compiled = compile_cpp(write_tree(tmp_path, {"a.cpp": "\n".join(lines)}), "a.cpp")
    assert compiled.returncode == 0, compiled.stdout


@pytest.mark.toolchain
@pytest.mark.parametrize("header", ["opencv2/highgui/highgui.hpp", "opencv/highgui.h"])
def test_old_code_compiles_only_after_the_fix(tmp_path, header):
    program = f"""
        #include <{header}>
        #define LOAD(name) cv::imread(name, CV_LOAD_IMAGE_COLOR)
        int main() {{
          cv::Mat mat = LOAD("a.png");
          IplImage view = mat;
          IplImage *copy = cvCloneImage(&view);
          cv::Mat back(copy, true);
          cvShowImage("a", copy);
          return CV_FOURCC('M', 'J', 'P', 'G') + CV_CAP_PROP_FPS + CV_WINDOW_AUTOSIZE;
        }}
        """
    ported = fails_until_fixed(tmp_path, {"a.cpp": program}, lambda: compile_cpp(tmp_path, "a.cpp"), "error")
    assert not ported.remaining


@pytest.mark.toolchain
def test_make_finds_and_links_opencv_only_after_the_fix(tmp_path):
    makefile = (
        "LIBS = -lopencv_core -lopencv_highgui\nall:\n"
        "\t$(CXX) `pkg-config --cflags opencv` a.cpp $(LIBS) -L$(LIB) -Wl,--allow-shlib-undefined\n"
    )

    def make():
        variables = [f"CXX={newest_tool('g++')}", f"LIB={opencv()}/lib"]
        return run("make", *variables, cwd=tmp_path, PKG_CONFIG_PATH=f"{opencv()}/lib/pkgconfig")

    ported = fails_until_fixed(tmp_path, {**READS_AN_IMAGE, "Makefile": makefile.encode()}, make, "opencv.pc")
    assert ported.codes == {"opencv-pkg-config", "opencv-imgcodecs"}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "Makefile",
            "ifeq ($(OPENCV_VERSION), 3)\nL += opencv_imgcodecs\nendif\nL += opencv_highgui\n",
            "ifneq ($(OPENCV_VERSION), 2)\nL += opencv_imgcodecs\nendif\nL += opencv_highgui\n",
        ),
        (
            "a.cmake",
            "find_package(OpenCV REQUIRED highgui)\n",
            "find_package(OpenCV REQUIRED highgui imgcodecs)\n",
        ),
        (
            "a.cmake",
            "pkg_check_modules(CV REQUIRED opencv)\n",
            "pkg_search_module(CV REQUIRED opencv4 opencv)\n",
        ),
        ("a.cmake", "pkg_check_modules(CV gtk opencv)\n", "pkg_check_modules(CV gtk opencv4)\n"),
        ("a.sh", "pkg-config opencv --libs | sort\n", "pkg-config opencv4 --libs | sort\n"),
    ],
)
def test_ports_build_files(tmp_path, name, before, after):
    assert port_tree(tmp_path, {**READS_AN_IMAGE, name: before}, only="opencv").text(name) == after


@pytest.mark.parametrize("guarded", [True, False])
def test_turns_opencv_on_only_for_code_that_cannot_do_without(tmp_path, guarded):
    use = "void f() { cv::Mat image; }\n"
    files = {
        "Makefile.config": "USE_OPENCV := 0\n",
        "a.h": "namespace cv { class Mat; }\nvoid g(const cv::Mat &image);\n",
        "a.cpp": "#ifdef USE_OPENCV\n#include <opencv2/core.hpp>\n"
        + (f"{use}#endif\n" if guarded else f"#endif\n{use}"),
    }
    assert port_tree(tmp_path, files).text("Makefile.config") == f"USE_OPENCV := {int(not guarded)}\n"


@pytest.mark.parametrize(
    ("name", "code", "advice"),
    [
        ("a.cpp", 'void f() { cvLoadImage("a"); cvLoadImage("b"); }\n', "cv::imread"),
        ("a.c", "void f(IplImage *image) { cvShowImage(0, image); }\n", "C++"),
        ("a.cpp", "#include <opencv2/gpu/gpu.hpp>\n", "cv::cuda"),
    ],
)
def test_reports_once_what_it_cannot_port(tmp_path, name, code, advice):
    ported = port_tree(tmp_path, {name: code})
    assert [advice in finding.message for finding in ported.remaining] == [True]
    assert not ported.changed


@pytest.mark.parametrize(
    "files",
    [
        {"a.cpp": "int type = CV_8UC3; // CV_AA\n"},
        {"a.cpp": "#include <opencv2/imgproc/imgproc_c.h>\nint code = CV_BGR2GRAY;\n"},
        {
            "a.cpp": '#include "b.h"\nint code = CV_BGR2GRAY;\n',
            "inc/b.h": "#include <opencv2/imgproc/types_c.h>\n",
        },
        {"a.cpp": "#define CV_AA cv::LINE_AA\nint line = CV_AA;\n"},
        {"a.cpp": "#if CV_MAJOR_VERSION < 3\nint flag = CV_LOAD_IMAGE_COLOR;\n#endif\n"},
        {"a.cpp": '#include "cv.h"\n', "cv.h": ""},
        {"Makefile": "L = `pkg-config --libs opencv4` -lopencv_highgui\n", "a.cpp": "int a;\n"},
    ],
)
def test_leaves_alone(tmp_path, files):
    assert port_tree(tmp_path, files).untouched


def test_a_macro_in_one_source_file_does_not_serve_another(tmp_path):
    files = {"a.cpp": "#define CV_AA 16\nint a = CV_AA;\n", "b.cpp": "int b = CV_AA;\n"}
    assert port_tree(tmp_path, files).changed == ["b.cpp"]


def test_leaves_constants_alone_for_opencv_3(tmp_path):
    assert port_tree(tmp_path, {"a.cpp": "int flag = CV_AA;\n"}, libraries={"opencv": (3, 4)}).untouched


@pytest.mark.toolchain
@pytest.mark.parametrize("release", ["3.0", '"2.4.9" EXACT'])
def test_cmake_finds_opencv_4_only_after_the_fix(tmp_path, release):
    project = (
        f"cmake_minimum_required(VERSION 3.10)\nproject(a CXX)\nfind_package(OpenCV {release} REQUIRED)\n"
    )
    configure = ("cmake", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={opencv()}")
    assert run(*configure, cwd=write_tree(tmp_path, {"CMakeLists.txt": project})).returncode
    assert port_tree(tmp_path).codes == {"opencv-cmake-version"}
    assert run(*configure, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("other", ["find_package(OpenCV 4 QUIET)", "find_package(OpenCV REQUIRED)"])
def test_a_project_that_also_takes_opencv_4_is_left(tmp_path, other):
    assert port_tree(tmp_path, {"CMakeLists.txt": f"find_package(OpenCV 3.0 QUIET)\n{other}\n"}).untouched


@pytest.mark.parametrize(
    "code", ["#include <opencv/cv.h>\n", "#include <opencv2/core.hpp>\nIplImage *load();\n"]
)
def test_adds_no_cxx_header_to_one_that_c_files_include(tmp_path, code):
    files = {"net.h": '#include "image.h"\n', "a.c": '#include "net.h"\n'}
    shared = port_tree(tmp_path / "shared", files | {"image.h": code})
    assert not shared.changed and len(shared.remaining) == 1
    guarded = port_tree(tmp_path / "guarded", files | {"image.h": f"#ifdef __cplusplus\n{code}#endif\n"})
    assert guarded.changed == ["image.h"]


@pytest.mark.parametrize(
    ("name", "script"),
    [
        (
            "a.cmake",
            "find_package(OpenCV QUIET COMPONENTS highgui imgcodecs%s)\n"
            "if(NOT OpenCV_FOUND)\nfind_package(OpenCV REQUIRED COMPONENTS highgui)\nendif()\n",
        ),
        ("Makefile", "ifeq ($(OPENCV_VERSION), 2)\nL = opencv_highgui\nelse\nL = opencv_highgui%s\nendif\n"),
        (
            "a.cmake",
            "if(OpenCV_VERSION_MAJOR GREATER 2)\nset(L opencv_highgui%s)\n"
            "else()\nset(L opencv_highgui)\nendif()\n",
        ),
    ],
)
def test_adds_no_library_to_a_branch_for_opencv_2(tmp_path, name, script):
    ported = port_tree(tmp_path, {"a.cpp": "cv::VideoCapture camera;\n", name: script % ""}, only="opencv")
    assert ported.text(name).replace("opencv_videoio", "videoio") == script % " videoio"
