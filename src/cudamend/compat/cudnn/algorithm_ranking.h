/* requires: convolution */
/* The _v7 queries, answered from the plans. */
#if CUDNN_MAJOR >= 7
CUDAMEND_INLINE cudnnStatus_t cudamend_copy_ranking(cudamend_problem *p, int requested, int *returned,
                                                    void *results) {
  cudamend_plan *plan;
  cudnnStatus_t status;
  if (requested <= 0 || !returned || !results) return CUDNN_STATUS_BAD_PARAM;
  CUDAMEND_TRY(cudamend_open_plan(p, &plan));
  plan->asked = 1;
  status = cudamend_rank(plan, p);
  *returned = requested < plan->ranked ? requested : plan->ranked;
  memcpy(results, &plan->ranking, (size_t)*returned * sizeof plan->ranking.forward[0]);
  return cudamend_close_plan(plan, status);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_forward_ranking(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t y, int requested, int *returned,
    cudnnConvolutionFwdAlgoPerf_t *results) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  return cudamend_copy_ranking(&p, requested, returned, results);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_data_ranking(
    cudnnHandle_t handle, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t x, int requested, int *returned,
    cudnnConvolutionBwdDataAlgoPerf_t *results) {
  cudamend_problem p = {CUDAMEND_BACKWARD_DATA, handle, x, w, conv, y};
  return cudamend_copy_ranking(&p, requested, returned, results);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_filter_ranking(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnFilterDescriptor_t w, int requested, int *returned,
    cudnnConvolutionBwdFilterAlgoPerf_t *results) {
  cudamend_problem p = {CUDAMEND_BACKWARD_FILTER, handle, x, w, conv, y};
  return cudamend_copy_ranking(&p, requested, returned, results);
}

#define cudnnGetConvolutionForwardAlgorithm_v7 cudamend_forward_ranking
#define cudnnGetConvolutionBackwardDataAlgorithm_v7 cudamend_backward_data_ranking
#define cudnnGetConvolutionBackwardFilterAlgorithm_v7 cudamend_backward_filter_ranking
#endif
