/* From cuDNN 8, default math rounds float inputs to TF32 on Ampere and later. Descriptors start
 * out with FP32 math instead, unless CUDAMEND_TF32=1. */
#if CUDNN_MAJOR >= 8
CUDAMEND_INLINE cudnnStatus_t cudamend_create_convolution(cudnnConvolutionDescriptor_t *conv) {
  CUDAMEND_TRY(cudnnCreateConvolutionDescriptor(conv));
  return cudamend_tf32() ? CUDNN_STATUS_SUCCESS : cudnnSetConvolutionMathType(*conv, CUDNN_FMA_MATH);
}
#define cudnnCreateConvolutionDescriptor cudamend_create_convolution
#endif
