import shutil

from cudamend.machine.toolkits import read_toolkit
from cudamend.toolchain.view import create_view
from support.porting import write_tree


def contents(root):
    entries = (path for path in root.rglob("*") if path.is_symlink() or path.is_file())
    return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in entries}


def test_what_a_purge_took_from_a_view_comes_back(tmp_path):
    files = {"include/cuda_runtime_api.h": "#define CUDART_VERSION 13000", "lib64/libcudart.so.13": ""}
    toolkit, root = read_toolkit(write_tree(tmp_path / "kit", files)), tmp_path / "view"
    create_view(root, toolkit, [], {}, {"view": str(root)})
    whole = contents(root)
    shutil.rmtree(root / "lib64")
    (root / "bin/nvcc").unlink()
    for file in root.glob("launcher*"):
        file.write_bytes(b"")
    create_view(root, toolkit, [], {}, {"view": str(root)})
    assert contents(root) == whole and root / "lib64/libcudart.so" in whole
