/* requires: convolution */
/* The queries that cuDNN 8 removed: the best ranked algorithm within the caller's limit. */
#if CUDNN_MAJOR >= 8
typedef enum {
  CUDNN_CONVOLUTION_FWD_NO_WORKSPACE,
  CUDNN_CONVOLUTION_FWD_PREFER_FASTEST,
  CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT
} cudnnConvolutionFwdPreference_t;
typedef enum {
  CUDNN_CONVOLUTION_BWD_DATA_NO_WORKSPACE,
  CUDNN_CONVOLUTION_BWD_DATA_PREFER_FASTEST,
  CUDNN_CONVOLUTION_BWD_DATA_SPECIFY_WORKSPACE_LIMIT
} cudnnConvolutionBwdDataPreference_t;
typedef enum {
  CUDNN_CONVOLUTION_BWD_FILTER_NO_WORKSPACE,
  CUDNN_CONVOLUTION_BWD_FILTER_PREFER_FASTEST,
  CUDNN_CONVOLUTION_BWD_FILTER_SPECIFY_WORKSPACE_LIMIT
} cudnnConvolutionBwdFilterPreference_t;
#endif

#if CUDNN_MAJOR >= 7
CUDAMEND_INLINE cudnnStatus_t cudamend_choose(cudamend_problem *p, int preference, size_t limit,
                                              cudamend_choice *choice) {
  cudamend_plan *plan;
  if (preference == CUDNN_CONVOLUTION_FWD_NO_WORKSPACE) limit = 0;
  if (preference == CUDNN_CONVOLUTION_FWD_PREFER_FASTEST) limit = (size_t)-1;
  CUDAMEND_TRY(cudamend_open_plan(p, &plan));
  plan->asked = 1;
  return cudamend_close_plan(plan, cudamend_best_within(plan, p, limit, choice));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_forward_algorithm(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t y,
    cudnnConvolutionFwdPreference_t preference, size_t limit, cudnnConvolutionFwdAlgo_t *algo) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  cudamend_choice choice = {0, 0, 0};
  CUDAMEND_TRY(cudamend_choose(&p, (int)preference, limit, &choice));
  *algo = (cudnnConvolutionFwdAlgo_t)choice.algo;
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_data_algorithm(
    cudnnHandle_t handle, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t x,
    cudnnConvolutionBwdDataPreference_t preference, size_t limit,
    cudnnConvolutionBwdDataAlgo_t *algo) {
  cudamend_problem p = {CUDAMEND_BACKWARD_DATA, handle, x, w, conv, y};
  cudamend_choice choice = {0, 0, 0};
  CUDAMEND_TRY(cudamend_choose(&p, (int)preference, limit, &choice));
  *algo = (cudnnConvolutionBwdDataAlgo_t)choice.algo;
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_filter_algorithm(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnFilterDescriptor_t w,
    cudnnConvolutionBwdFilterPreference_t preference, size_t limit,
    cudnnConvolutionBwdFilterAlgo_t *algo) {
  cudamend_problem p = {CUDAMEND_BACKWARD_FILTER, handle, x, w, conv, y};
  cudamend_choice choice = {0, 0, 0};
  CUDAMEND_TRY(cudamend_choose(&p, (int)preference, limit, &choice));
  *algo = (cudnnConvolutionBwdFilterAlgo_t)choice.algo;
  return CUDNN_STATUS_SUCCESS;
}

#define cudnnGetConvolutionForwardAlgorithm cudamend_forward_algorithm
#define cudnnGetConvolutionBackwardDataAlgorithm cudamend_backward_data_algorithm
#define cudnnGetConvolutionBackwardFilterAlgorithm cudamend_backward_filter_algorithm
#endif
