"""Ways of calling PyTorch that it no longer accepts."""

import ast
from collections.abc import Iterator

from cudamend.rules.python_edits import drop_keyword, hit_at, method_as_function, python_rule, replace
from cudamend.rules.python_guards import defined_in_tree, is_guarded
from cudamend.rules.rule import Edit, Hit
from cudamend.target import Target
from cudamend.tree.index import Source
from cudamend.tree.python_code import (
    COMPAT,
    PythonCode,
    called_name,
    keyword,
    last_name,
    literal,
    receiver,
)

_CODE = "torch-python-api"
# Each method of a tensor, with the function of the generated module that takes its place.
OLD_METHODS = {name: name for name in ("symeig", "potrf", "potrs", "potri", "trtrs", "btrifact", "btrisolve")}
OLD_METHODS |= {"gesv": "solve", "gels": "lstsq"}
_REDUCTIONS = ("mean", "sum")


@python_rule(_CODE, words=["local_rank"])
def find_rank_options(_source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    flags = [flag for call, _ in code.method_calls("add_argument") for flag in call.args]
    if target.torch < (2,) or "--local-rank" in map(literal, flags):
        return
    for flag in flags:
        if literal(flag) == "--local_rank":
            text = code.text_of(flag)
            edit = replace(code, flag, f"{text}, {text.replace('_', '-')}")
            yield hit_at(code, flag, "since PyTorch 2.0 the launcher passes --local-rank", edit)


@python_rule(_CODE, words=["data"])
def find_indexed_losses(source: Source, code: PythonCode, _target: Target) -> Iterator[Hit]:
    for node in code.nodes(ast.Subscript):
        if not (
            isinstance(node.value, ast.Attribute) and node.value.attr == "data" and literal(node.slice) == 0
        ):
            continue
        value = node.value.value
        names = f"{last_name(value)} {called_name(code.origin(value))}".lower()
        is_number = "loss" in names or "criterion" in names or receiver(code.origin(value), *_REDUCTIONS)
        is_read = isinstance(node.ctx, ast.Load)
        if is_number and is_read and "torch" in code.text and not is_guarded(source, code, node):
            edit = replace(code, node, f"{COMPAT}.first({code.text_of(node.value)})")
            yield hit_at(code, node, "a single number can no longer be indexed", edit)


@python_rule(_CODE, words=OLD_METHODS)
def find_old_methods(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call, method in (
        code.method_calls(*OLD_METHODS) if target.torch >= (1, 13) and "torch" in code.text else ()
    ):
        if not (is_guarded(source, code, call) or defined_in_tree(source, method.attr)):
            edit = method_as_function(code, call, method, f"{COMPAT}.{OLD_METHODS[method.attr]}")
            yield hit_at(code, call, f"a tensor no longer has {method.attr}", edit)


@python_rule(_CODE, words=["fft", "stft", "istft", "_get_stream"])
def find_changed_functions(source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    messages = {
        "torch.fft": "torch.fft is a module now",
        "torch.stft": "stft now wants return_complex",
        "torch.istft": "istft now takes only complex numbers",
        "torch.nn.parallel._functions._get_stream": "_get_stream now takes a device, not its number",
    }
    for call in code.calls(*messages) if target.torch >= (2,) and "return_complex" not in code.text else ():
        name = code.qualified(call.func)
        if not is_guarded(source, code, call) and not (call.args and called_name(call.args[0]) == "device"):
            edit = replace(code, call.func, f"{COMPAT}.{name.rpartition('.')[2].lstrip('_')}")
            yield hit_at(code, call, messages[name], edit)


@python_rule(_CODE, words=["Sampler", "_LRScheduler", "LRScheduler"])
def find_arguments_to_bases(_source: Source, code: PythonCode, target: Target) -> Iterator[Hit]:
    for call, method in code.method_calls("__init__") if target.torch >= (2, 7) else ():
        owner = next((outer for outer in code.ancestors(call) if isinstance(outer, ast.ClassDef)), None)
        if not owner or len(owner.bases) != 1 or called_name(method.value) != "super":
            continue
        base = owner.bases[0].value if isinstance(owner.bases[0], ast.Subscript) else owner.bases[0]
        name = code.qualified(base)
        if (
            name.startswith("torch.utils.data.")
            and name.endswith(".Sampler")
            and (call.args or call.keywords)
        ):
            # It never did anything, and old releases demand the argument.
            yield hit_at(code, call, "Sampler no longer takes a data source", replace(code, call, "pass"))
        elif name.startswith("torch.optim.") and name.endswith("LRScheduler"):
            if given := keyword(call, "verbose"):
                yield hit_at(
                    code, call, "a scheduler no longer takes verbose", drop_keyword(code, call, given)
                )
            elif len(call.args) == 3:
                edit = Edit(code.span(call.args[1]).end, code.span(call.args[2]).end, "")
                yield hit_at(code, call, "a scheduler no longer takes verbose", edit)
