"""Texture and surface references, which CUDA 12 removed."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import visible
from cudamend.tree.index import CSource, SourceTree

_CODE = "cuda-texture-reference"
_TEXTURE_NAMES = (
    *("cudaBindTexture", "cudaBindTexture2D", "cudaBindTextureToArray", "cudaBindTextureToMipmappedArray"),
    *("cudaUnbindTexture", "cudaGetTextureReference", "textureReference"),
)
_SURFACE_NAMES = ("cudaBindSurfaceToArray", "cudaGetSurfaceReference", "surfaceReference")
RESTORED = dict.fromkeys(_TEXTURE_NAMES, "texture") | dict.fromkeys(_SURFACE_NAMES, "surface")
_FETCHES = ("tex1Dfetch", "tex1D", "tex2D", "tex3D", "surf2Dread", "surf2Dwrite", "surf3Dwrite")
_LOOK_UPS = ("cuModuleGetTexRef", "cuModuleGetSurfRef", "get_texref", "get_surfref")

_TYPE = r"(?:\bstruct\s+)?(?<![\w.:>])(texture|surface)\s*<(?:[\w\s:,#]|<[\w\s:,]*>)+>"
_DECLARED_NAME = r"\s*(?:const\s+)?(?P<name>[A-Za-z_]\w*(?:\s*##\s*\w+)*)[ \t]*(?P<next>\s*[;,(=]|\r?$)"


@rule(_CODE, Kind.C, words=RESTORED)
def find_reference_calls(source: CSource, target: Target) -> Iterator[Hit]:
    for use in source.uses(RESTORED) if target.cuda >= (12,) else ():
        message, call = f"{use[0]} was removed in CUDA 12", source.call_at(use)
        if use[0].startswith("cudaGet") and call and '"' in source.code[slice(*call.parentheses)]:
            yield Hit(use.start(), f"{message}, and names are not looked up any more; pass the address")
        else:
            yield Hit(use.start(), message, parts=(f"cuda/{RESTORED[use[0]]}",))


@rule(_CODE, Kind.C, words=["texture", "surface", *RESTORED, *_FETCHES])
def find_reference_types(source: CSource, target: Target) -> Iterator[Hit]:
    if target.cuda < (12,) or not source.tree.paths_with([*RESTORED, *_FETCHES]):
        return
    uses = [(use, use[1]) for use in _types(source)]
    defining = visible(source, map(source.tree.c_source, source.tree.remember(_paths_with_aliases)))
    aliases = dict(alias for other in defining for alias in _aliases(other))
    uses += ((use, aliases[use[0]]) for use in source.words(aliases))
    for use, kind in uses:
        edits = _declaration_edits(source, use)
        if not (edits or use[0] not in aliases) or _has_own_template(source, kind):
            continue
        message, declared = f"{kind} references were removed in CUDA 12", _declared_name(source, use)
        if edits and declared and (place := _look_up_of(source.tree, declared["name"])):
            yield Hit(
                use.start(), f"{message}, and {place} asks the driver for this one; pass an object instead"
            )
        else:
            yield Hit(use.start(), message, edits, (f"cuda/{kind}",))


def _look_up_of(tree: SourceTree, name: str) -> str | None:
    """A place that may find the reference by its name in a module, where a ported one no longer is."""
    for source in map(tree.source, tree.paths_with(_LOOK_UPS)):
        for call in source.words(_LOOK_UPS):
            arguments = source.text[call.end() : call.end() + 300].partition(")")[0]
            names = re.findall(r"""["'](\w+)["']""", arguments)
            if arguments.lstrip().startswith("(") and (name in names if names else _is_quoted(tree, name)):
                return f"{source.path}:{source.line_number(call.start())}"
    return None


def _is_quoted(tree: SourceTree, name: str) -> bool:
    """In a tree that binds nothing through the runtime, the name may also be computed."""
    texts = (tree.source(path).text for path in tree.paths_with([name]))
    return not tree.mentions(RESTORED) or any(re.search(rf"""["']{name}["']""", text) for text in texts)


@lru_cache(maxsize=256)
def _types(source: CSource) -> list[re.Match[str]]:
    is_candidate = re.search(r"(?:texture|surface)\s*<", source.text)
    return list(re.finditer(_TYPE, source.code)) if is_candidate else []


def _aliases(source: CSource) -> Iterator[tuple[str, str]]:
    for use in _types(source):
        before = source.before(use.start())
        if re.search(r"\btypedef\s+$", before) and (declared := _declared_name(source, use)):
            yield declared["name"], use[1]
        elif alias := re.search(r"\busing\s+(\w+)\s*=\s*$", before):
            yield alias[1], use[1]


def _paths_with_aliases(tree: SourceTree) -> list[str]:
    return [source.path for source in tree.c_sources_with(["texture", "surface"]) if any(_aliases(source))]


def _paths_with_template(tree: SourceTree, kind: str) -> list[str]:
    pattern = rf">\s*(?:struct|class)\s+{kind}\s*[:{{]"
    return [source.path for source in tree.c_sources_with([kind]) if re.search(pattern, source.code)]


def _has_own_template(source: CSource, kind: str) -> bool:
    return bool(visible(source, map(source.tree.c_source, source.tree.remember(_paths_with_template, kind))))


def _declared_name(source: CSource, kind: re.Match[str]) -> re.Match[str] | None:
    return re.compile(_DECLARED_NAME, re.M).match(source.code, kind.end())


def _leading(source: CSource, offset: int) -> str:
    """What stands before `offset` in its statement, which may be in the body of a macro."""
    if macro := source.macro_around(offset):
        return re.split(r"[;{}]|define\s+\w+(?:\([^)]*\))?", source.code[macro.line.start : offset])[-1]
    blocks = blocks_of(source)
    return blocks.code[blocks.statement_start(offset) : offset]


def _declaration_edits(source: CSource, kind: re.Match[str]) -> tuple[Edit, ...]:
    """Nothing where the type is only named: in a parameter, a typedef, or a ported declaration."""
    declared, leading = _declared_name(source, kind), _leading(source, kind.start())
    is_open = leading.count("(") > leading.count(")")
    if not declared or is_open or re.search(r"[=<]|\b(?:typedef|CUDAMEND_\w*REFERENCE)\b", leading):
        return ()
    if blocks_of(source).function_around(kind.start()) or declared["next"].endswith("="):
        return ()
    start = kind.start()
    if external := re.search(r'\bextern(?:\s*" *")?(?=\s*$)', leading):
        start -= len(leading)
        return (Edit(start + external.start(), start + external.end(), "CUDAMEND_EXTERN_REFERENCE"),)
    name = declared["name"]
    if declared["next"].endswith(";") and _is_declared_extern(source, name):
        end = declared.end("name")
        return Edit(start, start, "CUDAMEND_DEFINE_EXTERN(CUDAMEND_REFERENCE "), Edit(end, end, ")")
    edits = [Edit(start, start, "CUDAMEND_REFERENCE ")]
    if declared["next"].endswith("("):
        edits.append(Edit(declared.start("name"), declared.end(), f"CUDAMEND_CONSTRUCTED({name}, "))
    return tuple(edits)


def _is_declared_extern(source: CSource, name: str) -> bool:
    return any(
        re.search(r"\b(?:extern|CUDAMEND_EXTERN_REFERENCE)\b[^(]*$", _leading(other, use.start()))
        for other in visible(source, source.tree.c_sources_with([name]))
        for use in other.words([name])
    )
