#include <cudnn.h>
#include "lock.h"
__global__ void fill(int *out) { *out = 1; }
int start() {
  cudnnHandle_t handle;
  cudaDeviceSynchronize();
  return lock + cudnnCreate(&handle);
}
