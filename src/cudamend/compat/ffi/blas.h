#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>

#define THCublasCheck(call) \
  do { \
    cublasStatus_t cudamend_status = (call); \
    THAssertMsg(cudamend_status == CUBLAS_STATUS_SUCCESS, "cublas runtime error (%d) at %s:%d", \
                (int)cudamend_status, __FILE__, __LINE__); \
  } while (0)

/* On the current stream, and never in TF32. PyTorch sets its own mode each time it hands the handle out. */
static inline cublasHandle_t THCState_getCurrentBlasHandle(THCState *unused) {
  cublasHandle_t handle = (cublasHandle_t)cudamend_th_eval("torch.cuda.current_blas_handle", "p").pointer;
  THCublasCheck(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
  return handle;
}

static inline cublasOperation_t cudamend_th_operation(char flag) {
  return flag == 'n' || flag == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T;
}

static inline int cudamend_th_int(int64_t size) {
  THAssertMsg(size <= INT_MAX, "cuBLAS takes sizes up to %d", INT_MAX);
  return (int)size;
}

/* TH ignored the leading dimension of a matrix with one column, and callers pass anything there. */
static inline int cudamend_th_leading(char flag, int64_t rows, int64_t columns, int64_t given) {
  int plain = cudamend_th_operation(flag) == CUBLAS_OP_N;
  return cudamend_th_int((plain ? columns : rows) > 1 ? given : THMax(plain ? rows : columns, 1));
}

#define CUDAMEND_TH_PRODUCT(call) \
  THCublasCheck(call(THCState_getCurrentBlasHandle(unused), cudamend_th_operation(flag_a), \
                     cudamend_th_operation(flag_b), cudamend_th_int(m), cudamend_th_int(n), cudamend_th_int(k), \
                     &alpha, a, cudamend_th_leading(flag_a, m, k, lda), b, cudamend_th_leading(flag_b, k, n, ldb), \
                     &beta, c, cudamend_th_leading('n', m, n, ldc)))
#define CUDAMEND_TH_SBATCH(...) cublasSgemmBatched(__VA_ARGS__, cudamend_th_int(count))
#define CUDAMEND_TH_DBATCH(...) cublasDgemmBatched(__VA_ARGS__, cudamend_th_int(count))

#define CUDAMEND_TH_BLAS(X, T) \
  static inline void THCudaBlas_##X##gemm(THCState *unused, char flag_a, char flag_b, int64_t m, int64_t n, \
                                          int64_t k, T alpha, const T *a, int64_t lda, const T *b, int64_t ldb, \
                                          T beta, T *c, int64_t ldc) { \
    CUDAMEND_TH_PRODUCT(cublas##X##gemm); \
  } \
  static inline void THCudaBlas_##X##gemmBatched(THCState *unused, char flag_a, char flag_b, int64_t m, int64_t n, \
                                                 int64_t k, T alpha, const T *a[], int64_t lda, const T *b[], \
                                                 int64_t ldb, T beta, T *c[], int64_t ldc, int64_t count) { \
    CUDAMEND_TH_PRODUCT(CUDAMEND_TH_##X##BATCH); \
  } \
  static inline void THCudaBlas_##X##gemv(THCState *unused, char flag, int64_t m, int64_t n, T alpha, const T *a, \
                                          int64_t lda, const T *x, int64_t incx, T beta, T *y, int64_t incy) { \
    THCublasCheck(cublas##X##gemv(THCState_getCurrentBlasHandle(unused), cudamend_th_operation(flag), \
                                  cudamend_th_int(m), cudamend_th_int(n), &alpha, a, \
                                  cudamend_th_leading('n', m, n, lda), x, cudamend_th_int(incx), &beta, y, \
                                  cudamend_th_int(incy))); \
  } \
  static inline void THCudaBlas_##X##ger(THCState *unused, int64_t m, int64_t n, T alpha, const T *x, int64_t incx, \
                                         const T *y, int64_t incy, T *a, int64_t lda) { \
    THCublasCheck(cublas##X##ger(THCState_getCurrentBlasHandle(unused), cudamend_th_int(m), cudamend_th_int(n), \
                                 &alpha, x, cudamend_th_int(incx), y, cudamend_th_int(incy), a, \
                                 cudamend_th_leading('n', m, n, lda))); \
  }
CUDAMEND_TH_BLAS(S, float)
CUDAMEND_TH_BLAS(D, double)
#endif
