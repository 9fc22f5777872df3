#include <cudnn.h>
#include "lock.h"
__global__ void fill(int *out) { *out = 1; }
int start() {
  cudnnHandle_t handle;
  cudaThreadSynchronize();
  return lock + cudnnCreate(&handle);
}
