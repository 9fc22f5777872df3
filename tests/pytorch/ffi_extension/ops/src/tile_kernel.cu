#include <THC/THC.h>

__global__ void tile_kernel(const float *input, int width, int count, float scale, float *output) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) output[index] = scale * input[index % width];
}

extern "C" void launch_tile(const float *input, int width, int times, float scale, float *output,
                            cudaStream_t stream) {
  tile_kernel<<<THCCeilDiv(width * times, 128), 128, 0, stream>>>(input, width, width * times, scale, output);
  THCudaCheck(cudaGetLastError());
}
