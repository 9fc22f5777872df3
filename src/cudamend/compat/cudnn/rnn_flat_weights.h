/* requires: rnn_weights */
/* Before cuDNN 7.1, a weight's shape was {count, 1, 1}. It has been {1, rows, columns} since. */
#if CUDNN_VERSION >= 7100
CUDAMEND_INLINE cudnnStatus_t cudamend_flatten_weight(cudnnFilterDescriptor_t shape) {
  cudnnDataType_t type;
  cudnnTensorFormat_t format;
  int rank = 0, dims[CUDNN_DIM_MAX], flat[] = {1, 1, 1};
  /* A weight that the network lacks has no shape. */
  if (cudnnGetFilterNdDescriptor(shape, CUDNN_DIM_MAX, &type, &format, &rank, dims) || !rank)
    return CUDNN_STATUS_SUCCESS;
  while (rank--) flat[0] *= dims[rank];
  return cudnnSetFilterNdDescriptor(shape, type, format, 3, flat);
}

#define CUDAMEND_FLAT_WEIGHT(name, today)                                                                   \
  CUDAMEND_INLINE cudnnStatus_t name(cudnnHandle_t handle, cudnnRNNDescriptor_t desc, int layer,            \
                                     cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w_desc,             \
                                     const void *w, int id, cudnnFilterDescriptor_t shape, void **address) { \
    CUDAMEND_TRY(today(handle, desc, layer, x, w_desc, w, id, shape, address));                             \
    return cudamend_flatten_weight(shape);                                                                  \
  }
CUDAMEND_FLAT_WEIGHT(cudamend_flat_matrix, cudnnGetRNNLinLayerMatrixParams)
CUDAMEND_FLAT_WEIGHT(cudamend_flat_bias, cudnnGetRNNLinLayerBiasParams)
#define cudnnGetRNNLinLayerMatrixParams cudamend_flat_matrix
#define cudnnGetRNNLinLayerBiasParams cudamend_flat_bias
#endif
