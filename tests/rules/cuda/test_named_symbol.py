from support.porting import port_tree

CALLS = 'void f(float *x) { cudaMemcpyToSymbol("w", x, 8); cudaGetSymbolAddress((void **)&x, "w"); }\n'


def test_a_variable_that_the_file_sees_loses_its_quotes(tmp_path):
    files = {"w.cuh": "__constant__ float v, w[2];\n", "a.cu": '#include "w.cuh"\n' + CALLS}
    assert port_tree(tmp_path, files).text("a.cu").endswith(CALLS.replace('"', ""))


def test_a_variable_of_another_file_is_only_reported(tmp_path):
    ported = port_tree(tmp_path, {"b.cu": "__constant__ float w[2];\n", "a.cu": CALLS})
    assert ported.text("a.cu") == CALLS and not ported.untouched
