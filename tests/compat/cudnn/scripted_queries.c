/* Stands in for the cuDNN calls that need a GPU, and counts how often the queries are asked.
 * Descriptors remain the real library's. */
#include <cudnn.h>

int questions;
cudnnDataType_t seen_compute_type;
cudnnMathType_t seen_math;

static const struct {
  int algo;
  cudnnStatus_t status;
  cudnnMathType_t math;
  size_t bytes_per_image;
} ranking[] = {
    {6, CUDNN_STATUS_NOT_SUPPORTED, CUDNN_DEFAULT_MATH, 0},
    {7, CUDNN_STATUS_SUCCESS, CUDNN_TENSOR_OP_MATH, 0},
    {4, CUDNN_STATUS_SUCCESS, CUDNN_DEFAULT_MATH, 4096},
    {1, CUDNN_STATUS_SUCCESS, CUDNN_DEFAULT_MATH, 1000},
};
enum { RANKED = sizeof ranking / sizeof *ranking };

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t handle, cudnnTensorDescriptor_t x,
                                                     cudnnFilterDescriptor_t w, cudnnConvolutionDescriptor_t conv,
                                                     cudnnTensorDescriptor_t y, int requested, int *returned,
                                                     cudnnConvolutionFwdAlgoPerf_t *results) {
  cudnnConvolutionMode_t mode;
  int unused;
  ++questions;
  cudnnGetConvolution2dDescriptor(conv, &unused, &unused, &unused, &unused, &unused, &unused, &mode,
                                  &seen_compute_type);
  cudnnGetConvolutionMathType(conv, &seen_math);
  for (*returned = 0; *returned < RANKED && *returned < requested; ++*returned) {
    /* The memory field says 0: only the size query tells what the caller will allocate. */
    const cudnnConvolutionFwdAlgoPerf_t entry = {.algo = ranking[*returned].algo,
                                                 .status = ranking[*returned].status,
                                                 .mathType = ranking[*returned].math};
    results[*returned] = entry;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t x,
                                                      cudnnFilterDescriptor_t w, cudnnConvolutionDescriptor_t conv,
                                                      cudnnTensorDescriptor_t y, cudnnConvolutionFwdAlgo_t algo,
                                                      size_t *bytes) {
  cudnnDataType_t type;
  int rank, dims[4], strides[4];
  ++questions;
  cudnnGetTensorNdDescriptor(x, 4, &type, &rank, dims, strides);
  for (int i = 0; i < RANKED; ++i)
    if (ranking[i].algo == algo) *bytes = ranking[i].bytes_per_image * dims[0];
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x, const void *x_data, cudnnFilterDescriptor_t w,
    const void *w_data, cudnnConvolutionDescriptor_t conv, cudnnConvolutionFwdAlgo_t algo, void *workspace,
    size_t bytes, const void *z_scale, cudnnTensorDescriptor_t z, const void *z_data, cudnnTensorDescriptor_t bias,
    const void *bias_data, cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t y, void *y_data) {
  return cudnnGetConvolutionMathType(conv, &seen_math);
}
