#if __has_include(<cuda_runtime.h>)
static inline cudaError_t THCudaMalloc(THCState *unused, void **memory, size_t bytes) {
  *memory = cudamend_th_eval("torch.cuda.caching_allocator_alloc", "pi", (int64_t)bytes).pointer;
  return cudaSuccess;
}

static inline cudaError_t THCudaFree(THCState *unused, void *memory) {
  if (memory) cudamend_th_eval("torch.cuda.caching_allocator_delete", "vp", memory);
  return cudaSuccess;
}
#endif
