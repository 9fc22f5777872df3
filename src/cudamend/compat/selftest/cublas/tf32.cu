/* tests: tf32 */
/* links: cublas */
#include <cublas_v2.h>

#include "cudamend_cublas.h"
#include "report.h"

using namespace selftest;

/* Large enough that cuBLAS takes tensor cores where it may. */
int main() {
  const int size = 256;
  const float one = 1, zero = 0;
  const Values left = random_values(size * size, 1), right = random_values(size * size, 2);
  Values expected(size * size);
  const DeviceArray<float> a(left), b(right), c(expected);
  cublasHandle_t handle;
  MUST(cublasCreate(&handle));
  MUST(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, size, size, size, &one, a.data(), size, b.data(), size, &zero,
                   c.data(), size));
  for (int column = 0; column < size; ++column)
    for (int k = 0; k < size; ++k)
      for (int row = 0; row < size; ++row)
        expected[column * size + row] += left[k * size + row] * right[column * size + k];
  report("matrix_product_float", c.values(), expected, product_limit<float>());
  MUST(cublasDestroy(handle));
  return exit_status();
}
