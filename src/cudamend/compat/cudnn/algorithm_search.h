/* requires: convolution */
/* cuDNN's own searches, with the compute type and math that the convolution will run with. */
#if CUDNN_MAJOR >= 7
/* What the program has timed for itself stands. */
CUDAMEND_INLINE cudnnStatus_t cudamend_close_search(cudamend_plan *plan, cudnnStatus_t status) {
  plan->asked = 0;
  return cudamend_close_plan(plan, status);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_find_forward(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t y, int requested, int *returned,
    cudnnConvolutionFwdAlgoPerf_t *results) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  return cudamend_close_search(plan,
      cudnnFindConvolutionForwardAlgorithm(handle, x, w, p.conv, y, requested, returned, results));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_find_forward_ex(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, const void *x_data, cudnnFilterDescriptor_t w,
    const void *w_data, cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t y, void *y_data,
    int requested, int *returned, cudnnConvolutionFwdAlgoPerf_t *results, void *workspace,
    size_t bytes) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  return cudamend_close_search(plan,
      cudnnFindConvolutionForwardAlgorithmEx(handle, x, x_data, w, w_data, p.conv, y, y_data,
          requested, returned, results, workspace, bytes));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_find_backward_data(
    cudnnHandle_t handle, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t x, int requested, int *returned,
    cudnnConvolutionBwdDataAlgoPerf_t *results) {
  cudamend_problem p = {CUDAMEND_BACKWARD_DATA, handle, x, w, conv, y};
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  return cudamend_close_search(plan,
      cudnnFindConvolutionBackwardDataAlgorithm(handle, w, y, p.conv, x, requested, returned,
          results));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_find_backward_data_ex(
    cudnnHandle_t handle, cudnnFilterDescriptor_t w, const void *w_data, cudnnTensorDescriptor_t y,
    const void *y_data, cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t x, void *x_data,
    int requested, int *returned, cudnnConvolutionBwdDataAlgoPerf_t *results, void *workspace,
    size_t bytes) {
  cudamend_problem p = {CUDAMEND_BACKWARD_DATA, handle, x, w, conv, y};
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  return cudamend_close_search(plan,
      cudnnFindConvolutionBackwardDataAlgorithmEx(handle, w, w_data, y, y_data, p.conv, x, x_data,
          requested, returned, results, workspace, bytes));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_find_backward_filter(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnFilterDescriptor_t w, int requested, int *returned,
    cudnnConvolutionBwdFilterAlgoPerf_t *results) {
  cudamend_problem p = {CUDAMEND_BACKWARD_FILTER, handle, x, w, conv, y};
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  return cudamend_close_search(plan,
      cudnnFindConvolutionBackwardFilterAlgorithm(handle, x, y, p.conv, w, requested, returned,
          results));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_find_backward_filter_ex(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, const void *x_data, cudnnTensorDescriptor_t y,
    const void *y_data, cudnnConvolutionDescriptor_t conv, cudnnFilterDescriptor_t w, void *w_data,
    int requested, int *returned, cudnnConvolutionBwdFilterAlgoPerf_t *results, void *workspace,
    size_t bytes) {
  cudamend_problem p = {CUDAMEND_BACKWARD_FILTER, handle, x, w, conv, y};
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  return cudamend_close_search(plan,
      cudnnFindConvolutionBackwardFilterAlgorithmEx(handle, x, x_data, y, y_data, p.conv, w, w_data,
          requested, returned, results, workspace, bytes));
}

#define cudnnFindConvolutionForwardAlgorithm cudamend_find_forward
#define cudnnFindConvolutionForwardAlgorithmEx cudamend_find_forward_ex
#define cudnnFindConvolutionBackwardDataAlgorithm cudamend_find_backward_data
#define cudnnFindConvolutionBackwardDataAlgorithmEx cudamend_find_backward_data_ex
#define cudnnFindConvolutionBackwardFilterAlgorithm cudamend_find_backward_filter
#define cudnnFindConvolutionBackwardFilterAlgorithmEx cudamend_find_backward_filter_ex
#endif
