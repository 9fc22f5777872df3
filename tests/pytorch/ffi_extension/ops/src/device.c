#include <THC/THC.h>

extern THCState *state;
void launch_tile(const float *input, int width, int times, float scale, float *output, cudaStream_t stream);

int tile_cuda(THCudaTensor *input, int times, float scale, THCudaTensor *output) {
  THCAssertSameGPU(THCudaTensor_checkGPU(state, 2, input, output));
  long width = THCudaTensor_size(state, input, 0);
  THCudaTensor_resize2d(state, output, times, width);
  launch_tile(THCudaTensor_data(state, input), width, times, scale, THCudaTensor_data(state, output),
              THCState_getCurrentStream(state));
  return 1;
}

void product_cuda(THCudaTensor *a, THCudaTensor *b, THCudaTensor *output) {
  long m = a->size[0], k = a->size[1], n = b->size[1];
  float *scratch;
  THCudaCheck(THCudaMalloc(state, (void **)&scratch, m * n * sizeof(float)));
  THCudaBlas_Sgemm(state, 'n', 'n', n, m, k, 1, THCudaTensor_data(state, b), n, THCudaTensor_data(state, a), k, 0,
                   scratch, n);
  THCudaTensor_resize2d(state, output, m, n);
  THCudaCheck(cudaMemcpyAsync(THCudaTensor_data(state, output), scratch, m * n * sizeof(float),
                              cudaMemcpyDeviceToDevice, THCState_getCurrentStream(state)));
  THCudaCheck(THCudaFree(state, scratch));
}

float first_cuda(THCudaTensor *input) {
  THFloatTensor *host = THFloatTensor_newWithSize1d(THCudaTensor_nElement(state, input));
  THFloatTensor_copyCuda(state, host, input);
  float first = THFloatTensor_get1d(host, 0) + THCudaTensor_get1d(state, input, 0);
  THFloatTensor_free(host);
  return first / 2;
}
