/* requires: convolution */
/* The fused call runs with the math that its algorithm was chosen and its workspace measured for. */
#if CUDNN_MAJOR >= 7
CUDAMEND_INLINE cudnnStatus_t cudamend_fused_forward(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x, const void *x_data,
    cudnnFilterDescriptor_t w, const void *w_data, cudnnConvolutionDescriptor_t conv,
    cudnnConvolutionFwdAlgo_t algo, void *workspace, size_t bytes, const void *z_scale,
    cudnnTensorDescriptor_t z, const void *z_data, cudnnTensorDescriptor_t bias, const void *bias_data,
    cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t y, void *y_data) {
  cudamend_problem p = {CUDAMEND_FORWARD, handle, x, w, conv, y};
  cudamend_plan *plan;
  cudnnStatus_t status;
  CUDAMEND_TRY(cudamend_open_plan(&p, &plan));
  cudamend_step_out(plan);
  status = cudnnConvolutionBiasActivationForward(handle, alpha, x, x_data, w, w_data, p.conv, algo, workspace,
                                                 bytes, z_scale, z, z_data, bias, bias_data, activation, y, y_data);
  return cudamend_close_plan(plan, cudamend_step_in(plan, status));
}
#define cudnnConvolutionBiasActivationForward cudamend_fused_forward
#endif
