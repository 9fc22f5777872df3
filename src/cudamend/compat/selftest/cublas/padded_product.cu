/* tests: padded_product */
/* links: cublas */
#include <cublas_v2.h>

#include "cudamend_cublas.h"
#include "report.h"

using namespace selftest;

/* Each matrix has `gap` rows below it, which must not be read into the result or written. */
void check(cublasHandle_t handle, bool turns_a, bool turns_b, int m, int n, int k, int gap, float beta) {
  const int lda = (turns_a ? k : m) + gap, ldb = (turns_b ? n : k) + gap, ldc = m + gap;
  const float alpha = 0.5;
  const Values left = random_values(lda * (turns_a ? m : k), 1), right = random_values(ldb * (turns_b ? k : n), 2);
  Values expected = random_values(ldc * n, 3), packed(m * k);
  const DeviceArray<float> a(left), b(right), c(expected);
  MUST(cublasSgemm(handle, turns_a ? CUBLAS_OP_T : CUBLAS_OP_N, turns_b ? CUBLAS_OP_T : CUBLAS_OP_N, m, n, k, &alpha,
                   a.data(), lda, b.data(), ldb, &beta, c.data(), ldc));
  for (int i = 0; i < k; ++i)
    for (int row = 0; row < m; ++row) packed[i * m + row] = left[turns_a ? row * lda + i : i * lda + row];
  for (int column = 0; column < n; ++column) {
    double *sums = &expected[column * ldc];
    for (int row = 0; row < m; ++row) sums[row] *= beta;
    for (int i = 0; i < k; ++i) {
      const double factor = alpha * right[turns_b ? i * ldb + column : column * ldb + i];
      for (int row = 0; row < m; ++row) sums[row] += packed[i * m + row] * factor;
    }
  }
  report("odd_matrix_product_float", c.values(), expected, product_limit<float>());
}

int main() {
  cublasHandle_t handle;
  MUST(cublasCreate(&handle));
  for (const bool turns_a : {false, true})
    for (const bool turns_b : {false, true}) check(handle, turns_a, turns_b, 513, 514, 515, 2, 1);
  check(handle, false, false, 529, 512, 512, 0, 0);
  check(handle, true, false, 512, 512, 529, 0, 1);
  MUST(cublasDestroy(handle));
  return exit_status();
}
