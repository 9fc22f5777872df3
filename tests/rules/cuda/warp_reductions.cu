// The common shapes of code that counts on a warp running in step. Each result must equal, bit for bit,
// that of the same additions in the same order on the host. An argument names the one kernel to run.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <vector>

const int THREADS = 64;

#define LOAD()                                 \
  __shared__ volatile float s[2 * THREADS];    \
  const int t = threadIdx.x;                   \
  s[t] = in[t], s[t + THREADS] = 0;            \
  __syncthreads()

__global__ void unrolled(const float *in, float *out) {
  LOAD();
  if (t < 32) {
    if (blockDim.x >= 64) s[t] += s[t + 32];
    s[t] += s[t + 16];
    s[t] += s[t + 8];
    s[t] += s[t + 4];
    s[t] += s[t + 2];
    s[t] += s[t + 1];
  }
  if (t == 31) out[0] = s[0];
}

template <unsigned size> __device__ void warp_reduce(volatile float *data, int lane) {
  if (size >= 64) { data[lane] += data[lane + 32]; }
  if (size >= 32) { data[lane] += data[lane + 16]; }
  if (size >= 16) { data[lane] += data[lane + 8]; }
  if (size >= 8) { data[lane] += data[lane + 4]; }
  if (size >= 4) { data[lane] += data[lane + 2]; }
  if (size >= 2) { data[lane] += data[lane + 1]; }
}

__global__ void with_helper(const float *in, float *out) {
  LOAD();
  if (t < 32) warp_reduce<THREADS>(s, t);
  if (t == 0) out[0] = s[0];
}

#define STEP(array, distance) do { (array)[t] = sum = sum + (array)[t + (distance)]; } while (0)

__global__ void with_macro(const float *in, float *out) {
  LOAD();
  float sum = s[t];
  if (t < 32) {
    STEP(s, 32); STEP(s, 16); STEP(s, 8); STEP(s, 4); STEP(s, 2); STEP(s, 1);
  }
  if (t == 0) out[0] = sum;
}

__global__ void halving_loop(const float *in, float *out) {
  LOAD();
  for (int d = blockDim.x / 2; d > 0; d >>= 1) {
    if (t < d) s[t] += s[t + d];
    if (d > 32) __syncthreads();
  }
  if (t == 0) out[0] = s[0];
}

__global__ void own_pointer(const float *in, float *out) {
  LOAD();
  if (t >= 32) return;
  volatile float *mine = s + t;
#pragma unroll
  for (int d = 32; d > 0; d /= 2) *mine += mine[d];
  if (t == 0) out[0] = *mine;
}

__global__ void not_volatile(const float *in, float *out) {
  __shared__ float s[THREADS];
  const int t = threadIdx.x;
  s[t] = in[t];
  __syncthreads();
  for (int d = 32; d > 0; d /= 2)
    if (t < d) s[t] += s[t + d];
  if (t == 0) out[0] = s[0];
}

__device__ float scan_warp(volatile float *data, int i) {
  const int lane = i & 31;
  if (lane >= 1) data[i] = data[i - 1] + data[i];
  if (lane >= 2) data[i] = data[i - 2] + data[i];
  if (lane >= 4) data[i] = data[i - 4] + data[i];
  if (lane >= 8) data[i] = data[i - 8] + data[i];
  if (lane >= 16) data[i] = data[i - 16] + data[i];
  return lane > 0 ? data[i - 1] : 0;
}

__global__ void scan_twice(const float *in, float *out) {
  LOAD();
  for (int round = 0; round < 2; ++round) {
    s[t] = in[t];
    out[t] = scan_warp(s, t);
  }
}

__global__ void scan_loop(const float *in, float *out) {
  LOAD();
  float sum = s[t];
  for (int d = 1; d < 32; d *= 2) {
    if (t % 32 >= d) sum += s[t - d];
    s[t] = sum;
  }
  out[t] = t % 32 ? s[t - 1] : 0;
}

__global__ void arg_max(const float *in, float *out) {
  __shared__ volatile int where[THREADS];
  where[threadIdx.x] = threadIdx.x;
  LOAD();
  if (t < 32) {
    for (int d = 32; d > 0; d /= 2)
      if (s[t] < s[t + d]) { s[t] = s[t + d]; where[t] = where[t + d]; }
  }
  if (t == 0) out[0] = where[0];
}

typedef std::vector<float> Values;

Values tree_sum(Values values) {
  for (int d = THREADS / 2; d > 0; d /= 2)
    for (int i = 0; i < d; ++i) values[i] += values[i + d];
  return Values(1, values[0]);
}

Values exclusive_scan(Values values) {
  for (int d = 1; d < 32; d *= 2)
    for (int i = THREADS - 1; i >= 0; --i)
      if (i % 32 >= d) values[i] += values[i - d];
  for (int i = THREADS - 1; i >= 0; --i) values[i] = i % 32 ? values[i - 1] : 0;
  return values;
}

int main(int argc, char **argv) {
  Values values;
  for (int i = 0; i < THREADS; ++i) values.push_back(1.0f / (1 + (i * 37 + 11) % THREADS));
  const Values sum = tree_sum(values), scan = exclusive_scan(values), largest(1, 17);
  const struct {
    const char *name;
    void (*kernel)(const float *, float *);
    const Values &expected;
  } cases[] = {{"unrolled", unrolled, sum},         {"with_helper", with_helper, sum},
               {"with_macro", with_macro, sum},     {"halving_loop", halving_loop, sum},
               {"own_pointer", own_pointer, sum},   {"not_volatile", not_volatile, sum},
               {"scan_twice", scan_twice, scan},    {"scan_loop", scan_loop, scan},
               {"arg_max", arg_max, largest}};
  float *memory;
  cudaMalloc(&memory, 2 * THREADS * sizeof(float));
  cudaMemcpy(memory, values.data(), THREADS * sizeof(float), cudaMemcpyHostToDevice);
  for (const auto &test : cases) {
    if (argc > 1 && std::strcmp(argv[1], test.name)) continue;
    Values got(THREADS, -1);
    cudaMemset(memory + THREADS, 0xff, THREADS * sizeof(float));
    test.kernel<<<1, THREADS>>>(memory, memory + THREADS);
    cudaMemcpy(got.data(), memory + THREADS, THREADS * sizeof(float), cudaMemcpyDeviceToHost);
    int wrong = 0;
    for (size_t i = 0; i < test.expected.size(); ++i) wrong += got[i] != test.expected[i];
    std::printf("%s: %d wrong\n", test.name, wrong);
  }
}
