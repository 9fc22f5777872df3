"""Tells PyTorch's names from those of Lua Torch, and from a tree's own stand-ins."""

import re
from collections.abc import Collection, Iterator

from cudamend.rules.extensions import has_extension
from cudamend.tree.index import CSource, SourceTree


def is_lua_torch(tree: SourceTree) -> bool:
    """Torch7 has libraries named TH and THC too, and they are not PyTorch's."""
    marks = ("luaT", "lua_State", "ADD_TORCH_PACKAGE", "LUALIB", "Torch_INSTALL_LUA_PATH_SUBDIR")
    return bool(tree.paths_with(marks)) and not has_extension(tree)


def pytorch_uses(source: CSource, names: Collection[str]) -> Iterator[re.Match[str]]:
    """Uses of PyTorch's names. In a half-ported tree, one file's stand-in does not serve the others."""
    supplied: dict[str, bool] = {}
    for use in source.words(names):
        if use[0] not in supplied:
            others = source.tree.c_sources_with([use[0]])
            visible = (one for one in others if one.is_header or one.path == source.path)
            supplied[use[0]] = any(one.defines(use[0]) for one in visible)
        if not supplied[use[0]] and not source.is_qualified(use.start()):
            yield use
