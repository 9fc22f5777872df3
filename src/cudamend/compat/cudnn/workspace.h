/* requires: plan */
/* Workspaces that streams borrow, one convolution at a time. A program may have hundreds of
 * streams of which few run at once, so they share a few workspaces and take turns through events.
 * Between turns the memory lies free in a pool, from which the driver takes it when any other
 * allocation of the process would fail. */
#if CUDNN_MAJOR >= 7
CUDAMEND_INLINE size_t cudamend_megabytes(const char *name, size_t otherwise) {
  const long set = cudamend_setting(name, -1), most = 1L << 24;
  return set < 0 ? otherwise : (size_t)(set < most ? set : most) << 20;
}

/* The most that one workspace may hold, and how many of them a GPU may have. */
CUDAMEND_INLINE size_t cudamend_workspace_limit(int *count) {
  const size_t each = cudamend_megabytes("CUDAMEND_WORKSPACE_MB", (size_t)1 << 30);
  const size_t total = cudamend_megabytes("CUDAMEND_WORKSPACE_TOTAL_MB", 2 * each);
  const size_t fitting = each && total > each ? total / each : 1;
  if (count) *count = fitting < CUDAMEND_MAX_WORKSPACES ? (int)fitting : CUDAMEND_MAX_WORKSPACES;
  return each < total ? each : total;
}

/* The program checks cudaGetLastError after its kernels, and must not find our failures there. */
CUDAMEND_INLINE int cudamend_succeeded(cudaError_t error) {
  if (error != cudaSuccess) (void)cudaGetLastError();
  return error == cudaSuccess;
}

/* A captured graph would go on using a borrowed workspace, and cannot be timed. */
CUDAMEND_INLINE int cudamend_live_stream(cudnnHandle_t handle, cudaStream_t *stream) {
  if (cudnnGetStream(handle, stream) != CUDNN_STATUS_SUCCESS) return 0;
#if CUDART_VERSION >= 10000
  {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    return cudamend_succeeded(cudaStreamIsCapturing(*stream, &capture)) &&
           capture == cudaStreamCaptureStatusNone;
  }
#else
  return 1;
#endif
}

CUDAMEND_INLINE int cudamend_attribute(enum cudaDeviceAttr name) {
  int ordinal = 0, value = 0;
  if (cudamend_succeeded(cudaGetDevice(&ordinal))) cudamend_succeeded(cudaDeviceGetAttribute(&value, name, ordinal));
  return value;
}

#if CUDART_VERSION >= 11030
CUDAMEND_INLINE int cudamend_has_pools(void) { return cudamend_attribute(cudaDevAttrMemoryPoolsSupported); }

CUDAMEND_INLINE int cudamend_create_pool(cudamend_workspace *workspace) {
  struct cudaMemPoolProps properties;
  unsigned long long kept = (unsigned long long)-1;
  cudaMemPool_t pool;
  memset(&properties, 0, sizeof properties);
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  if (!cudamend_succeeded(cudaGetDevice(&properties.location.id)) ||
      !cudamend_succeeded(cudaMemPoolCreate(&pool, &properties)))
    return 0;
  workspace->pool = pool;
  return cudamend_succeeded(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
}

CUDAMEND_INLINE int cudamend_was_taken_back(const cudamend_workspace *workspace) {
  unsigned long long reserved = 0;
  if (!workspace->pool) return 0;
  cudamend_succeeded(
      cudaMemPoolGetAttribute((cudaMemPool_t)workspace->pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
  return reserved < workspace->bytes;
}
#else
CUDAMEND_INLINE int cudamend_has_pools(void) { return 0; }
CUDAMEND_INLINE int cudamend_create_pool(cudamend_workspace *workspace) { return workspace->pool != NULL; }
CUDAMEND_INLINE int cudamend_was_taken_back(const cudamend_workspace *workspace) { return workspace->pool != NULL; }
#endif

CUDAMEND_INLINE void cudamend_free_workspace(cudamend_workspace *workspace) {
  if (workspace->done) {
    cudamend_succeeded(cudaEventSynchronize(workspace->done));
    cudamend_succeeded(cudaEventDestroy(workspace->done));
  }
#if CUDART_VERSION >= 11030
  if (workspace->pool) {
    cudamend_succeeded(cudaMemPoolTrimTo((cudaMemPool_t)workspace->pool, 0));
    cudamend_succeeded(cudaMemPoolDestroy((cudaMemPool_t)workspace->pool));
  }
#endif
  if (workspace->memory) cudamend_succeeded(cudaFree(workspace->memory));
  memset(workspace, 0, sizeof *workspace);
}

/* Half of the free memory stays with the program, which may not have allocated everything yet. */
CUDAMEND_INLINE size_t cudamend_affordable(size_t held) {
  size_t available = 0, total = 0;
  cudamend_succeeded(cudaMemGetInfo(&available, &total));
  return available > held ? held + (available - held) / 2 : held;
}

CUDAMEND_INLINE int cudamend_grow(cudamend_workspace *workspace, size_t bytes) {
  if (cudamend_was_taken_back(workspace)) cudamend_free_workspace(workspace);
  if (bytes <= workspace->bytes) return 1;
  if (bytes > cudamend_affordable(workspace->bytes)) return 0;
  cudamend_free_workspace(workspace);
  if (cudamend_succeeded(cudaEventCreateWithFlags(&workspace->done, cudaEventDisableTiming)) &&
      (cudamend_has_pools() ? cudamend_create_pool(workspace)
                            : cudamend_succeeded(cudaMalloc(&workspace->memory, bytes))))
    workspace->bytes = bytes;
  else
    cudamend_free_workspace(workspace);
  return workspace->bytes != 0;
}

/* The stream's last workspace, else an idle one, else a new one, else the longest unused. */
CUDAMEND_INLINE cudamend_workspace *cudamend_next_workspace(cudamend_workspace *all, int count,
                                                            cudaStream_t stream) {
  cudamend_workspace *oldest = all;
  int i;
  for (i = 0; i < count; ++i)
    if (all[i].bytes && all[i].last_stream == stream) return &all[i];
  for (i = 0; i < count; ++i) {
    if (all[i].bytes && cudamend_succeeded(cudaEventQuery(all[i].done))) return &all[i];
    if (all[i].last_use < oldest->last_use) oldest = &all[i];
  }
  return oldest;
}

/* NULL if the caps or the GPU leave no room. The GPU's lock must be held until it is returned. */
CUDAMEND_INLINE cudamend_workspace *cudamend_borrow(cudamend_device *device, cudnnHandle_t handle,
                                                    size_t bytes) {
  cudamend_workspace *workspace;
  cudaStream_t stream;
  int count, i = 0;
  if (bytes > cudamend_workspace_limit(&count) || !cudamend_live_stream(handle, &stream)) return NULL;
  workspace = cudamend_next_workspace(device->workspaces, count, stream);
  if (!cudamend_grow(workspace, bytes)) {
    while (i < count && (device->workspaces[i].bytes < bytes || cudamend_was_taken_back(&device->workspaces[i])))
      ++i;
    if (i == count) return NULL;
    workspace = &device->workspaces[i];
  }
  workspace->last_handle = handle;
  workspace->last_stream = stream;
  workspace->last_use = ++device->workspace_uses;
  if (!cudamend_succeeded(cudaStreamWaitEvent(stream, workspace->done, 0))) return NULL;
#if CUDART_VERSION >= 11030
  /* Always the whole block, so that the pool hands out the same one. */
  if (workspace->pool && !cudamend_succeeded(cudaMallocFromPoolAsync(&workspace->memory, workspace->bytes,
                                                                     (cudaMemPool_t)workspace->pool, stream))) {
    workspace->memory = NULL;
    return NULL;
  }
#endif
  return workspace;
}

CUDAMEND_INLINE void cudamend_give_back(cudamend_workspace *workspace) {
#if CUDART_VERSION >= 11030
  if (workspace->pool) {
    cudamend_succeeded(cudaFreeAsync(workspace->memory, workspace->last_stream));
    workspace->memory = NULL;
  }
#endif
  if (!cudamend_succeeded(cudaEventRecord(workspace->done, workspace->last_stream)))
    cudamend_succeeded(cudaStreamSynchronize(workspace->last_stream));
}

/* A workspace goes with the handle that used it last, so none outlives the last handle. */
CUDAMEND_INLINE cudnnStatus_t cudamend_destroy_handle(cudnnHandle_t handle) {
  int ordinal, i;
  for (ordinal = 0; ordinal < CUDAMEND_MAX_DEVICES; ++ordinal) {
    cudamend_device *device = &cudamend_machine_2.devices[ordinal];
    cudamend_lock(&device->mutex);
    for (i = 0; i < CUDAMEND_MAX_WORKSPACES; ++i)
      if (device->workspaces[i].last_handle == handle) cudamend_free_workspace(&device->workspaces[i]);
    cudamend_unlock(&device->mutex);
  }
  return cudnnDestroy(handle);
}
#define cudnnDestroy cudamend_destroy_handle
#endif
