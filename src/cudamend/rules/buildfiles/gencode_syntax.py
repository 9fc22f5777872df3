"""`-gencode` flags that no nvcc accepts, as hand edits leave them."""

import re
from collections.abc import Iterator

from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.conditions import flags_matching
from cudamend.tree.index import Source
from cudamend.tree.statements import SCRIPTS

_NAME = r"(?:sm|compute)_?\d+(?:\.\d)?[af]?\b"
_LOOSE = (
    rf"(?P<option>--?(?:gencode|generate-code)(?P<link>[=;]|[ \t]+))arch=(?P<arch>{_NAME})"
    rf"""(?P<codes>(?:(?:[ \t]*,[ \t]*(?:code=)?|[ \t]+code=)(?:{_NAME}|\[[\w., ]+\]))+)(?![\w"'$\\])"""
)
_CODES = r"(?:sm|compute)_\d+[af]?"
_WELL_FORMED = rf"compute_\d+[af]?,code=(?:{_CODES}|\[{_CODES}(?:,{_CODES})*\])"


@rule("build-gencode-syntax", *SCRIPTS, words=("gencode", "generate"))
def find_malformed_gencode(source: Source, target: Target) -> Iterator[Hit]:
    for flag, _ in flags_matching(source, _LOOSE, target):
        ((_, arch),) = _names(flag["arch"])
        codes = _names(flag["codes"])
        pairs = [(_virtual(arch, kind, code), f"{kind}_{code}") for kind, code in codes]
        if re.fullmatch(_WELL_FORMED, flag["arch"] + flag["codes"]) and all(one == arch for one, _ in pairs):
            continue
        flags = (f"{flag['option']}arch=compute_{virtual},code={code}" for virtual, code in pairs)
        edit = Edit(*flag.span(), (";" if flag["link"] == ";" else " ").join(dict.fromkeys(flags)))
        message = "nvcc refuses this flag: it takes one arch=compute_NN, and one code= that fits it"
        yield Hit(flag.start(), message, edits=(edit,))


def _names(text: str) -> list[tuple[str, str]]:
    return re.findall(r"(sm|compute)_?(\d+[af]?)", text.replace(".", ""))


def _virtual(arch: str, kind: str, code: str) -> str:
    """The stated `arch`, unless `code` cannot be made from it."""
    return arch if kind == "sm" and int(arch.rstrip("af")) <= int(code.rstrip("af")) else code
