/* NVIDIA's own header wins where the CUDA samples are on the include path. */
#ifdef __has_include
#if __has_include(<helper_math.h>)
#define CUDAMEND_REAL_HELPER_MATH
#endif
#endif
#ifdef CUDAMEND_REAL_HELPER_MATH
#include <helper_math.h>
#else
#include <cuda_runtime.h>
#include <math.h>
#include <stdlib.h>

typedef unsigned int uint;
typedef unsigned short ushort;

#define CUDAMEND_FN inline __host__ __device__

#ifndef __CUDACC__
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline float cudamend_rsqrt(float x) { return 1.0f / sqrtf(x); }
/* Recent glibc declares an rsqrtf of its own. */
#if !defined(__GLIBC__) || __GLIBC__ * 100 + __GLIBC_MINOR__ < 242
inline float rsqrtf(float x) { return cudamend_rsqrt(x); }
#endif
#else
CUDAMEND_FN float cudamend_rsqrt(float x) { return rsqrtf(x); }
#endif

template <typename T>
CUDAMEND_FN T cudamend_min(T a, T b) { return a < b ? a : b; }
template <typename T>
CUDAMEND_FN T cudamend_max(T a, T b) { return a > b ? a : b; }

CUDAMEND_FN float fracf(float a) { return a - floorf(a); }
CUDAMEND_FN float clamp(float a, float low, float high) { return fmaxf(low, fminf(a, high)); }
CUDAMEND_FN int clamp(int a, int low, int high) { return cudamend_max(low, cudamend_min(a, high)); }
CUDAMEND_FN uint clamp(uint a, uint low, uint high) { return cudamend_max(low, cudamend_min(a, high)); }
/* From C++20 on, <math.h> has this one. */
#ifndef __cpp_lib_interpolate
CUDAMEND_FN float lerp(float a, float b, float t) { return a + t * (b - a); }
#endif
CUDAMEND_FN float smoothstep(float low, float high, float a) {
  const float t = clamp((a - low) / (high - low), 0.0f, 1.0f);
  return t * t * (3.0f - 2.0f * t);
}

/* CUDAMEND_EACHn lists F(f, x), F(f, y) and so on: the arguments of a make_ function. */
#define CUDAMEND_EACH2(F, f) F(f, x), F(f, y)
#define CUDAMEND_EACH3(F, f) CUDAMEND_EACH2(F, f), F(f, z)
#define CUDAMEND_EACH4(F, f) CUDAMEND_EACH3(F, f), F(f, w)
#define CUDAMEND_MAKE(T, n, F, f) { return make_##T##n(CUDAMEND_EACH##n(F, f)); }
#define CUDAMEND_SAME(f, c) a
#define CUDAMEND_V(f, c) f(a.c)
#define CUDAMEND_VV(f, c) f(a.c, b.c)
#define CUDAMEND_VVV(f, c) f(a.c, b.c, d.c)
#define CUDAMEND_VSS(f, c) f(a.c, b, d)
#define CUDAMEND_V_OP_V(op, c) a.c op b.c
#define CUDAMEND_V_OP_S(op, c) a.c op b
#define CUDAMEND_S_OP_V(op, c) a op b.c

#define CUDAMEND_OPERATOR(T, n, op, assign) \
  CUDAMEND_FN T##n operator op(T##n a, T##n b) CUDAMEND_MAKE(T, n, CUDAMEND_V_OP_V, op) \
  CUDAMEND_FN T##n operator op(T##n a, T b) CUDAMEND_MAKE(T, n, CUDAMEND_V_OP_S, op) \
  CUDAMEND_FN T##n operator op(T a, T##n b) CUDAMEND_MAKE(T, n, CUDAMEND_S_OP_V, op) \
  CUDAMEND_FN void operator assign(T##n &a, T##n b) { a = a op b; } \
  CUDAMEND_FN void operator assign(T##n &a, T b) { a = a op b; }

#define CUDAMEND_DOT2(a, b) a.x * b.x + a.y * b.y
#define CUDAMEND_DOT3(a, b) CUDAMEND_DOT2(a, b) + a.z * b.z
#define CUDAMEND_DOT4(a, b) CUDAMEND_DOT3(a, b) + a.w * b.w

#define CUDAMEND_ANY_VECTOR(T, n) \
  CUDAMEND_FN T##n make_##T##n(T a) CUDAMEND_MAKE(T, n, CUDAMEND_SAME, T) \
  CUDAMEND_OPERATOR(T, n, +, +=) \
  CUDAMEND_OPERATOR(T, n, -, -=) \
  CUDAMEND_OPERATOR(T, n, *, *=) \
  CUDAMEND_FN T dot(T##n a, T##n b) { return CUDAMEND_DOT##n(a, b); } \
  CUDAMEND_FN T##n clamp(T##n a, T b, T d) CUDAMEND_MAKE(T, n, CUDAMEND_VSS, clamp) \
  CUDAMEND_FN T##n clamp(T##n a, T##n b, T##n d) CUDAMEND_MAKE(T, n, CUDAMEND_VVV, clamp)

#define CUDAMEND_INTEGER_VECTOR(T, n) \
  CUDAMEND_ANY_VECTOR(T, n) \
  CUDAMEND_FN T##n min(T##n a, T##n b) CUDAMEND_MAKE(T, n, CUDAMEND_VV, cudamend_min) \
  CUDAMEND_FN T##n max(T##n a, T##n b) CUDAMEND_MAKE(T, n, CUDAMEND_VV, cudamend_max)

/* Negation takes a mutable reference, so that a tree's own overload for constants does not clash with it. */
#define CUDAMEND_VECTORS(n) \
  CUDAMEND_ANY_VECTOR(float, n) \
  CUDAMEND_INTEGER_VECTOR(int, n) \
  CUDAMEND_INTEGER_VECTOR(uint, n) \
  CUDAMEND_OPERATOR(float, n, /, /=) \
  CUDAMEND_FN float##n make_float##n(int##n a) CUDAMEND_MAKE(float, n, CUDAMEND_V, float) \
  CUDAMEND_FN float##n make_float##n(uint##n a) CUDAMEND_MAKE(float, n, CUDAMEND_V, float) \
  CUDAMEND_FN int##n make_int##n(float##n a) CUDAMEND_MAKE(int, n, CUDAMEND_V, int) \
  CUDAMEND_FN int##n make_int##n(uint##n a) CUDAMEND_MAKE(int, n, CUDAMEND_V, int) \
  CUDAMEND_FN uint##n make_uint##n(int##n a) CUDAMEND_MAKE(uint, n, CUDAMEND_V, uint) \
  CUDAMEND_FN float##n operator-(float##n &a) CUDAMEND_MAKE(float, n, CUDAMEND_V, -) \
  CUDAMEND_FN int##n operator-(int##n &a) CUDAMEND_MAKE(int, n, CUDAMEND_V, -) \
  CUDAMEND_FN int##n abs(int##n a) CUDAMEND_MAKE(int, n, CUDAMEND_V, abs) \
  CUDAMEND_FN float##n fabs(float##n a) CUDAMEND_MAKE(float, n, CUDAMEND_V, fabsf) \
  CUDAMEND_FN float##n floorf(float##n a) CUDAMEND_MAKE(float, n, CUDAMEND_V, floorf) \
  CUDAMEND_FN float##n fracf(float##n a) CUDAMEND_MAKE(float, n, CUDAMEND_V, fracf) \
  CUDAMEND_FN float##n fminf(float##n a, float##n b) CUDAMEND_MAKE(float, n, CUDAMEND_VV, fminf) \
  CUDAMEND_FN float##n fmaxf(float##n a, float##n b) CUDAMEND_MAKE(float, n, CUDAMEND_VV, fmaxf) \
  CUDAMEND_FN float##n fmodf(float##n a, float##n b) CUDAMEND_MAKE(float, n, CUDAMEND_VV, fmodf) \
  CUDAMEND_FN float##n smoothstep(float##n a, float##n b, float##n d) \
      CUDAMEND_MAKE(float, n, CUDAMEND_VVV, smoothstep) \
  CUDAMEND_FN float##n lerp(float##n a, float##n b, float t) { return a + t * (b - a); } \
  CUDAMEND_FN float length(float##n a) { return sqrtf(dot(a, a)); } \
  CUDAMEND_FN float##n normalize(float##n a) { return a * cudamend_rsqrt(dot(a, a)); }

#define CUDAMEND_RESIZING(T) \
  CUDAMEND_FN T##2 make_##T##2(T##3 a) { return make_##T##2(a.x, a.y); } \
  CUDAMEND_FN T##3 make_##T##3(T##4 a) { return make_##T##3(a.x, a.y, a.z); } \
  CUDAMEND_FN T##3 make_##T##3(T##2 a, T z = 0) { return make_##T##3(a.x, a.y, z); } \
  CUDAMEND_FN T##4 make_##T##4(T##3 a, T w = 0) { return make_##T##4(a.x, a.y, a.z, w); }

CUDAMEND_VECTORS(2)
CUDAMEND_VECTORS(3)
CUDAMEND_VECTORS(4)
CUDAMEND_RESIZING(float)
CUDAMEND_RESIZING(int)
CUDAMEND_RESIZING(uint)

CUDAMEND_FN float3 reflect(float3 ray, float3 normal) { return ray - 2.0f * normal * dot(normal, ray); }
CUDAMEND_FN float3 cross(float3 a, float3 b) {
  return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
#endif
