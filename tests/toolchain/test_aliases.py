from pathlib import Path

import pytest

from cudamend.facts.gpus import Arch
from cudamend.machine.libraries import Installed
from cudamend.machine.programs import Compiler
from cudamend.machine.toolkits import Toolkit
from cudamend.toolchain.assembly import Parts, launcher_config
from cudamend.toolchain.request import Request
from support.porting import write_tree


@pytest.mark.parametrize(
    ("files", "is_replaced"),
    [(["lib/libmpi.so"], True), (["lib/libmpi.so", "lib/libmpi_cxx.so"], False), ([], False)],
)
def test_mpi_cxx_gives_way_only_where_it_is_seen_to_be_missing(tmp_path, files, is_replaced):
    mpi = Installed(write_tree(tmp_path, dict.fromkeys(files, "")))
    toolkit, compiler = (
        Toolkit(tmp_path, (13, 0), None, (), (), ()),
        Compiler(Path("gcc"), Path("g++"), (13,)),
    )
    parts = Parts(toolkit, [], compiler, {"mpi": mpi}, None, None, False)
    aliases = launcher_config(tmp_path, parts, Request((Arch(90),), ("mpi",)))["library_aliases"]
    assert (("mpi_cxx", ["mpi"]) in aliases) == is_replaced
