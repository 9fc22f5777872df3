import re
import shutil

import pytest

from cudamend import api
from support.building import build
from support.toolkits import run

pytestmark = pytest.mark.toolchain

TREE = {
    "Makefile": "FLAGS = -arch=sm_35 -I=inc,more -Xcompiler -fPIC,-DFROM_HOST=2 -DSCALE=3\n"
    "app: src/app.cu\n\tnvcc $(FLAGS) $< -o $@\n",
    "inc/scale.cuh": "#pragma once\n__device__ inline float scaled(float x) { return x * SCALE; }\n",
    "src/app.cu": """
        #include <vector>
        #include <cuda_fp16.h>
        #include "scale.cuh"
        texture<float> table;
        __global__ void sum(float *x) {
          x[0] = scaled(tex1Dfetch(table, threadIdx.x)) + __shfl_down(x[0], 1);
          atomicAdd(x, expf(x[1]));
        }
        int main(int count, char **) {
          std::vector<float> values(FROM_HOST);
          if (count > 1) sum<<<min(count, 8), 32>>>(&values[0]);
        }
        """,
}


def errors_in(root, path):
    said = run("clangd", f"--check={path}", "--check-lines=1", cwd=root).stdout
    assert "All checks completed" in said
    return re.findall(r"(?m)^E\[.*", said)


@pytest.mark.skipif(not shutil.which("clangd"), reason="needs clangd")
def test_clangd_opens_a_ported_cuda_file_and_still_sees_real_errors(tmp_path):
    report = build(tmp_path, TREE)
    assert report["ok"], report["said"]
    assert errors_in(tmp_path, "src/app.cu") == errors_in(tmp_path, "inc/scale.cuh") == []
    with (tmp_path / "inc/scale.cuh").open("a") as header:
        header.write("int wrong = undeclared;\n")
    assert "undeclared" in errors_in(tmp_path, "inc/scale.cuh")[0]
    assert ".clangd" in api.undo(tmp_path).removed


def test_the_users_own_configuration_stays(tmp_path):
    files = {
        "Makefile": "k.o: k.cu\n\tnvcc -c k.cu\n",
        "k.cu": "__global__ void k() {}\n",
        ".clangd": "# mine\n",
    }
    assert build(tmp_path, files)["ok"] and (tmp_path / ".clangd").read_text() == "# mine\n"
    assert (tmp_path / ".cudamend/clangd/compile_commands.json").exists()
