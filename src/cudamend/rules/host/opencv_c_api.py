"""OpenCV's removed headers, and what is left of its C API."""

import re
from collections.abc import Iterator

from cudamend.rules.host.opencv_names import C_FUNCTIONS, REMOVED_FUNCTIONS, legacy_headers
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import headers_seen, is_compiled_as_c, is_in_tree
from cudamend.tree.index import CSource

_IMAGE_PROCESSING = ("core/core.hpp", "imgproc/imgproc.hpp", "imgproc/imgproc_c.h")
_REPLACEMENTS = {
    "opencv/cv.h": _IMAGE_PROCESSING,
    "opencv/cv.hpp": ("opencv.hpp", "imgproc/imgproc_c.h"),
    "opencv/cvaux.h": ("opencv.hpp", "imgproc/imgproc_c.h"),
    "opencv/cxcore.h": ("core/core.hpp", "core/core_c.h"),
    "opencv/cxcore.hpp": ("core/core.hpp", "core/core_c.h"),
    "opencv/highgui.h": ("highgui/highgui.hpp", "highgui/highgui_c.h"),
    "opencv/ml.h": ("ml/ml.hpp",),
    "opencv2/imgcodecs/imgcodecs_c.h": ("imgcodecs.hpp",),
}
_REMOVED_MODULES = {
    "contrib": "its parts moved to imgproc, objdetect and the opencv_contrib modules",
    "legacy": "it has no successor",
    "nonfree": "SIFT is in features2d and SURF in xfeatures2d",
    "gpu": "the cv::cuda modules replace it",
}


@rule("opencv-header", Kind.C, words=("opencv", "opencv2", "cv", "highgui", "cxcore"))
def find_removed_headers(source: CSource, target: Target) -> Iterator[Hit]:
    if target.library("opencv") < (4,) or not re.search(
        r"include.*(?:opencv|cv\.h|highgui|cxcore)", source.text
    ):
        return
    for include in source.includes:
        name, line = include.name, include.line
        module = re.match(r"opencv2/(\w+)", name)
        headers = _REPLACEMENTS.get(name) or (name != "ml.h" and _REPLACEMENTS.get(f"opencv/{name}"))
        if is_in_tree(source, name):
            continue
        if headers and is_compiled_as_c(source, line.start):
            subject = "the C files that include this" if source.is_header else "this file"
            yield Hit(line.start, f"OpenCV 4 has no {name} and no headers for C; make {subject} C++")
        elif headers:
            start = source.text.index(name, line.start)
            closing = source.text[start + len(name)]
            between = (
                f"{closing}{source.newline(start)}{source.indent(start)}#include {source.text[start - 1]}"
            )
            edit = Edit(start, start + len(name), between.join(f"opencv2/{one}" for one in headers))
            yield Hit(start, f"OpenCV 4 has no {name}", edits=(edit,))
        elif module and module[1] in _REMOVED_MODULES:
            message = f"OpenCV 3 removed the {module[1]} module; {_REMOVED_MODULES[module[1]]}"
            yield Hit(line.start, message)


@rule("opencv-c-api", Kind.C, words=(*C_FUNCTIONS, *REMOVED_FUNCTIONS))
def find_c_api(source: CSource, target: Target) -> Iterator[Hit]:
    opencv = target.library("opencv")
    uses = list(source.uses({*C_FUNCTIONS, *REMOVED_FUNCTIONS})) if opencv >= (4,) else []
    if lost := next((use for use in uses if opencv >= (5,) or is_compiled_as_c(source, use.start())), None):
        advice = "move this code to a C++ file that uses cv::Mat" if opencv < (5,) else "use cv::Mat"
        yield Hit(lost.start(), f"OpenCV {opencv[0]} has no {lost[0]} for this file; {advice}")
        return
    seen = headers_seen(source) if uses else set()
    # A header that includes no OpenCV relies on its includers, or declares the types itself.
    settled = legacy_headers(seen) if any("opencv" in name for name in seen) else set(C_FUNCTIONS.values())
    for use in uses:
        if successor := REMOVED_FUNCTIONS.get(use[0]):
            if use[0] not in settled:
                settled.add(use[0])
                yield Hit(use.start(), f"OpenCV 4 removed {use[0]}; use {successor}")
        elif (header := C_FUNCTIONS[use[0]]) not in settled:
            settled |= legacy_headers({f"opencv2/{header}"})
            message = f"OpenCV 4 declares {use[0]} only in opencv2/{header}"
            yield Hit(use.start(), message, includes=(f"<opencv2/{header}>",))
    yield from _conversions(source) if uses else ()


def _conversions(source: CSource) -> Iterator[Hit]:
    """OpenCV 4 dropped the constructors that turned `cv::Mat` into `IplImage` and back."""
    code = source.code
    matrices = "|".join(set(re.findall(r"\bMat\b[\s&]+(\w+)", code))) or "(?!)"
    images = "|".join(set(re.findall(r"\bIplImage\s*\*\s*(\w+)", code))) or "(?!)"
    for copy in re.finditer(rf"\b(IplImage|CvMat)\s+\w+\s*(?:=\s*|\(\s*)({matrices})\s*\)?\s*;", code):
        function = "cvIplImage" if copy[1] == "IplImage" else "cvMat"
        edit = Edit(*copy.span(2), f"{function}({copy[2]})")
        yield Hit(copy.start(2), f"cv::Mat converts to {copy[1]} only through {function}", edits=(edit,))
    for cast in re.finditer(rf"(?<!new )\bIplImage(?=\s*\(\s*(?:{matrices})\s*\))", code):
        edit = Edit(*cast.span(), "cvIplImage")
        yield Hit(cast.start(), "cv::Mat converts to IplImage only through cvIplImage", edits=(edit,))
    for wrap in re.finditer(
        rf"\bMat\s+\w+\s*(?:=\s*|\(\s*)(({images})(?:\s*,\s*(?:true|false))?)\s*\)?\s*;", code
    ):
        edit = Edit(*wrap.span(1), f"cv::cvarrToMat({wrap[1]})")
        yield Hit(wrap.start(1), "IplImage converts to cv::Mat only through cv::cvarrToMat", edits=(edit,))
