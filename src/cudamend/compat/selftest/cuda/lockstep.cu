/* tests: lockstep */
#include <cuda_runtime.h>

#include "cudamend_cuda.h"
#include "report.h"

__global__ void scan(const float *in, float *sums) {
  __shared__ float slots[32];
  const int lane = threadIdx.x;
  slots[lane] = in[lane];
  for (int distance = 1; distance < 32; distance *= 2)
    if (const unsigned lanes = CUDAMEND_LANES(CUDAMEND_ROW_MASK, lane >= distance))
      slots[lane] += CUDAMEND_IN_STEP(lanes, slots[lane - distance]);
  sums[lane] = slots[lane];
}

int main() {
  const selftest::Values data = selftest::random_values(32, 1);
  selftest::Values expected(data);
  for (int lane = 1; lane < 32; ++lane) expected[lane] += expected[lane - 1];
  selftest::DeviceArray<float> in(data), sums(data);
  scan<<<1, 32>>>(in.data(), sums.data());
  selftest::report("scan_in_step", sums.values(), expected, selftest::limit<float>());
  return selftest::exit_status();
}
