import pytest

from support.porting import port_tree

HEAD = "#include <ATen/ATen.h>\n"
WRAPPER = (
    '#define EACH(NAME, TYPE, F) AT_DISPATCH_ALL_TYPES((TYPE), NAME, F)\n#define ANY(T, F) EACH("a", T, F)\n'
)
OWN_SWITCH = "#define PICK(TYPE) [&] { const auto &t = TYPE; switch (::detail::scalar_type(t)) {} }()\n"

REWRITES = [
    ('#define IN(x) \\\n AT_CHECK(x.is_cuda(), "no")', '#define IN(x) \\\n TORCH_CHECK(x.is_cuda(), "no")'),
    ('AT_INDEX_ERROR("far", i);', 'TORCH_CHECK_INDEX(false, "far", i);'),
    ("CHECK_EQ(a, b);", "TORCH_CHECK_EQ(a, b);"),
    (
        'AT_DISPATCH_FLOATING_TYPES(\n x[0].type(), "f", f);',
        'AT_DISPATCH_FLOATING_TYPES(\n x[0].scalar_type(), "f", f);',
    ),
    (
        "AT_DISPATCH_ALL_TYPES_AND2(a, b, x->type(), n, f);",
        "AT_DISPATCH_ALL_TYPES_AND2(a, b, x->scalar_type(), n, f);",
    ),
    (f"{WRAPPER}ANY(x.type(), f);", f"{WRAPPER}ANY(x.scalar_type(), f);"),
    (
        f"{OWN_SWITCH}PICK(x.type()); AT_DISPATCH_SWITCH(s);",
        f"{OWN_SWITCH}PICK(x.scalar_type()); AT_DISPATCH_SWITCH(s);",
    ),
    (
        "auto &t = x.type(); AT_DISPATCH_ALL_TYPES(t, n, f);",
        "auto &t = x.type(); AT_DISPATCH_ALL_TYPES(t.scalarType(), n, f);",
    ),
    (
        "AT_DISPATCH_ALL_TYPES_AND_HALF(x.type(), n, f);",
        "AT_DISPATCH_ALL_TYPES_AND(at::ScalarType::Half, x.scalar_type(), n, f);",
    ),
    ("y = at::zeros(x.type(), {n, 2});", "y = at::zeros({n, 2}, x.options());"),
    ("y = at::ones(torch::CUDA(at::kInt), {n});", "y = at::ones({n}, torch::CUDA(at::kInt));"),
    ("y = xs[0].type().tensor();", "y = at::empty({0}, xs[0].options());"),
    (
        "return x.type().toScalarType(kLong).zeros({n});",
        "return at::zeros({n}, x.type().toScalarType(kLong));",
    ),
    (
        "void f() { g.transpose_(1, 2); auto b = at::zeros_like(g); b = b.view({n}); }",
        "void f() { g.transpose_(1, 2); auto b = at::zeros_like(g).contiguous(); b = b.view({n}); }",
    ),
    (
        "void f() { auto b = g.permute({1, 0}).clone(); run(b.data<float>()); }",
        "void f() { auto b = g.permute({1, 0}).clone().contiguous(); run(b.data<float>()); }",
    ),
    ("float f = x.sum().toCFloat();", "float f = x.sum().item<float>();"),
    (
        'auto r = torch::jit::RegisterOperators().op("a", &a);',
        'auto r = torch::RegisterOperators().op("a", &a);',
    ),
    ("#include <ATen/cuda/CUDAGuard.h>", "#include <c10/cuda/CUDAGuard.h>"),
    (
        "s = at::cuda::getCurrentCUDAStream();",
        "#include <ATen/cuda/CUDAContext.h>\ns = at::cuda::getCurrentCUDAStream();",
    ),
    ("n = at::cuda::ATenCeilDiv(a, b);", "#include <ATen/ceil_div.h>\nn = at::ceil_div(a, b);"),
    (
        "s = at::globalContext().getCurrentCUDAStream();",
        "#include <ATen/cuda/CUDAContext.h>\ns = at::cuda::getCurrentCUDAStream();",
    ),
    (
        "AT_PRIVATE_CASE_TYPE(NAME, at::kInt, int, f)",
        '#include "cudamend_torch.h"\nCUDAMEND_CASE_TYPE(at::kInt, int, f)',
    ),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("before", "after"), REWRITES)
def test_rewrites(tmp_path, before, after, newline):
    ported = port_tree(tmp_path, {"a.cu": f"{HEAD}{before}\n".replace("\n", newline).encode()})
    assert ported.text("a.cu") == f"{HEAD}{after}\n".replace("\n", newline)


@pytest.mark.parametrize("before", [before for before, _ in REWRITES])
def test_nothing_changes_for_a_release_that_has_the_old_form(tmp_path, before):
    assert port_tree(tmp_path, {"a.cu": f"{HEAD}{before}\n"}, torch=(0, 4)).untouched


@pytest.mark.parametrize(
    "code",
    [
        'AT_ASSERTM(x.type().is_cuda(), "a"); float *p = x.data<float>();',
        "AT_DISPATCH_FLOATING_TYPES(x.type().scalarType(), n, [&] { use(x.type()); });",
        "auto t = x.scalar_type(); AT_DISPATCH_FLOATING_TYPES(t, n, f); use(x.type());",
        "#define EACH(T, F) AT_DISPATCH_ALL_TYPES(T.scalarType(), n, F)\nEACH(x.type(), f);",
        "#ifndef AT_CHECK\n#define AT_CHECK TORCH_CHECK\n#endif\nAT_CHECK(a);",
        "#ifndef TORCH_CHECK\n#define TORCH_CHECK AT_CHECK\n#endif",
        "#ifdef TORCH_CHECK\n#define MY_CHECK TORCH_CHECK\n#else\n#define MY_CHECK AT_CHECK\n#endif",
        "#include <glog/logging.h>\nCHECK_EQ(a, b);",
        "y = at::zeros({n}, x.type()); m = cv::Mat::zeros(size, x.type());",
        "void f() { auto b = at::zeros_like(g); b = b.view({n}); }",
        "void f() { g.t_(); g = g.contiguous(); auto b = g.clone(); b = b.view({n}); }",
        "void f() { g.t_(); auto b = at::zeros_like(g); b = b.contiguous().view({n}); }",
        "#include <c10/cuda/CUDAGuard.h>\ns = at::cuda::getCurrentCUDAStream();",
        "torch::jit::RegisterOperators all({first, second});",
    ],
)
def test_leaves_alone(tmp_path, code):
    assert port_tree(tmp_path, {"a.cu": f"{HEAD}{code}\n"}, only="torch").untouched


OWN_ADD = "__device__ void atomicAdd(at::Half *to, at::Half x) { add(to, x); }\n"


def test_own_atomic_add_yields_to_the_one_that_a_header_brings(tmp_path):
    files = {"common.h": "#include <THC/THCAtomics.cuh>\n", "a.cu": f'#include "common.h"\n{OWN_ADD}'}
    lines = port_tree(tmp_path, files).text("a.cu").splitlines()
    assert lines[1:] == ["#if 0  // THC/THCAtomics.cuh defines this overload", OWN_ADD.strip(), "#endif"]


@pytest.mark.parametrize(
    "code", [HEAD + OWN_ADD, f"#include <THC/THCAtomics.cuh>\nnamespace mine {{\n{OWN_ADD}}}\n"]
)
def test_own_atomic_add_stays_where_nothing_clashes(tmp_path, code):
    assert port_tree(tmp_path, {"a.cu": code}).untouched


def test_finds_a_dispatch_among_macros_with_countless_paths(tmp_path):
    levels = "".join(f"#define M{n}(T, F) M{n + 1}(T, F) M{n + 1}(T, F)\n" for n in range(40))
    code = (
        f"{levels}#define OWN(T, F) M0(T, F) AT_DISPATCH_ALL_TYPES(T, n, F)\nvoid f() {{ OWN(x.type(), g); }}"
    )
    assert "OWN(x.scalar_type(), g)" in port_tree(tmp_path, {"a.cpp": code}).text("a.cpp")
