"""How build files ask for OpenCV: by which name and release, and for which of its libraries."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.conditions import Block, blocks_around, flags_matching
from cudamend.tree.files import Kind
from cudamend.tree.index import Source
from cudamend.tree.statements import UNIX_SCRIPTS, Statement, statements

_PKG_CONFIG = r"(?:pkg-config|\$[({]PKG_?CONFIG[)}])[\w \t=.-]*?[ \t](opencv)(?![\w.+-])[\w \t=.-]*"
_FIND_PACKAGE = re.compile(
    r'\b(?i:find_package)\s*\(\s*OpenCV\b(?P<release>\s+"?(?P<major>\d+)(?:\.\d+)*"?(?:\s+EXACT)?(?=[\s)]))?'
)
_SPLIT_MODULES = {
    "imgcodecs": ("imread", "imwrite", "imdecode", "imencode"),
    "videoio": ("VideoCapture", "VideoWriter"),
}
_IS_2 = r"(?:,|==?|-eq|(?:version_|str)?equal|matches)\W*2|(?:(?:version_)?less|-lt)\W*3(?:\.0)*(?![\d.])"
_IS_LATER = r"(?:(?:version_)?greater|-gt)\W*2|(?:(?:version_)?greater_equal|-ge)\W*3(?:\.0)*(?![\d.])"
_ONLY_VERSION_3 = re.compile(r"if(eq\s*\(\s*\$[({]\w*(?i:opencv|cv_)\w*[)}]\s*,\s*)3(\s*\))")


@rule("opencv-pkg-config", *UNIX_SCRIPTS, words=("opencv",))
def find_package_name(source: Source, target: Target) -> Iterator[Hit]:
    major = target.library("opencv")[0]
    name = f"opencv{major}"
    if major < 4 or re.search(rf"(?<![/\w]){name}\b", source.code):
        return
    message = f"the pkg-config name of OpenCV {major} is {name}"
    for call, _ in flags_matching(source, _PKG_CONFIG, target):
        renamed = source.text[call.start() : call.start(1)] + name + source.text[call.end(1) : call.end()]
        stands_alone = source.code.startswith(("`", ")"), call.end()) and source.kind is not Kind.CMAKE
        text = f"{renamed.rstrip()} 2>/dev/null || {call[0]}" if stands_alone else renamed
        yield Hit(call.start(1), message, edits=(Edit(*call.span(), text),))
    for statement in statements(source) if source.kind is Kind.CMAKE else ():
        modules = list(re.finditer(r"(?<=\s)opencv(?=[\s)<>=])", statement.code))
        if modules and statement.command in ("pkg_check_modules", "pkg_search_module"):
            start = statement.start + modules[-1].start()
            yield Hit(start, message, edits=_search_both(statement, start, name))


@rule("opencv-cmake-version", Kind.CMAKE, words=("OpenCV",))
def find_older_release(source: Source, target: Target) -> Iterator[Hit]:
    major = target.library("opencv")[0]
    calls = list(_FIND_PACKAGE.finditer(source.code))
    if all(call["major"] and int(call["major"]) < major for call in calls):
        for call in calls:
            message = f"OpenCV {major} does not answer to a request for {call['major']}"
            yield Hit(call.start("major"), message, (Edit(*call.span("release"), ""),), safety="review")


def _search_both(statement: Statement, start: int, name: str) -> tuple[Edit, ...]:
    if not re.search(r"\(\s*\w+(?:\s+[A-Z_]+)*\s+opencv(?:\s+[A-Z_]+)*\s*\)", statement.code):
        return (Edit(start, start + len("opencv"), name),)
    command = Edit(statement.start, statement.start + len(statement.command), "pkg_search_module")
    return command, Edit(start, start, f"{name} ")


@rule("opencv-imgcodecs", *UNIX_SCRIPTS, words=("opencv_highgui", "lopencv_highgui", "highgui"))
def find_split_libraries(source: Source, target: Target) -> Iterator[Hit]:
    if target.library("opencv") < (3,):
        return
    modules = [module for module, calls in _SPLIT_MODULES.items() if source.tree.mentions(calls)]
    unnamed = [module for module in modules if not re.search(rf"(?:\b|_){module}\b", source.code)]
    # Where a build names one of the new libraries, it has found the place for OpenCV 3 and later.
    libraries = _libraries(source, "|".join(_SPLIT_MODULES), target) or _libraries(source, "highgui", target)
    for library in libraries if unnamed else ():
        added = "".join(f" {library[1]}{module}" for module in unnamed)
        message = f"OpenCV 3 moved {' and '.join(unnamed)} out of highgui, and the build does not link it"
        yield Hit(library.start(), message, edits=(Edit(library.end(), library.end(), added),))
    if target.library("opencv") >= (4,):
        yield from _version_3_only(source)


def _libraries(source: Source, modules: str, target: Target) -> list[re.Match[str]]:
    pattern = rf"(?<![\w/-])((?:-l)?opencv_|)(?:{modules})(?![\w./])"
    return [
        library
        for library, statement in flags_matching(source, pattern, target)
        if (library[1] or statement.command == "find_package")
        and not re.search(r"OpenCV\s+\"?2\b", statement.code)
        and not any(map(_is_for_version_2, blocks_around(source, library.start())))
    ]


def _is_for_version_2(block: Block) -> bool:
    return _means_version_2(block.header) is True or False in map(_means_version_2, block.earlier)


def _means_version_2(header: Statement) -> bool | None:
    """False for a test that holds from version 3 on, and None for any other."""
    for pattern, meaning in ((_IS_2, True), (_IS_LATER, False)):
        if re.search(rf"(?i)(?:opencv|cv_)\w*(?:ver|major)\w*\W*?(?:{pattern})", header.code):
            return meaning != bool(re.search(r"(?i)\bifneq\b|\bnot\b|!", header.code))
    return None


def _version_3_only(source: Source) -> Iterator[Hit]:
    for library in re.finditer(r"opencv_(?:imgcodecs|videoio)\b", source.code):
        for block in blocks_around(source, library.start()):
            test = _ONLY_VERSION_3.fullmatch(block.header.code)
            if test and not re.search(rf"{re.escape(test[1])}4", source.code):
                edit = Edit(block.header.start, block.header.end, f"ifn{test[1]}2{test[2]}")
                message = "the libraries split off highgui are linked for OpenCV 3 only; 4 needs them too"
                yield Hit(block.header.start, message, edits=(edit,))
