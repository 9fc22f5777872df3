/* requires: overload rnn_settings */
/* cudnnSetRNNDescriptor took 8 arguments in cuDNN 5 and 6, and 10 in cuDNN 7. */
#if CUDNN_MAJOR >= 8
CUDAMEND_INLINE cudnnStatus_t cudamend_set_rnn(cudnnHandle_t handle, cudnnRNNDescriptor_t desc, int hidden, int layers,
                                               cudnnDropoutDescriptor_t dropout, cudnnRNNInputMode_t input_mode,
                                               cudnnDirectionMode_t direction, cudnnRNNMode_t cell,
                                               cudnnRNNAlgo_t algo, cudnnDataType_t precision) {
#if CUDNN_MAJOR >= 9
  /* The data type and the input size stand in until the first tensor arrives. */
  const cudamend_rnn rnn = {algo,   cell,   CUDNN_RNN_DOUBLE_BIAS, direction, input_mode, precision, precision,
                            CUDNN_DEFAULT_MATH, hidden, hidden, hidden, layers, dropout, CUDNN_RNN_PADDED_IO_DISABLED};
  (void)handle;
  return cudamend_write_rnn(desc, &rnn);
#else
  CUDAMEND_TRY(cudnnSetRNNDescriptor_v6(handle, desc, hidden, layers, dropout, input_mode, direction, cell, algo,
                                        precision));
  if (precision != CUDNN_DATA_FLOAT || cudamend_tf32()) return CUDNN_STATUS_SUCCESS;
  return cudnnSetRNNMatrixMathType(desc, CUDNN_FMA_MATH);
#endif
}
#define cudnnSetRNNDescriptor_v6 cudamend_set_rnn

CUDAMEND_INLINE cudnnStatus_t cudnnSetRNNDescriptor_v5(cudnnRNNDescriptor_t desc, int hidden, int layers,
                                                       cudnnDropoutDescriptor_t dropout,
                                                       cudnnRNNInputMode_t input_mode, cudnnDirectionMode_t direction,
                                                       cudnnRNNMode_t cell, cudnnDataType_t precision) {
  cudnnHandle_t handle = NULL;
  cudnnStatus_t status;
  if (CUDNN_MAJOR == 8) CUDAMEND_TRY(cudnnCreate(&handle));
  status = cudamend_set_rnn(handle, desc, hidden, layers, dropout, input_mode, direction, cell,
                            CUDNN_RNN_ALGO_STANDARD, precision);
  if (handle) cudnnDestroy(handle);
  return status;
}
#endif

#if CUDNN_MAJOR == 8
/* Default math meant FP32 when this call was current. */
CUDAMEND_INLINE cudnnStatus_t cudamend_set_rnn_math(cudnnRNNDescriptor_t desc, cudnnMathType_t math) {
  cudnnDataType_t precision;
  CUDAMEND_TRY(cudnnGetRNNDescriptor_v8(desc, NULL, NULL, NULL, NULL, NULL, NULL, &precision, NULL, NULL, NULL, NULL,
                                        NULL, NULL, NULL));
  if (math == CUDNN_DEFAULT_MATH && precision == CUDNN_DATA_FLOAT && !cudamend_tf32()) math = CUDNN_FMA_MATH;
  return cudnnSetRNNMatrixMathType(desc, math);
}
#define cudnnSetRNNMatrixMathType cudamend_set_rnn_math
#endif

#if CUDNN_MAJOR >= 7 && !defined(__cplusplus)
#define cudnnSetRNNDescriptor(...) \
  CUDAMEND_IF_COUNT(8, cudnnSetRNNDescriptor_v5, cudnnSetRNNDescriptor_v6, __VA_ARGS__)(__VA_ARGS__)
#elif CUDNN_MAJOR >= 7
extern "C++" inline cudnnStatus_t cudnnSetRNNDescriptor(cudnnRNNDescriptor_t desc, int hidden, int layers,
                                                        cudnnDropoutDescriptor_t dropout,
                                                        cudnnRNNInputMode_t input_mode, cudnnDirectionMode_t direction,
                                                        cudnnRNNMode_t cell, cudnnDataType_t precision) {
  return cudnnSetRNNDescriptor_v5(desc, hidden, layers, dropout, input_mode, direction, cell, precision);
}
#if CUDNN_MAJOR >= 8
extern "C++" inline cudnnStatus_t cudnnSetRNNDescriptor(cudnnHandle_t handle, cudnnRNNDescriptor_t desc, int hidden,
                                                        int layers, cudnnDropoutDescriptor_t dropout,
                                                        cudnnRNNInputMode_t input_mode, cudnnDirectionMode_t direction,
                                                        cudnnRNNMode_t cell, cudnnRNNAlgo_t algo,
                                                        cudnnDataType_t precision) {
  return cudamend_set_rnn(handle, desc, hidden, layers, dropout, input_mode, direction, cell, algo, precision);
}
#endif
#endif
