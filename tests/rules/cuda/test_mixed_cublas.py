import pytest

from cudamend import api
from support.compiling import assert_mended
from support.porting import port_tree

MIXED = {
    "blas.h": "#include <cublas_v2.h>\n",
    "main.cu": """
        #include <cublas.h>
        #include "blas.h"
        int main() {
          cublasStatus status = cublasInit();
          cublasHandle_t handle;
          float two = 2, *values;
          cublasAlloc(4, sizeof(float), (void **)&values);
          cublasCreate(&handle);
          cublasSscal(handle, 4, &two, values, 1);
          cublasSetKernelStream(0);
          return status + cublasGetError() + cublasFree(values) + cublasShutdown();
        }
        """,
}


def test_links_only_after_the_fix(tmp_path, toolkit):
    assert_mended(tmp_path, MIXED, toolkit, "include both", "main.cu", "-lcublas")


def test_a_header_that_other_files_need_is_only_reported(tmp_path):
    files = {
        "old.h": "#include <cublas.h>\n",
        "a.cu": '#include "old.h"\nfloat f(float *x) { return cublasSasum(1, x, 1); }\n',
        "b.cu": '#include "old.h"\n#include <cublas_v2.h>\n',
    }
    ported = port_tree(tmp_path, files)
    assert [(one.path, one.fix) for one in ported.findings] == [("old.h", None)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.cu": "#include <cublas.h>\nint s = cublasInit();\n", "b.cu": "#include <cublas_v2.h>\n"},
        {"a.cu": "#ifdef V2\n#include <cublas_v2.h>\n#else\n#include <cublas.h>\n#endif\n"},
    ],
)
def test_one_interface_at_a_time_is_left(tmp_path, files):
    assert port_tree(tmp_path, files).untouched


def test_the_compilers_error_is_explained():
    log = 'cublas_v2.h:59:2: error: #error "It is an error to include both cublas.h and cublas_v2.h"\n'
    assert [one.code for one in api.explain(log).diagnoses] == ["cuda-mixed-cublas"]
