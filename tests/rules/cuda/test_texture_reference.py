import pytest

from support.compiling import assert_mended
from support.porting import port_tree
from support.toolkits import run

FETCH = "__device__ float f() { return tex2D(image, 0, 0); }\n"

TREE = {
    "shared.cuh": """
        #pragma once
        typedef texture<uchar4, cudaTextureType2D, cudaReadModeNormalizedFloat> Colours;
        extern texture<float, 1> weights;

        struct Binder {
          template <class T, enum cudaTextureReadMode mode>
          Binder(const struct texture<T, 1, mode> &tex, const T *data, size_t bytes) : bound(&tex) {
            cudaBindTexture(0, tex, data, cudaCreateChannelDesc<T>(), bytes);
          }
          ~Binder() { cudaUnbindTexture(bound); }
          const struct textureReference *bound;
        };
        """,
    "a.cu": """
        #include <cstdio>
        #include "shared.cuh"

        #define DECLARE(T) static texture<T, 1> table_##T
        texture<float, 1> weights;
        DECLARE(int);
        Colours colours;
        namespace app {
        texture<short2, 2> first, second;
        texture<float, 2> depths(0, cudaFilterModePoint, cudaAddressModeBorder, cudaCreateChannelDescHalf());
        surface<void, 2> canvas;
        }

        __global__ void others(float4 *out) {
          out[0] = tex2D(colours, 0, 0);
          out[1] = tex2Dgather(app::depths, 0, 0, 0);
          surf2Dwrite(tex2D(app::first, 0, 0).x + tex2DLod(app::second, 0, 0, 0).y, app::canvas, 0, 0);
        }
        __global__ void sum(float *out) { *out = tex1Dfetch(weights, 1) + tex1Dfetch(table_int, 2); }

        int main() {
          float reals[] = {1, 2.5f, 3}, *data, *out;
          int whole[] = {10, 20, 30}, *table;
          cudaMalloc(&data, sizeof reals), cudaMalloc(&table, sizeof whole), cudaMalloc(&out, sizeof(float));
          cudaMemcpy(data, reals, sizeof reals, cudaMemcpyHostToDevice);
          cudaMemcpy(table, whole, sizeof whole, cudaMemcpyHostToDevice);
          colours.addressMode[0] = colours.addressMode[1] = cudaAddressModeMirror;
          {
            Binder a(weights, data, sizeof reals), b(table_int, table, sizeof whole);
            sum<<<1, 1>>>(out);
          }
          cudaMemcpy(reals, out, sizeof(float), cudaMemcpyDeviceToHost);
          std::printf("%g %s", reals[0], cudaGetErrorName(cudaGetLastError()));
        }
        """,
}


def test_marks_only_the_declaration(tmp_path):
    ported = port_tree(tmp_path, {"a.cu": f"static texture<float, 2> image;\n{FETCH}"})
    expected = f'#include "cudamend_cuda.h"\nstatic CUDAMEND_REFERENCE texture<float, 2> image;\n{FETCH}'
    assert ported.text("a.cu") == expected
    assert "surfaceReference" not in ported.text("cudamend_cuda.h")


def test_reports_a_look_up_by_name(tmp_path):
    ported = port_tree(tmp_path, {"a.cpp": 'void f() { cudaGetTextureReference(&found, "image"); }\n'})
    assert "pass the address" in ported.remaining[0].message


@pytest.mark.parametrize(
    "code",
    [
        "__device__ float f(cudaTextureObject_t texture) { return tex2D<float>(texture, 0, 0); }\n",
        f"bool f(int texture, int a, int b) {{ return texture < a && b > a; }}\n{FETCH}",
        f"gfx::texture<float, 2> image;\n{FETCH}",
        f"template <class T, int n> struct texture {{}};\ntexture<float, 2> image;\n{FETCH}",
        f"#if CUDART_VERSION < 5000\ntexture<float, 2> image;\n#endif\n{FETCH}",
        "using namespace graphics;\ntexture<float, 2> image;\n",
    ],
)
def test_leaves_alone(tmp_path, code):
    assert port_tree(tmp_path, {"a.cu": code}).untouched


def test_leaves_alone_where_references_exist(tmp_path):
    assert port_tree(tmp_path, TREE, cuda=(11, 8)).untouched


def test_compiles_only_after_the_fix(tmp_path, toolkit):
    assert not assert_mended(tmp_path, TREE, toolkit, "texture", "-c", "a.cu").remaining


def test_is_the_old_declaration_on_an_old_toolkit(tmp_path, cuda13):
    port_tree(tmp_path, {"a.cu": f"extern texture<int> a;\ntexture<int> a;\ntexture<int> b(1);\n{FETCH}"})
    old = cuda13.host("g++", "-E", "-P", "-xc++", "-DCUDART_VERSION=11080", "a.cu", cwd=tmp_path).stdout
    assert old.split() == f"extern texture<int> a; texture<int> a; texture<int> b(1); {FETCH}".split()


@pytest.mark.parametrize("linkage", ["-rdc=false", "-rdc=true"])
def test_ported_program_fetches_its_data(tmp_path, gpu, linkage):
    assert_mended(tmp_path, TREE, gpu, "texture", linkage, "a.cu")
    assert run(tmp_path / "a.out", cwd=tmp_path).stdout == "32.5 cudaSuccess"


@pytest.mark.parametrize(
    ("host", "is_ported"),
    [
        ({"b.cpp": 'void f() { cuModuleGetTexRef(&found, module, "image"); }\n'}, False),
        ({"b.cpp": "void f(const char *name) { cuModuleGetTexRef(&found, module, name); }\n"}, False),
        ({"b.py": "found = module.get_texref('image')\n"}, False),
        ({"b.cpp": 'void f() { cuModuleGetTexRef(&found, module, "other"); }\n'}, True),
    ],
)
def test_only_reports_a_reference_that_the_driver_looks_up(tmp_path, host, is_ported):
    ported = port_tree(tmp_path, {"a.cu": f"texture<float, 2> image;\n{FETCH}", **host})
    assert (bool(ported.changed), bool(ported.remaining)) == (is_ported, not is_ported)
