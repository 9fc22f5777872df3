/* New handles let float products use TF32, if the tree was ported with --tf32. CUDAMEND_TF32=1 or 0
 * overrides that. A math mode that the tree sets still holds. */
#include <cublas_v2.h>
#include <stdlib.h>

#if defined(CUBLAS_VER_MAJOR) && CUBLAS_VER_MAJOR >= 11
/* The environment variable `name` if it holds a number that is not negative. */
static __inline long cudamend_cublas_setting(const char *name, long otherwise) {
#ifdef _MSC_VER
#pragma warning(suppress : 4996)
#endif
  const char *text = getenv(name);
  char *end = NULL;
  const long value = text ? strtol(text, &end, 10) : -1;
  return value >= 0 && end != text && !*end ? value : otherwise;
}

static __inline cublasStatus_t cudamend_create_cublas(cublasHandle_t *handle) {
#ifdef CUDAMEND_DEFAULT_TF32
  const long allowed = cudamend_cublas_setting("CUDAMEND_TF32", 1);
#else
  const long allowed = cudamend_cublas_setting("CUDAMEND_TF32", 0);
#endif
  const cublasStatus_t status = cublasCreate_v2(handle);
  return status || !allowed ? status : cublasSetMathMode(*handle, CUBLAS_TF32_TENSOR_OP_MATH);
}
/* cublas_v2.h defines cublasCreate as this name. */
#define cublasCreate_v2 cudamend_create_cublas
#endif
