/* requires: plan fp32 lending tuning */
/* Convolutions and their size queries go through the plans. */
#if CUDNN_MAJOR >= 7
/* cuDNN may take long to return, and other threads need the lock. */
CUDAMEND_INLINE void cudamend_step_out(cudamend_plan *plan) {
  ++plan->users;
  cudamend_unlock(&plan->device->mutex);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_step_in(cudamend_plan *plan, cudnnStatus_t status) {
  cudamend_lock(&plan->device->mutex);
  --plan->users;
  return status;
}

/* Old programs pass algorithms that needed no workspace in their day, or that were chosen for
 * another shape. Such a call borrows a workspace, or else takes an algorithm that fits its own. */
CUDAMEND_INLINE cudnnStatus_t cudamend_run(cudamend_plan *plan, const cudamend_problem *p,
                                           const cudamend_operands *o, int algo, void *workspace,
                                           size_t bytes) {
  cudamend_choice choice = {algo, 1, 0}, faster;
  cudnnStatus_t status = CUDNN_STATUS_NOT_SUPPORTED;
  int runs = algo != CUDAMEND_ANY_ALGORITHM &&
             cudamend_size(plan, p, algo, &choice.bytes) == CUDNN_STATUS_SUCCESS;
  if (cudamend_tune() && cudamend_is_tuned(plan, p, o)) {
    if (cudamend_run_engine(plan, p, o)) return CUDNN_STATUS_SUCCESS;
    faster = plan->fastest;
  } else {
    faster = cudamend_better_than(plan, p, algo);
  }
  if (faster.slices == 1 && faster.bytes <= bytes) {
    choice = faster;
    runs = 1;
  } else if (faster.slices && cudamend_run_borrowing(plan, p, *o, faster, &status)) {
    return status;
  }
  if (!runs || choice.bytes > bytes) {
    if (runs && cudamend_run_borrowing(plan, p, *o, choice, &status)) return status;
    if (cudamend_best_within(plan, p, bytes, &choice) != CUDNN_STATUS_SUCCESS) {
      CUDAMEND_TRY(cudamend_best_within(plan, p, cudamend_workspace_limit(NULL), &choice));
      cudamend_run_borrowing(plan, p, *o, choice, &status);
      return status;
    }
  }
  cudamend_step_out(plan);
  return cudamend_step_in(plan, cudamend_launch(p, o, choice.algo, workspace, bytes));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_convolve(cudamend_problem *p, const cudamend_operands *o,
                                                int algo, void *workspace, size_t bytes) {
  cudamend_plan *plan;
  CUDAMEND_TRY(cudamend_open_plan(p, &plan));
  return cudamend_close_plan(plan, cudamend_run(plan, p, o, algo, workspace, workspace ? bytes : 0));
}

CUDAMEND_INLINE cudnnStatus_t cudamend_workspace_size(cudamend_problem *p, int algo, size_t *bytes) {
  cudamend_plan *plan;
  if (!bytes) return CUDNN_STATUS_BAD_PARAM;
  CUDAMEND_TRY(cudamend_open_plan(p, &plan));
  CUDAMEND_TRY(cudamend_close_plan(plan, cudamend_size(plan, p, algo, bytes)));
  *bytes = cudamend_aligned(*bytes);
  return CUDNN_STATUS_SUCCESS;
}

CUDAMEND_INLINE cudnnStatus_t cudamend_forward(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x, const void *x_data,
    cudnnFilterDescriptor_t w, const void *w_data, cudnnConvolutionDescriptor_t conv,
    cudnnConvolutionFwdAlgo_t algo, void *workspace, size_t bytes, const void *beta,
    cudnnTensorDescriptor_t y, void *y_data) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  const cudamend_operands o = {alpha, x_data, w_data, y_data, beta};
  return cudamend_convolve(&p, &o, (int)algo, workspace, bytes);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_forward_size(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t y, cudnnConvolutionFwdAlgo_t algo,
    size_t *bytes) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  return cudamend_workspace_size(&p, (int)algo, bytes);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_data(
    cudnnHandle_t handle, const void *alpha, cudnnFilterDescriptor_t w, const void *w_data,
    cudnnTensorDescriptor_t y, const void *y_data, cudnnConvolutionDescriptor_t conv,
    cudnnConvolutionBwdDataAlgo_t algo, void *workspace, size_t bytes, const void *beta,
    cudnnTensorDescriptor_t x, void *x_data) {
  cudamend_problem p = {CUDAMEND_BACKWARD_DATA, handle, x, w, conv, y};
  const cudamend_operands o = {alpha, x_data, w_data, y_data, beta};
  return cudamend_convolve(&p, &o, (int)algo, workspace, bytes);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_data_size(
    cudnnHandle_t handle, cudnnFilterDescriptor_t w, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnTensorDescriptor_t x,
    cudnnConvolutionBwdDataAlgo_t algo, size_t *bytes) {
  cudamend_problem p = {CUDAMEND_BACKWARD_DATA, handle, x, w, conv, y};
  return cudamend_workspace_size(&p, (int)algo, bytes);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_filter(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x, const void *x_data,
    cudnnTensorDescriptor_t y, const void *y_data, cudnnConvolutionDescriptor_t conv,
    cudnnConvolutionBwdFilterAlgo_t algo, void *workspace, size_t bytes, const void *beta,
    cudnnFilterDescriptor_t w, void *w_data) {
  cudamend_problem p = {CUDAMEND_BACKWARD_FILTER, handle, x, w, conv, y};
  const cudamend_operands o = {alpha, x_data, w_data, y_data, beta};
  return cudamend_convolve(&p, &o, (int)algo, workspace, bytes);
}

CUDAMEND_INLINE cudnnStatus_t cudamend_backward_filter_size(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y,
    cudnnConvolutionDescriptor_t conv, cudnnFilterDescriptor_t w,
    cudnnConvolutionBwdFilterAlgo_t algo, size_t *bytes) {
  cudamend_problem p = {CUDAMEND_BACKWARD_FILTER, handle, x, w, conv, y};
  return cudamend_workspace_size(&p, (int)algo, bytes);
}

#define cudnnConvolutionForward cudamend_forward
#define cudnnConvolutionBackwardData cudamend_backward_data
#define cudnnConvolutionBackwardFilter cudamend_backward_filter
#define cudnnGetConvolutionForwardWorkspaceSize cudamend_forward_size
#define cudnnGetConvolutionBackwardDataWorkspaceSize cudamend_backward_data_size
#define cudnnGetConvolutionBackwardFilterWorkspaceSize cudamend_backward_filter_size
#endif
