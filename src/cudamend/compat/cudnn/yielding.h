/* requires: workspace */
/* The driver takes back only workspaces that are idle. An allocation that fails waits for the busy
 * ones too, and is tried again. */
#if CUDNN_MAJOR >= 7
CUDAMEND_INLINE cudamend_device *cudamend_current_device(void) {
  int ordinal = 0;
  if (cudaGetDevice(&ordinal) != cudaSuccess || ordinal >= CUDAMEND_MAX_DEVICES) ordinal = 0;
  return &cudamend_machine_2.devices[ordinal];
}

/* Returns whether the current GPU had any. */
CUDAMEND_INLINE int cudamend_free_workspaces(void) {
  cudamend_device *device = cudamend_current_device();
  int had_any = 0, i;
  cudamend_lock(&device->mutex);
  for (i = 0; i < CUDAMEND_MAX_WORKSPACES; ++i) had_any |= device->workspaces[i].bytes != 0;
  if (had_any) cudamend_succeeded(cudaDeviceSynchronize());
  for (i = 0; i < CUDAMEND_MAX_WORKSPACES; ++i) cudamend_free_workspace(&device->workspaces[i]);
  cudamend_unlock(&device->mutex);
  return had_any;
}

CUDAMEND_INLINE cudaError_t cudamend_allocate(void **memory, size_t bytes) {
  const cudaError_t error = cudaMalloc(memory, bytes);
  if (error != cudaErrorMemoryAllocation || !cudamend_free_workspaces()) return error;
  (void)cudaGetLastError();
  return cudaMalloc(memory, bytes);
}

/* A reset would leave the pools allocated, and the events and engines dangling. */
CUDAMEND_INLINE cudaError_t cudamend_reset_device(void) {
  cudamend_device *device = cudamend_current_device();
  cudamend_plan *plan;
  int i;
  cudamend_free_workspaces();
  cudamend_lock(&device->mutex);
  for (i = 0; i < CUDAMEND_BUCKETS; ++i)
    for (plan = device->plans[i]; plan; plan = plan->next) {
      cudamend_trim_engine(&plan->engine, 0);
      plan->tuned = 0;
    }
  cudamend_unlock(&device->mutex);
  return cudaDeviceReset();
}
#ifndef cudaDeviceReset
#define cudaDeviceReset() cudamend_reset_device()
#endif

/* With relocatable device code, kernels may call cudaMalloc too. */
#if !defined(cudaMalloc) && !defined(__CUDA_ARCH__) && !defined(__CUDACC_RDC__)
#ifdef __cplusplus
extern "C++" {
template <typename T>
CUDAMEND_INLINE cudaError_t cudamend_allocate(T **memory, size_t bytes) {
  return cudamend_allocate((void **)(void *)memory, bytes);
}
}
#endif
#define cudaMalloc(...) cudamend_allocate(__VA_ARGS__)
#endif
#endif
