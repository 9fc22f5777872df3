#define EIGEN_USE_GPU
#include "tensorflow/core/util/cuda_kernel_helper.h"

__global__ void triple(int count, const float *x, float *y) {
  CUDA_1D_KERNEL_LOOP(i, count) { y[i] = 3 * x[i]; }
}

void triple_on_gpu(int count, const float *x, float *y) { triple<<<32, 256>>>(count, x, y); }
