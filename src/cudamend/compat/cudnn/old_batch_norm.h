/* requires: scale */
/* The running statistic of cuDNN 4 was the average of 1 / sqrt(variance + epsilon). From cuDNN 5 the
 * same argument is the variance. Saved models hold the old one, so it stays. */
#if CUDNN_MAJOR >= 5
/* Room for two tensors like `stats`, for the work that is queued until it is released. */
typedef struct {
  cudnnDataType_t type;
  cudaStream_t stream;
  void *first, *second;
  size_t bytes;
  int is_pooled;
} cudamend_statistics;

CUDAMEND_INLINE cudnnStatus_t cudamend_reserve_statistics(cudnnHandle_t handle, cudnnTensorDescriptor_t stats,
                                                          cudamend_statistics *room) {
  int rank, dims[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
  size_t count = 1;
  CUDAMEND_TRY(cudnnGetStream(handle, &room->stream));
  CUDAMEND_TRY(cudnnGetTensorNdDescriptor(stats, CUDNN_DIM_MAX, &room->type, &rank, dims, strides));
  while (rank--) count += (size_t)(dims[rank] - 1) * (size_t)strides[rank];
  room->bytes = (count * sizeof(double) + 255) / 256 * 256;
  room->is_pooled = 0;
#if CUDART_VERSION >= 11020
  room->is_pooled = cudaMallocAsync(&room->first, 2 * room->bytes, room->stream) == cudaSuccess;
  if (!room->is_pooled) (void)cudaGetLastError();
#endif
  if (!room->is_pooled && cudaMalloc(&room->first, 2 * room->bytes) != cudaSuccess) return CUDNN_STATUS_ALLOC_FAILED;
  room->second = (char *)room->first + room->bytes;
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_release_statistics(const cudamend_statistics *room, cudnnStatus_t status) {
#if CUDART_VERSION >= 11020
  if (room->is_pooled) cudaFreeAsync(room->first, room->stream);
#endif
  if (!room->is_pooled) cudaFree(room->first);
  return status;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_average(cudnnHandle_t handle, cudnnTensorDescriptor_t stats,
                                               cudnnDataType_t type, double factor, const void *now, void *running) {
  const double doubles[] = {factor, 1 - factor};
  const float floats[] = {(float)factor, (float)(1 - factor)};
  if (type == CUDNN_DATA_DOUBLE) return cudnnAddTensor(handle, &doubles[0], stats, now, &doubles[1], stats, running);
  return cudnnAddTensor(handle, &floats[0], stats, now, &floats[1], stats, running);
}

/* What is saved for the backward pass is still 1 / sqrt(variance + epsilon), so that is averaged. */
CUDAMEND_INLINE cudnnStatus_t cudamend_normalize_training_v4(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta, cudnnTensorDescriptor_t x,
    const void *x_data, cudnnTensorDescriptor_t y, void *y_data, cudnnTensorDescriptor_t stats, const void *scale,
    const void *bias, double factor, void *running_mean, void *running_inverse, double epsilon, void *saved_mean,
    void *saved_inverse) {
  cudamend_statistics room;
  cudnnStatus_t status;
  if (!running_mean != !running_inverse || !saved_mean != !saved_inverse) return CUDNN_STATUS_BAD_PARAM;
  CUDAMEND_TRY(cudamend_reserve_statistics(handle, stats, &room));
  if (!saved_mean) {
    saved_mean = room.first;
    saved_inverse = room.second;
  }
  status = cudnnBatchNormalizationForwardTraining(handle, mode, alpha, beta, x, x_data, y, y_data, stats, scale, bias,
                                                  factor, NULL, NULL, epsilon, saved_mean, saved_inverse);
  if (!status && running_mean) status = cudamend_average(handle, stats, room.type, factor, saved_mean, running_mean);
  if (!status && running_mean)
    status = cudamend_average(handle, stats, room.type, factor, saved_inverse, running_inverse);
  return cudamend_release_statistics(&room, status);
}

/* The inverse goes into the scale, and a variance of 0 with an epsilon of 1 divides by 1. */
CUDAMEND_INLINE cudnnStatus_t cudamend_normalize_inference_v4(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta, cudnnTensorDescriptor_t x,
    const void *x_data, cudnnTensorDescriptor_t y, void *y_data, cudnnTensorDescriptor_t stats, const void *scale,
    const void *bias, const void *mean, const void *inverse, double epsilon) {
  cudamend_statistics room;
  cudnnOpTensorDescriptor_t product = NULL;
  cudnnStatus_t status;
  (void)epsilon;
  CUDAMEND_TRY(cudamend_reserve_statistics(handle, stats, &room));
  status = cudaMemsetAsync(room.first, 0, 2 * room.bytes, room.stream) == cudaSuccess
               ? cudnnCreateOpTensorDescriptor(&product)
               : CUDNN_STATUS_EXECUTION_FAILED;
  if (!status) status = cudnnSetOpTensorDescriptor(product, CUDNN_OP_TENSOR_MUL, room.type, CUDNN_PROPAGATE_NAN);
  if (!status)
    status = cudnnOpTensor(handle, product, cudamend_scale(room.type, 1), stats, scale, cudamend_scale(room.type, 1),
                           stats, inverse, cudamend_scale(room.type, 0), stats, room.first);
  if (!status)
    status = cudnnBatchNormalizationForwardInference(handle, mode, alpha, beta, x, x_data, y, y_data, stats, room.first,
                                                     bias, mean, room.second, 1);
  if (product) cudnnDestroyOpTensorDescriptor(product);
  return cudamend_release_statistics(&room, status);
}

#define cudnnBatchNormalizationForwardTraining cudamend_normalize_training_v4
#define cudnnBatchNormalizationForwardInference cudamend_normalize_inference_v4
#endif
