import runpy

import pytest

from support.porting import port_tree, write_tree

KERNEL = 'extern "C" __global__ void total(float *x) {\n  x[0] += __shfl_down(x[0], 1); // "é" \\ n\n}\n'
SPELLINGS = {
    "raw": f"r'''{KERNEL}'''",
    "escaped": repr(KERNEL),
    "joined": "(\n" + "  # a comment's quote\n".join(map(repr, KERNEL.splitlines(True))) + ")",
    "f-string": "f" + repr(KERNEL.replace("{", "{{").replace("}", "}}").replace("float", "{real}")),
    "format": repr(KERNEL.replace("{", "{{").replace("}", "}}").replace("float", "{0}")) + ".format(real)",
    "template": f"Template({KERNEL.replace('float', '${real}')!r}).substitute(real=real)",
    "percent": f"{KERNEL.replace('float', '%(real)s')!r} % locals()",
}
HEAD = "from string import Template\nreal = 'float'\ndef launch():\n    import cupy\n"


def kernel_of(root):
    return runpy.run_path(str(root / "op.py"))["kernel"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_string_gets_the_edit_that_a_file_gets(tmp_path, spelling, newline):
    in_file = port_tree(tmp_path / "file", {"k.cu": KERNEL.encode()}).text("k.cu")
    script = f"{HEAD}kernel = {SPELLINGS[spelling]}\n".replace("\n", newline)
    ported = port_tree(tmp_path / "string", {"op.py": script.encode()})
    assert ported.changed == ["op.py"] and not ported.remaining
    assert "_sync(" in in_file and in_file.endswith(kernel_of(ported.root))


@pytest.mark.parametrize("spelling", ["repr", "triple"])
def test_an_edit_of_several_lines_is_spelled_for_the_string_and_compiles(tmp_path, cuda13, spelling):
    kernel = (
        "__device__ double atomicAdd(double *sum, double x) { return *sum += x; }\n"
        "__global__ void add(double *x) { atomicAdd(x, __shfl(x[1], 0)); }\n"
    )
    spelled = repr(kernel) if spelling == "repr" else f'"""{kernel}"""'
    write_tree(tmp_path, {"op.py": f"{HEAD}kernel = {spelled}\n".encode()})

    def compile_it():
        (tmp_path / "k.txt").write_text(kernel_of(tmp_path))
        return cuda13.nvcc("-x", "cu", "-ptx", "k.txt", cwd=tmp_path)

    assert compile_it().returncode != 0
    port_tree(tmp_path, **cuda13.target)
    assert compile_it().stdout == ""


def test_the_strings_of_load_inline_get_the_rules_for_aten(tmp_path):
    script = """
        from torch.utils.cpp_extension import load_inline
        source = 'int size(at::Tensor x) { AT_CHECK(x.dim() == 1, "a vector"); return x.size(0); }'
        module = load_inline("op", source, functions=["size"])
    """
    assert """{ TORCH_CHECK(x.dim() == 1, "a vector");""" in port_tree(tmp_path, {"op.py": script}).text(
        "op.py"
    )


def test_a_texture_reference_is_reported_at_its_line(tmp_path):
    script = """
        from pycuda.compiler import SourceModule
        module = SourceModule('''
        texture<float, 2> image;
        __global__ void read(float *x) { *x = tex2D(image, 0, 0); }
        ''')
    """
    ported = port_tree(tmp_path, {"op.py": script})
    assert not ported.changed and ported.remaining[0].line == 3
    assert "cuda-texture-reference" in ported.remaining[0].message


def test_a_removed_architecture_in_the_options_gives_way(tmp_path):
    script = (
        "import cupy\ncupy.RawKernel(a, 'k', options=('-arch=compute_30', '-arch=compute_80'))\nx = 'sm_30'\n"
    )
    assert port_tree(tmp_path, {"op.py": script}).text("op.py") == script.replace("compute_30", "compute_75")


@pytest.mark.parametrize("script", [f"kernel = {KERNEL!r}\n", f"import cupy\ndef f():\n    {KERNEL!r}\n"])
def test_leaves_text_that_nothing_compiles(tmp_path, script):
    assert port_tree(tmp_path, {"op.py": script.encode()}).untouched


def test_a_file_that_python_reads_gets_no_include(tmp_path):
    script = "import cupy\nmodule = cupy.RawModule(code=open('k.cu').read())\n"
    ported = port_tree(tmp_path, {"op.py": script, "k.cu": KERNEL.encode()})
    assert ported.changed == ["k.cu"] and not ported.remaining
    assert "_sync(" in ported.text("k.cu") and "#include" not in ported.text("k.cu")
