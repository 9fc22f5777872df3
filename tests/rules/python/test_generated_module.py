import ast
import builtins
import symtable

from cudamend.compat import python as functions
from cudamend.rules.python.successors import SUCCESSORS, removed
from cudamend.target import Target
from support.porting import port_tree

RESIZE = "from scipy.misc import imresize\n"


def defined(text):
    return {node.name for node in ast.parse(text).body if hasattr(node, "name")}


def global_names(table):
    names = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return names.union(*map(global_names, table.get_children()))


def test_each_function_brings_all_that_it_uses():
    for name in functions.definitions():
        text = functions.render([name]).decode()
        used = set().union(*map(global_names, symtable.symtable(text, name, "exec").get_children()))
        assert used - defined(text) - set(dir(builtins)) == set(), name


def test_each_successor_is_for_a_name_that_is_gone_and_exists():
    def is_gone(name):
        return bool(name) and (
            removed(name, Target(libraries={"python": (3, 13)})) or is_gone(name.rpartition(".")[0])
        )

    assert [name for name in SUCCESSORS if not is_gone(name)] == ["numpy.bool", "numpy.long"]
    heirs = [heir.name for heir in SUCCESSORS.values()]
    assert [name for name in heirs if is_gone(name)] == []
    generated = {name.partition(".")[2] for name in heirs if name.startswith("cudamend_compat.")}
    assert generated <= functions.definitions().keys()


def test_it_holds_only_what_the_tree_needs_and_grows_with_it(tmp_path):
    first = port_tree(tmp_path, {"a.py": "import inspect\ninspect.getargspec(f)\n"})
    assert defined(first.text("cudamend_compat.py")) == {"getargspec"}
    second = port_tree(tmp_path, {"tools/b.py": RESIZE})
    assert second.text("cudamend_compat.py") == second.text("tools/cudamend_compat.py")
    assert {"getargspec", "imresize", "bytescale"} <= defined(second.text("cudamend_compat.py"))


def test_its_import_follows_the_files_own(tmp_path):
    head = '#!/usr/bin/env python\r\n"""Doc."""\r\nfrom __future__ import division\r\nfrom . import b\r\n'
    ported = port_tree(tmp_path, {"net/a.py": f"{head}{RESIZE[:-1]}\r\n".encode()})
    assert (
        ported.text("net/a.py")
        == f"{head}from . import cudamend_compat\r\nimresize = cudamend_compat.imresize\r\n"
    )


def test_an_edit_that_would_break_an_f_string_is_only_reported(tmp_path):
    ported = port_tree(tmp_path, {"a.py": 'import time\nf"{time.clock()}"\n'})
    assert ([finding.fix for finding in ported.remaining], ported.changed) == ([None], [])
