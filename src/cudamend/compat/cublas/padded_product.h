/* requires: tf32 */
/* Hopper's TF32 kernels need columns that are a multiple of four floats long, and the older ones that
 * take the rest are half as fast. Images have odd sizes, so large products run on padded copies. */
#if defined(CUBLAS_VER_MAJOR) && CUBLAS_VER_MAJOR >= 12
#include <cuda_runtime_api.h>

#define CUDAMEND_LEAST_PADDED 512
#define CUDAMEND_MOST_PADDED_MB 256

typedef struct {
  float *data;
  int rows, columns, stride, padded_rows, padded_columns;
  float *copy;
} cudamend_matrix;

static __inline cudamend_matrix cudamend_operand(const float *data, int stride, int is_transposed, int rows,
                                                 int columns, int padded_rows, int padded_columns) {
  const cudamend_matrix plain = {(float *)data, rows, columns, stride, padded_rows, padded_columns, NULL};
  const cudamend_matrix turned = {(float *)data, columns, rows, stride, padded_columns, padded_rows, NULL};
  return is_transposed ? turned : plain;
}

/* How many floats its copy takes, or 0 if it serves as it is. */
static __inline size_t cudamend_copy_size(const cudamend_matrix *m) {
  const int serves = m->rows == m->padded_rows && m->columns == m->padded_columns && m->stride % 4 == 0 &&
                     (size_t)m->data % 16 == 0;
  return serves ? 0 : ((size_t)m->padded_rows * (size_t)m->padded_columns + 63) / 64 * 64;
}

/* Makes `m` stand for its copy. Padding that is summed over must be zero; the rest is thrown away. */
static __inline int cudamend_copy_in(cublasHandle_t handle, cudaStream_t stream, int is_summed, cudamend_matrix *m) {
  const float one = 1, zero = 0, *source = m->data;
  const int source_stride = m->stride;
  const size_t column = (size_t)m->padded_rows * sizeof(float);
  if (!m->copy) return 1;
  m->data = m->copy;
  m->stride = m->padded_rows;
  if (is_summed && m->rows < m->padded_rows &&
      cudaMemset2DAsync(m->copy + m->rows, column, 0, (size_t)(m->padded_rows - m->rows) * sizeof(float),
                        (size_t)m->columns, stream))
    return 0;
  if (is_summed && m->columns < m->padded_columns &&
      cudaMemsetAsync(m->copy + (size_t)m->columns * (size_t)m->stride, 0,
                      (size_t)(m->padded_columns - m->columns) * column, stream))
    return 0;
  return !cublasSgeam(handle, CUBLAS_OP_N, CUBLAS_OP_N, m->rows, m->columns, &one, source, source_stride, &zero,
                      m->copy, m->stride, m->copy, m->stride);
}

/* From the GPU's default pool, which is told to keep that much, and gives it up to other allocations.
 * NULL where padding does not pay or there is no room. */
static __inline float *cudamend_padding_room(cublasHandle_t handle, size_t bytes, cudaStream_t *stream) {
  const long cap = cudamend_cublas_setting("CUDAMEND_WORKSPACE_MB", CUDAMEND_MOST_PADDED_MB);
  unsigned long long kept = 0, wanted = (unsigned long long)CUDAMEND_MOST_PADDED_MB << 20;
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cublasMath_t math;
  cublasPointerMode_t scalars;
  cudaMemPool_t pool;
  void *room = NULL;
  int device = 0, major = 0;
  if (!bytes || bytes > wanted || (long)(bytes >> 20) >= cap) return NULL;
  if (cublasGetMathMode(handle, &math) || math != CUBLAS_TF32_TENSOR_OP_MATH) return NULL;
  if (cublasGetPointerMode(handle, &scalars) || scalars != CUBLAS_POINTER_MODE_HOST) return NULL;
  if (cublasGetStream(handle, stream)) return NULL;
  if (!*stream) *stream = cudaStreamLegacy;
  if (!cudaGetDevice(&device) && !cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) &&
      !cudaStreamIsCapturing(*stream, &capture)) {
    if (major != 9 || capture != cudaStreamCaptureStatusNone) return NULL;
    if (!cudaDeviceGetDefaultMemPool(&pool, device) &&
        !cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept) &&
        (kept >= wanted || !cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &wanted)) &&
        !cudaMallocFromPoolAsync(&room, bytes, pool, *stream))
      return (float *)room;
  }
  (void)cudaGetLastError();
  return NULL;
}

static __inline cublasStatus_t cudamend_sgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                                              int m, int n, int k, const float *alpha, const float *a, int lda,
                                              const float *b, int ldb, const float *beta, float *c, int ldc) {
  const int turns_a = op_a != CUBLAS_OP_N, turns_b = op_b != CUBLAS_OP_N;
  /* Only the sizes that run along some matrix's columns matter. */
  const int pm = m + (-m & 3), pn = turns_b ? n + (-n & 3) : n, pk = turns_a || !turns_b ? k + (-k & 3) : k;
  cudamend_matrix left = cudamend_operand(a, lda, turns_a, m, k, pm, pk);
  cudamend_matrix right = cudamend_operand(b, ldb, turns_b, k, n, pk, pn);
  const cudamend_matrix result = cudamend_operand(c, ldc, 0, m, n, pm, pn);
  const size_t sizes[] = {cudamend_copy_size(&left), cudamend_copy_size(&right), cudamend_copy_size(&result)};
  const float one = 1, zero = 0;
  cublasStatus_t status = CUBLAS_STATUS_EXECUTION_FAILED;
  cudaStream_t stream = NULL;
  float *room = NULL, *product;
  if (m >= CUDAMEND_LEAST_PADDED && n >= CUDAMEND_LEAST_PADDED && k >= CUDAMEND_LEAST_PADDED)
    room = cudamend_padding_room(handle, (sizes[0] + sizes[1] + sizes[2]) * sizeof(float), &stream);
  if (!room) return cublasSgemm_v2(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (sizes[0]) left.copy = room;
  if (sizes[1]) right.copy = room + sizes[0];
  product = sizes[2] ? room + sizes[0] + sizes[1] : c;
  if (cudamend_copy_in(handle, stream, pk > k, &left) && cudamend_copy_in(handle, stream, pk > k, &right))
    status = cublasSgemm_v2(handle, op_a, op_b, pm, pn, pk, alpha, left.data, left.stride, right.data, right.stride,
                            sizes[2] ? &zero : beta, product, sizes[2] ? pm : ldc);
  if (!status && sizes[2])
    status = cublasSgeam(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, n, &one, product, pm, beta, c, ldc, c, ldc);
  cudaFreeAsync(room, stream);
  return status;
}
/* cublas_v2.h defines cublasSgemm as this name. */
#define cublasSgemm_v2 cudamend_sgemm
#endif
