"""Shuffles and votes without a mask, which sm_70 and later refuse."""

import re
from collections.abc import Iterator

from cudamend.rules.cuda.masks import MASKS, safety_of
from cudamend.rules.guards import declaration_span, guard_declaration, is_compiled_for
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.blocks import blocks_of
from cudamend.tree.c_text import Call
from cudamend.tree.files import Kind
from cudamend.tree.index import CSource
from cudamend.tree.lanes.convergence import Convergence
from cudamend.tree.lanes.values import Spread
from cudamend.tree.preprocessor import Branch, Span

_CODE = "cuda-warp-intrinsic"
_PARTS = ("cuda/warp",)
_INTRINSICS = ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all")
_BUILT_IN_TYPE = r"(?:(?:const|unsigned|int|long|float|double|u?int(?:32|64)_t)\b\s*)+&?\s*\w*"
_HIP_SWITCH = r"[\s(]+(?!\w*(?:NO|WITHOUT|DISABLE)_)(?:\w*_)?(?:HIP|HIPCC|ROCM)(?:_\w*)?[\s)]*"
_PTX = (
    r"(?P<predicate>@!?%?\w+\s+)?\b(?P<name>shfl|vote)(?![\w.]*\.sync\b)"
    r'(?P<rest>\.(?:up|down|bfly|idx|all|any|uni|ballot)\.[^;"]*)(?P<end>;?)'
)
_DOUBTS = {
    Spread.SAME: "",
    Spread.ROW: ", and all lanes get here only if blockDim.x is a multiple of 32",
    Spread.ANY: ", and not all lanes are seen to get here",
}


@rule(_CODE, Kind.C, words=_INTRINSICS)
def find_unmasked_intrinsics(source: CSource, target: Target) -> Iterator[Hit]:
    own, mask_of_own = Span(0, 0), ""
    for call in _calls(source, target):
        message = f"{call.name} does not exist on sm_70 and later; {call.name}_sync takes a mask of lanes"
        if _is_declaration(source, call):
            own = declaration_span(source, call.start, call.parentheses.end)
            mask_of_own = ""
            if re.fullmatch(_BUILT_IN_TYPE, source.code[slice(*call.arguments[0])]):
                message = f"this {call.name} stands in for one that is built in since CUDA 9"
                edits = guard_declaration(
                    source, call.start, call.parentheses.end, "__CUDACC_VER_MAJOR__ < 9"
                )
                forwards = len(re.findall(rf"\b{call.name}\s*\(", source.code[slice(*own)])) > 1
                is_alike = forwards or source.code[own.end - 1] == ";"
                yield Hit(call.start, message, edits, safety="safe" if is_alike else "review")
            elif not _has_masked_twin(source, call):
                mask_of_own = "lane_mask"
                yield Hit(call.start, message, _with_mask(call, f"unsigned {mask_of_own}"), _PARTS)
        elif call.start >= own.end:
            spread = source.tree.remember(Convergence).spread_at(source, call.start)
            edits = _with_mask(call, MASKS[spread])
            yield Hit(call.start, message + _DOUBTS[spread], edits, _PARTS, safety=safety_of(spread))
        elif mask_of_own:
            yield Hit(call.start, message, _with_mask(call, mask_of_own), _PARTS)


@rule(_CODE, Kind.C, words=["shfl", "vote"])
def find_unmasked_ptx(source: CSource, target: Target) -> Iterator[Hit]:
    for statement in re.finditer(r'\b_*asm_*\b[\w\s]*\((?:\s*"[^"]*")+', source.code):
        if not _reaches_volta(source, statement.start(), target):
            continue
        for literal in re.compile('"[^"]*"').finditer(source.code, *statement.span()):
            for found in re.compile(_PTX).finditer(source.text, *literal.span()):
                message = f"PTX {found['name']} needs .sync and a mask of lanes on sm_70 and later"
                spread = source.tree.remember(Convergence).spread_at(source, statement.start())
                # Lanes that fail a predicate are active, and do not take part.
                if not found["end"] or found["predicate"]:
                    yield Hit(found.start("name"), f"{message}; add the mask as its last operand")
                else:
                    edit = _ptx_edit(found, literal, "ACTIVE" if spread else "WARP")
                    yield Hit(found.start("name"), message, (edit,), _PARTS, safety=safety_of(spread))


def _calls(source: CSource, target: Target) -> Iterator[Call]:
    # HIP keeps the old names. A file that includes it unconditionally never meets nvcc's.
    if any(
        one.name.startswith("hip/") and not source.branches_around(one.line.start) for one in source.includes
    ):
        return
    for use in source.words(_INTRINSICS):
        call = source.call_at(use)
        if not call or not call.arguments or source.is_qualified(use.start()):
            continue
        # The C++ library has a class named __any, whose constructor takes anything.
        if source.code[slice(*call.arguments[0])] == "...":
            continue
        if _reaches_volta(source, call.start, target) and not _is_forwarded(source, call.name):
            yield call


def _reaches_volta(source: CSource, offset: int, target: Target) -> bool:
    if any(map(_is_for_hip, source.branches_around(offset))):
        return False
    archs = (arch.number * 10 for arch in target.archs if arch.number >= 70)
    return target.cuda >= (9,) and any(is_compiled_for(source, offset, arch) for arch in archs)


def _is_for_hip(branch: Branch) -> bool:
    """Trees have switches of their own for it, such as `NET_WITH_HIP`."""
    if branch.condition == "else":
        return bool(re.fullmatch(rf"(?:ifndef|if\s*!\s*defined){_HIP_SWITCH}", branch.opening))
    return bool(re.fullmatch(rf"(?:ifdef|(?:el)?if(?:\s*defined)?){_HIP_SWITCH}", branch.condition))


def _is_forwarded(source: CSource, name: str) -> bool:
    """Whether the tree already maps the old name to the new one, with a macro or a function."""
    if source.tree.macros_named(name):
        return True
    for other in source.tree.c_sources_with([f"{name}_sync"]):
        for use in other.words([f"{name}_sync"]):
            function = blocks_of(other).function_around(use.start())
            if function and re.search(rf"\b{name}\s*\(", function.head):
                return True
    return False


def _is_declaration(source: CSource, call: Call) -> bool:
    return not source.macro_around(call.start) and not blocks_of(source).function_around(call.start)


def _has_masked_twin(source: CSource, overload: Call) -> bool:
    """Whether the tree has the `_sync` form of its own overload too, which a port would define again."""
    name, wanted = f"{overload.name}_sync", _type_of(source, overload.arguments[0])
    return any(
        _is_declaration(other, twin) and wanted in (_type_of(other, value) for value in twin.arguments[1:2])
        for other in source.tree.c_sources_with([name])
        for twin in filter(None, map(other.call_at, other.words([name])))
    )


def _type_of(source: CSource, parameter: Span) -> list[str]:
    return [word for word in re.findall(r"\w+", source.code[slice(*parameter)])[:-1] if word != "const"]


def _with_mask(call: Call, mask: str) -> tuple[Edit, ...]:
    name_end, first = call.start + len(call.name), call.arguments[0].start
    return Edit(name_end, name_end, "_sync"), Edit(first, first, f"{mask}, ")


def _ptx_edit(found: re.Match[str], literal: re.Match[str], lanes: str) -> Edit:
    """Lifts the instruction out of its string literal, leaving no empty literal behind."""
    start, end = found.start("name"), found.end()
    text = f'CUDAMEND_PTX_{lanes}("{found["name"]}", "{found["rest"]}")'
    start, text = (literal.start(), text) if start == literal.start() + 1 else (start, f'" {text}')
    end, text = (literal.end(), text) if end == literal.end() - 1 else (end, f'{text} "')
    return Edit(start, end, text)
