import subprocess

from support.building import build

TREE = {
    "Makefile": "app: a.cu\n\tnvcc --cudart shared a.cu -o app\n",
    "a.cu": "__global__ void k() {}\nint main() { int version; cudaRuntimeGetVersion(&version); }\n",
}


def test_a_program_is_linked_again_after_the_cache_moved(tmp_path, cuda13):
    root, flags = tmp_path / "tree", ("--offline", "--cuda-home", str(cuda13.nvcc_path.parents[1]))
    report = build(root, TREE, *flags, CUDAMEND_HOME=str(tmp_path / "old"))
    assert report["ok"], report["said"]
    (tmp_path / "old").rename(tmp_path / "new")
    report = build(root, None, *flags, CUDAMEND_HOME=str(tmp_path / "new"))
    assert report["ok"], report["said"]
    assert str(tmp_path / "old").encode() not in (root / "app").read_bytes()
    assert subprocess.run(root / "app", check=False).returncode == 0
