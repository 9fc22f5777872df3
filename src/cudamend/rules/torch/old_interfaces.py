"""Python interfaces whose port takes a redesign, and which are therefore only reported."""

import re
from collections.abc import Iterator

from cudamend.rules.python_source import bare_code
from cudamend.rules.rule import Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.source import Source

_FFI = r"\btorch\.utils\.ffi\b|\bfrom\s+torch\.utils\s+import\b.*\bffi\b"
_FUNCTION = (
    r"(?m)^([ \t]*)class\s+(\w+)\s*\(\s*((?:\w+\.)*)Function\s*\)\s*:(.*(?:\n(?:\1[ \t].*|[ \t\r]*$))*)"
)


def ffi_use(source: Source) -> int | None:
    match = re.search(_FFI, bare_code(source))
    return match.start() if match else None


@rule("torch-legacy-function", Kind.PYTHON, words=["autograd"])
def find_legacy_functions(source: Source, target: Target) -> Iterator[Hit]:
    if target.torch < (1, 5) or not any(source.words(["Function"])):
        return
    code = bare_code(source)
    is_imported = re.search(r"\bfrom\s+torch\.autograd(?:\.function)?\s+import\b[\w\s,(]*\bFunction\b", code)
    for match in re.finditer(_FUNCTION, code):
        name, is_torchs = match[2], "autograd" in match[3] or (is_imported and not match[3])
        forward = re.search(r"((?:@[\w.]+(?:\(.*\))?\s+)*)(def\s+forward)\s*\(\s*self\b", match[4])
        if is_torchs and forward and "staticmethod" not in forward[1] and f"{name}.apply" not in code:
            message = (
                f"calling {name} fails since PyTorch 1.5; make forward and backward static, "
                f"keep their state on ctx, and call {name}.apply"
            )
            yield Hit(match.start(4) + forward.start(2), message)
