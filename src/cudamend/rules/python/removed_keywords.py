"""Keywords that a library's function no longer takes."""

import ast
from collections.abc import Iterator

from cudamend.rules.python.successors import removed
from cudamend.rules.python_edits import Edits, drop_keyword, hit_at, python_rule, replace
from cudamend.rules.python_guards import is_guarded
from cudamend.rules.rule import Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import COMPAT, PythonCode, keyword
from cudamend.versions import dotted

_CODE = "python-library-api"
# By package and keyword. These only made a call print, or check its own work.
_DROPPED = {
    "torch": "verbose enable_onnx_checker strip_doc_string _retain_param_name",
    "numpy": "fix_imports",
}
_RENAMED: dict[str, dict[str, str | tuple[str, object]]] = {
    "numpy": {"interpolation": "method", "newshape": "shape", "normed": "density"},
    "torch": {"use_cuda": ("use_device", "cuda")},
    "torchvision": {"range": "value_range", "fillcolor": "fill", "resample": "interpolation"},
    "skimage": {
        "selem": "footprint",
        "visualise": "visualize",
        "max_iter": "max_num_iter",
        "multichannel": ("channel_axis", -1),
    },
    "matplotlib": {"labels": "tick_labels"},
}


@python_rule(_CODE, words=["import"])
def find_removed_keywords(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call in code.nodes(ast.Call):
        name = code.qualified(call.func) if call.keywords else ""
        gone = {
            given: entry
            for given in call.keywords
            if name and (entry := removed(f"{name}({given.arg})", target))
        }
        for given, entry in () if not gone or is_guarded(source, code, call) else gone.items():
            edits = _ported(code, call, name.partition(".")[0], given, list(gone))
            if edits or target.library(entry.library) >= entry.gone:
                message = f"{name} lost its keyword {given.arg} after release {dotted(entry.last)}"
                yield hit_at(code, given, message, *edits)


@python_rule("python-skimage-keyword", words=["as_grey"])
def find_grey_keyword(_source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for call in code.calls("skimage.io.imread", "skimage.data.imread", "skimage.data.load"):
        # By position, the call works under either name.
        if (given := keyword(call, "as_grey")) and len(call.args) == 1 and given is call.keywords[0]:
            yield hit_at(
                code, given, "imread has no as_grey", replace(code, given, code.text_of(given.value))
            )


def _ported(
    code: PythonCode, call: ast.Call, package: str, given: ast.keyword, gone: list[ast.keyword]
) -> Edits:
    if given.arg in _DROPPED.get(package, "").split():
        return (drop_keyword(code, call, given),)
    successors = _RENAMED.get(package, {})
    if given.arg not in successors:
        return ()
    pairs = ", ".join(f"{old.arg}={successors[old.arg]!r}" for old in gone if old.arg in successors)
    return (replace(code, call.func, f"{COMPAT}.renamed({code.text_of(call.func)}, {pairs})"),)
