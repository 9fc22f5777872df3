"""`torch.load`, which since PyTorch 2.6 refuses whatever is not a tensor."""

import ast
from collections.abc import Iterator

from cudamend.facts.python_releases import WEIGHTS_ONLY
from cudamend.rules.python_edits import hit_at, python_rule, replace
from cudamend.rules.python_guards import is_guarded
from cudamend.rules.rule import Hit
from cudamend.rules.written_for import written_before
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.index import Source, SourceTree
from cudamend.tree.python_code import COMPAT, PythonCode, called_name, is_plain, keyword

CODE = "torch-checkpoint-load"


@python_rule(CODE, words=["torch"])
def find_checkpoint_loads(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call in code.calls("torch.load") if target.torch >= WEIGHTS_ONLY.release else ():
        if keyword(call, "weights_only") or keyword(call, "pickle_module") or not is_plain(call):
            continue
        if (
            _is_state_dict(code, call)
            or is_guarded(source, code, call)
            or source.tree.remember(_knows_the_default)
        ):
            continue
        message = "torch.load now refuses a checkpoint that holds a Namespace or NumPy's numbers"
        yield hit_at(code, call, message, replace(code, call.func, f"{COMPAT}.torch_load"))


def _is_state_dict(code: PythonCode, call: ast.Call) -> bool:
    """Whether all of the result goes to `load_state_dict`, which takes only tensors."""
    outer = code.parent(call)
    if isinstance(outer, ast.Assign) and isinstance(target := outer.targets[0], ast.Name):
        uses = [
            use for use in code.nodes(ast.Name) if use.id == target.id and code.last_binding(use) is target
        ]
        return any(called_name(code.parent(use)) == "load_state_dict" for use in uses)
    return called_name(outer) == "load_state_dict"


def _knows_the_default(tree: SourceTree) -> bool:
    if tree.paths_with(["safe_globals", "add_safe_globals"], Kind.PYTHON):
        return True
    return written_before(tree, WEIGHTS_ONLY).is_older is False
